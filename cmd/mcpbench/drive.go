package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/scenarios"
)

const bridgeName = "drive-bridge"

// driveFlag adds --drive to run, whose other flags it must follow.
func driveFlag(cmd *cobra.Command, agent *string) {
	cmd.Flags().StringVar(agent, "drive", "", "run a real `AGENT`: claude, codex, or a command with {mcp_config}, {url} and {prompt}")
	for _, other := range []string{"trace", "sweep", "cell", "update", "host"} {
		cmd.MarkFlagsMutuallyExclusive("drive", other)
	}
}

// applyDrive gives a run its driver. A known host also chooses the files that are read.
func applyDrive(cmd *cobra.Command, agent string, opts *scenarios.Options) error {
	if !cmd.Flags().Changed("drive") {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot find mcpbench's own program: %w", err)
	}
	if opts.Drive, err = scenarios.NewDriver(agent, []string{self, bridgeName}); err == nil && opts.Drive.Host != nil {
		opts.Host = opts.Drive.Host.Name
	}
	return err
}

func bridgeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    bridgeName + " SOCKET ROUTE",
		Short:  "Be a stdio server of a host that run --drive has started",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := serverContext(cmd.Context())
			defer stop()
			return exitAs(scenarios.Bridge(ctx, args[0], args[1], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()))
		},
	}
}
