package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/inspect"
	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

type showFlags struct {
	listFlags
	follow             bool
	html, conversation string
}

func traceShowCommand() *cobra.Command {
	var f showFlags
	cmd := &cobra.Command{
		Use:   "show [SESSION | CALL | CONVERSATION]",
		Short: "Show a session's timeline, or all that is known of one call",
		Long: `Show a session's timeline, or all that is known of one call, and say which side
broke the protocol if one did.

A session is an id such as s12, or last, which is the default.
A call is an id such as c345, or last-failed.
A conversation is an id such as v12, or --conversation last.`,
		Example: `  mcpbench trace show last-failed
  mcpbench trace show s12 --all
  mcpbench trace show --conversation last --follow`,
		Args: cobra.MaximumNArgs(1),
		RunE: withStoreOnly(f.run),
	}
	f.add(cmd, "events", 200)
	cmd.Flags().Lookup("all").Usage = "show all the events, or all of a call's result"
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on showing a live session until it ends; with --json, one event a line")
	cmd.Flags().StringVar(&f.html, "html", "", "write a self-contained web page to `FILE` (- for stdout)")
	conversationFlag(cmd, &f.conversation, "show")
	for _, other := range []string{"json", "follow", "limit"} {
		cmd.MarkFlagsMutuallyExclusive("html", other)
	}
	return cmd
}

func (f *showFlags) run(cmd *cobra.Command, store *recorder.Store, args []string) error {
	ref := append(args, "last")[0]
	switch named := cmd.Flags().Changed("conversation"); {
	case named && len(args) > 0:
		return fmt.Errorf("give either %s or --conversation %s, not both", ref, f.conversation)
	case named:
		return f.showConversation(cmd, store, f.conversation)
	case isConversationRef(ref):
		return f.showConversation(cmd, store, ref)
	case isCallRef(ref):
		return f.showCall(cmd, store, ref)
	}
	session, err := findSession(store, ref)
	if err != nil {
		return err
	}
	if f.html != "" {
		return f.writePage(cmd, store, session)
	}
	timeline := view.Timeline{Store: store, Session: session, Last: f.newest(cmd), Follow: f.follow}
	if f.json {
		return timeline.JSON(cmd.Context(), cmd.OutOrStdout())
	}
	return timeline.Draw(cmd.Context(), cmd.OutOrStdout())
}

func (f *showFlags) showConversation(cmd *cobra.Command, store *recorder.Store, ref string) error {
	conversation, err := findConversation(store, ref)
	if err != nil {
		return err
	}
	if f.html != "" {
		return f.writePage(cmd, store, conversation.Sessions...)
	}
	timeline := view.Conversation{Store: store, Conversation: conversation, Last: f.newest(cmd), Follow: f.follow}
	if f.json {
		return timeline.JSON(cmd.Context(), cmd.OutOrStdout())
	}
	return timeline.Draw(cmd.Context(), cmd.OutOrStdout())
}

func (f *showFlags) writePage(cmd *cobra.Command, store *recorder.Store, sessions ...*recorder.Session) error {
	traces, err := loadAll(store, sessions)
	if err := errors.Join(err, checkReportPath("html", f.html)); err != nil {
		return err
	}
	t, err := trace.Merge(traces)
	if err != nil {
		return err
	}
	if len(traces) > 1 {
		t.Name = "conversation " + words.ConversationID(sessions[0].Conversation)
	}
	return writeReport(cmd, f.html, func(w io.Writer) error { return view.SessionHTML(w, t) })
}

func (f *showFlags) showCall(cmd *cobra.Command, store *recorder.Store, ref string) error {
	if f.follow {
		return diag.Errorf("--follow is for a session, not a call").Hintf("mcpbench trace show --follow")
	}
	if f.html != "" {
		return diag.Errorf("--html is for a session, not a call").Hintf("mcpbench trace show last --html session.html")
	}
	call, err := findCall(store, ref)
	if err != nil {
		return err
	}
	details, err := inspect.Call(store, call)
	if err != nil {
		return err
	}
	if f.json {
		return view.CallJSON(cmd.OutOrStdout(), details)
	}
	return view.Call(cmd.OutOrStdout(), details, f.all)
}
