package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
)

func checkCommand() *cobra.Command {
	var (
		flags   configFlags
		explain string
		asJSON  bool
		offline bool
	)
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Show the configuration in force, and what is wrong with it",
		Long: `Show each server, where each of its values came from and what it overrides,
and then what is wrong. It starts nothing and prints no secret.

It exits with 1 if a finding is an error.`,
		Example: `  mcpbench check
  mcpbench check --host claude
  mcpbench check --offline
  mcpbench check --profile review --explain mcp.docs.delete_page`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := hosts.Inspect(flags.options())
			if err != nil {
				return err
			}
			report, err := cfg.Check(config.CheckOptions{Profile: flags.profile, Agent: flags.agent, Explain: explain, Tools: knownTools(cfg)})
			if err != nil {
				return err
			}
			if offline {
				report.LeaveOutMachine()
			}
			return printReport(cmd, report, !report.Failed(), asJSON, view.Check)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&explain, "explain", "", "say whether the `TOOL` is offered, and by which rule")
	cmd.Flags().BoolVar(&offline, "offline", false, "leave out what only this machine lacks, such as commands, variables and trust")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// knownTools returns a function that gives a server's tools without starting it:
// a stand-in's own, and a live server's from the lock.
func knownTools(cfg *config.Config) func(*config.Server) ([]trace.Tool, error) {
	l, _, err := lock.Find(cfg.Dir)
	if err != nil {
		warn(err)
	}
	return func(s *config.Server) ([]trace.Tool, error) {
		if !s.Live() {
			return standInTools(s)
		}
		return cmp.Or(l, &lock.Lock{}).Catalog(cfg, s).Tools, nil
	}
}

// standInTools asks a replay or a fake, in this process, for its tools.
func standInTools(s *config.Server) ([]trace.Tool, error) {
	now := clock.Real()
	standIn, err := new(target.Loader).OpenWith(s, now, replay.Options{})
	if err != nil {
		return nil, err
	}
	session, err := client.Connect(context.Background(), standIn.Dial, s.StartTimeout, client.Options{Clock: now})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if catalog, _ := session.Tools(context.Background(), s.StartTimeout, false); catalog != nil && catalog.Incomplete == "" {
		return catalog.Tools, nil
	}
	return nil, nil
}
