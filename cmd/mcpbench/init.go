package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func initCommand() *cobra.Command {
	var f configFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starter suite for this project",
		Long: `Write a starter suite into scenarios/: a token budget, a sweep of faults and
policy probes, over stand-ins made from the servers' tool lists.

It starts the trusted servers to list their tools, calls none of those tools,
and overwrites nothing. With no configuration it writes a small example.`,
		Example: "  mcpbench trust && mcpbench init && mcpbench run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := f.load(cmd)
			var files []scaffold.File
			if errors.Is(err, config.ErrNotFound) && f.host == "" {
				files, err = scaffold.Example()
			} else if err == nil {
				files, err = writeStarterSuite(cmd, cfg, f.options())
			}
			if err != nil {
				return err
			}
			return view.FilesWritten(cmd.OutOrStdout(), files, scaffold.Wrappings(cfg), "mcpbench run")
		},
	}
	f.addSource(cmd)
	cmd.Flags().StringVar(&f.profile, "profile", "", "write the suite for the profile `NAME`")
	return cmd
}

func writeStarterSuite(cmd *cobra.Command, cfg *config.Config, named config.Options) ([]scaffold.File, error) {
	rules, err := cfg.Policy(named.Profile, "")
	if err != nil {
		return nil, err
	}
	redactor, err := newRedactor(cmd, target.Known(cfg))
	if err != nil {
		return nil, err
	}
	var listed []*trace.Catalog
	t, err := harness.List(cmd.Context(), harness.Options{
		Config: cfg, Policy: rules, Backend: new(target.Loader).Open,
		Start: func(name string) bool { s := cfg.Server(name); return s.Trusted || !s.Live() },
	}, func(h *harness.Harness) { listed = h.Catalogs(cmd.Context()) })
	err = errors.Join(err, cmd.Context().Err())
	if err != nil {
		return nil, err
	}
	for _, s := range cfg.Untrusted() {
		warn(s.Pos.Errorf("%s is left out: %s", s.Name, s.Distrust()).Hintf("read its command, and pin it with mcpbench trust"))
	}
	starter := scaffold.Starter{Config: cfg, Named: named, Policy: rules, Trace: redactor.Trace(t)}
	for _, c := range listed {
		if c.Incomplete != "" {
			warn(fmt.Errorf("%s is left out: %s", c.Server, redactor.Text(c.Incomplete)))
		} else {
			starter.Catalogs = append(starter.Catalogs, c)
		}
	}
	if !slices.ContainsFunc(starter.Catalogs, func(c *trace.Catalog) bool { return len(c.Tools) > 0 }) {
		return nil, diag.Errorf("no server listed a tool, so there is nothing to write a suite for").
			Hintf("mcpbench check shows what is configured")
	}
	return starter.Write()
}
