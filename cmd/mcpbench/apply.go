package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

type applyFlags struct {
	source       configFlags
	host         string
	dryRun, json bool
}

func applyCommand() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply --host NAME",
		Short: "Write your rules into an agent host's own settings",
		Long: `Write the policy and a profile into the project file that a host reads, so that
the host itself hides and asks as they say. It keeps what the file has, loosens
nothing, and says what the file cannot carry. Tools are taken from mcpbench.lock
or, failing that, from the live servers, of which it calls no tool.

It exits with 1 if the host runs mcpbench serve with laxer rules.`,
		Example: `  mcpbench apply --profile review --host claude --dry-run
  mcpbench apply --host codex`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.host, "host", "", "write the project file of the host `NAME`")
	flags.StringVar(&f.source.file, "config", "", "take the rules from `FILE`, in place of the project's own")
	f.source.addNarrowing(cmd)
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the changes, and write nothing")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	_ = cmd.MarkFlagRequired("host") // it fails only for a flag that is not there
	return cmd
}

func (f *applyFlags) run(cmd *cobra.Command) error {
	if err := hosts.All.Applicable(f.host); err != nil {
		return err
	}
	// Without a file of ours, the rules of the higher layers go onto the host's own servers.
	found := hosts.All.InProject(project.RootOr(""))
	if i := slices.IndexFunc(found, func(o config.Options) bool { return o.Host == f.host }); i >= 0 && found[0].Host != "" && f.source.file == "" {
		f.source.file, f.source.discovered = found[i].File, true
	}
	cfg, err := f.source.load(cmd)
	if err != nil {
		return err
	}
	redactor, err := redact.New(cfg.Redact, slices.Concat(os.Environ(), target.Known(cfg)))
	if err != nil {
		return err
	}
	a, err := cfg.Apply(config.ApplyOptions{
		Host: f.host, Profile: f.source.profile, Agent: f.source.agent,
		Tools: func(cfg *config.Config, s *config.Server) ([]trace.Tool, error) { return listTools(cmd, cfg, s) },
	})
	if err != nil {
		return errors.New(redactor.Text(err.Error()))
	}
	report := view.ApplyReport{Host: f.host, DryRun: f.dryRun, Files: []view.AppliedFile{}, Notes: []string{}, Unenforced: append([]diag.Finding{}, a.Remaining...)}
	for _, e := range a.Editors {
		if e.Err() != nil {
			return e.Err()
		}
		if e.Changed() {
			report.Files = append(report.Files, view.AppliedFile{Path: filepath.ToSlash(e.Path), Diff: redactor.URL(e.Diff())})
		}
	}
	for _, note := range a.Notes {
		report.Notes = append(report.Notes, redactor.Text(note))
	}
	// Rules are opened after the server that they are for, and must be in place before it.
	for _, e := range slices.Backward(a.Editors) {
		if !f.dryRun && err == nil {
			err = e.Save()
		}
	}
	if err != nil {
		return err
	}
	return printReport(cmd, report, len(a.Remaining) == 0, f.json, view.Apply)
}

// listTools returns a server's tools from the lock or, if that lacks them, from the server.
func listTools(cmd *cobra.Command, cfg *config.Config, s *config.Server) ([]trace.Tool, error) {
	l, _, err := lock.Find(cfg.Dir)
	if err != nil {
		return nil, err
	}
	if locked := l.Catalog(cfg, s); locked.Incomplete == "" {
		return locked.Tools, nil
	}
	var lister budget.Lister
	listing, err := lister.Add(s)
	if err == nil {
		listing = lister.ForHost(listing, cfg.Host, cfg.LaunchDir())
		err = lister.Run(cmd.Context(), func(bool) {})
	}
	if err != nil {
		return nil, err
	}
	if why := listing.Catalog.Incomplete; why != "" {
		return nil, diag.Pos{File: s.Pos.File, Line: s.Pos.Line}.Errorf("%s could not be listed: %s", s.Name, why).
			Hintf("nothing was written; mend the server, or lock it where it runs")
	}
	return listing.Catalog.Tools, nil
}
