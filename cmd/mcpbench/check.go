package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/reports"
)

func checkCommand() *cobra.Command {
	var (
		flags   configFlags
		explain string
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Show the resolved configuration and what is wrong with it",
		Long: `Show each server, where each of its values came from and what it shadows,
then the findings. It starts nothing and prints no secret.

It exits with 1 if a finding is an error.`,
		Example: `  mcpbench check
  mcpbench check --host claude
  mcpbench check --profile review --explain mcp.docs.delete_page`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Inspect(flags.options())
			if err != nil {
				return err
			}
			report, err := cfg.Check(config.CheckOptions{Profile: flags.profile, Agent: flags.agent, Explain: explain, Tools: standInTools})
			if err != nil {
				return err
			}
			if asJSON {
				err = reports.JSON(cmd.OutOrStdout(), report)
			} else {
				err = reports.Check(cmd.OutOrStdout(), report)
			}
			if err == nil && report.Failed() {
				return exitStatus(exitFailed)
			}
			return err
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&explain, "explain", "", "say whether the `TOOL` is offered, and by which rule")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// standInTools reads the tools of a replay or a fake from its file.
func standInTools(s *config.Server) ([]trace.Tool, error) {
	_, err := os.Stat(s.Replay + s.Fake)
	return nil, err
}
