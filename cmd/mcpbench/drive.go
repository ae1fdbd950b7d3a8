package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/bridge"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/scenarios"
)

// driveFlag adds --drive to run, whose other flags it must follow.
func driveFlag(cmd *cobra.Command, agent *string) {
	cmd.Flags().StringVar(agent, "drive", "", "run a real `AGENT`: "+strings.Join(hosts.Drivable(), ", ")+", or a command with {mcp_config}, {url} and {prompt}")
	for _, other := range []string{"trace", "update", "host"} {
		cmd.MarkFlagsMutuallyExclusive("drive", other)
	}
}

// applyDrive tells a driven run where this program is.
func applyDrive(cmd *cobra.Command, opts *scenarios.Options) error {
	if !cmd.Flags().Changed("drive") {
		return nil
	}
	if opts.Drive == "" { // as from an unset variable, which must not pass for a driven run
		return errors.New(`--drive "" is not a command: check its quotes`)
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find mcpbench's own program: %w", err)
	}
	opts.Program = self
	return nil
}

func bridgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    bridge.Command + " SOCKET ROUTE",
		Short:  "Be a stdio server of a host that run --drive has started",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := serverContext(cmd.Context())
			defer stop()
			return exitAs(bridge.Run(ctx, args[0], args[1], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()))
		},
	}
}
