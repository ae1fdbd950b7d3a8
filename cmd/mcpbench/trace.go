package main

import (
	"github.com/spf13/cobra"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "Find, show, compare and export what was recorded",
		Long: `Find, show, compare and export what was recorded.

A session is an id such as s12, or last. A call is an id such as c345, or last-failed.
A conversation, which is all the sessions of one run of a host, is an id such as v12,
or last-conversation.`,
		Example: `  mcpbench trace calls --failed
  mcpbench trace show last-failed`,
		// Without these, cobra answers a mistyped subcommand with help and status 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		traceListCommand(),
		traceCallsCommand(),
		traceShowCommand(),
		traceExportCommand(),
		traceDiffCommand(),
		traceOTLPCommand(),
		tracePruneCommand(),
		traceScrubCommand(),
	)
	return cmd
}
