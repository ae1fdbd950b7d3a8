package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
)

type showFlags struct {
	listFlags
	follow bool
}

func traceShowCommand() *cobra.Command {
	var f showFlags
	cmd := &cobra.Command{
		Use:   "show [SESSION | CALL]",
		Short: "Show a session's timeline, or all that is known of one call",
		Long: `Show a session's timeline, or all that is known of one call, and say which side
broke the protocol if one did.

A session is an id such as s12, or last, which is the default.
A call is an id such as c345, or last-failed.`,
		Example: `  mcpbench trace show last-failed
  mcpbench trace show s12 --all
  mcpbench trace show --follow`,
		Args: cobra.MaximumNArgs(1),
		RunE: withStore(f.run),
	}
	f.register(cmd, "events", 200)
	cmd.Flags().Lookup("all").Usage = "show all the events, or all of a call's result"
	cmd.Flags().BoolVarP(&f.follow, "follow", "f", false, "go on showing a live session until it ends; with --json, one event a line")
	return cmd
}

func (f *showFlags) run(cmd *cobra.Command, store *recorder.Store, args []string) error {
	ref := append(args, "last")[0]
	if isCallRef(ref) {
		return f.showCall(cmd, store, ref)
	}
	session, err := findSession(store, ref)
	if err != nil {
		return err
	}
	view := reports.Timeline{Store: store, Session: session, Last: f.newest(cmd), Follow: f.follow}
	if f.json {
		return view.JSON(cmd.Context(), cmd.OutOrStdout())
	}
	return view.Draw(cmd.Context(), cmd.OutOrStdout())
}

func (f *showFlags) showCall(cmd *cobra.Command, store *recorder.Store, ref string) error {
	if f.follow {
		return errors.New("--follow is for a session, not a call\n  hint: mcpbench trace show --follow")
	}
	call, err := findCall(store, ref)
	if err != nil {
		return err
	}
	inspection, err := store.Inspect(call)
	if err != nil {
		return err
	}
	if f.json {
		return reports.CallJSON(cmd.OutOrStdout(), inspection)
	}
	return reports.Call(cmd.OutOrStdout(), inspection, f.all)
}
