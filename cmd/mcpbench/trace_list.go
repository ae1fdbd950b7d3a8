package main

import (
	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/recorder"
)

func traceListCommand() *cobra.Command {
	var list listFlags
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the stored sessions",
		Example: "  mcpbench trace list\n  mcpbench trace list --json",
		Args:    cobra.NoArgs,
		RunE: withStoreOnly(func(cmd *cobra.Command, store *recorder.Store, _ []string) error {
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
	return cmd
}
