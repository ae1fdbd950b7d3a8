package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/recorder"
)

func traceListCommand() *cobra.Command {
	var list listFlags
	var byConversation bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the stored sessions, or the conversations",
		Example: "  mcpbench trace list\n  mcpbench trace list --conversations --json",
		Args:    cobra.NoArgs,
		RunE: withStoreOnly(func(cmd *cobra.Command, store *recorder.Store, _ []string) error {
			if byConversation {
				return listConversations(cmd, store, &list)
			}
			sessions, err := storedRows(cmd, store, store.Sessions(list.fetched(cmd)))
			if err != nil {
				return err
			}
			if list.json {
				return view.SessionsJSON(cmd.OutOrStdout(), sessions)
			}
			return view.Sessions(cmd.OutOrStdout(), sessions, list.newest(cmd), store.Path())
		}),
	}
	list.add(cmd, "sessions", 20)
	cmd.Flags().BoolVar(&byConversation, "conversations", false, "list conversations: the sessions of one run of a host make one row")
	return cmd
}

func listConversations(cmd *cobra.Command, store *recorder.Store, list *listFlags) error {
	stored, err := storedRows(cmd, store, store.Conversations(0))
	if err != nil {
		return err
	}
	var newest []*recorder.Conversation
	for c, err := range stored {
		if err != nil {
			return err
		}
		newest = append(newest, c)
		if len(newest) == list.fetched(cmd) {
			break
		}
	}
	oldestFirst := func(yield func(*recorder.Conversation, error) bool) {
		for _, c := range slices.Backward(newest) {
			if !yield(c, nil) {
				return
			}
		}
	}
	if list.json {
		return view.ConversationsJSON(cmd.OutOrStdout(), oldestFirst)
	}
	return view.Conversations(cmd.OutOrStdout(), oldestFirst, list.newest(cmd), store.Path())
}
