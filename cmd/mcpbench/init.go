package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/scaffold"
)

func initCommand() *cobra.Command {
	var f configFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the lock and a starter suite for this project",
		Long: `Write mcpbench.lock, and into scenarios/ a short scenario for each host and
profile of the project. The suite fails when the setup changes, and needs no
server to run. Init also says what is already risky.

It starts the trusted servers to list their tools, and calls none of those
tools. Run it again to bring the lock and the suite up to date: it keeps your
edits. With no configuration it writes a small example.`,
		Example: "  mcpbench trust && mcpbench init && mcpbench run",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := initProject(cmd, f)
			if err != nil {
				return err
			}
			return printReport(cmd, report, true, asJSON, view.Init)
		},
	}
	f.addSource(cmd)
	cmd.Flags().StringVar(&f.profile, "profile", "", "write only the scenario for the profile `NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func initProject(cmd *cobra.Command, f configFlags) (r view.InitReport, err error) {
	old, existed, err := lock.Find("")
	if err != nil {
		return r, err
	}
	named, err := namedSetup(old, f)
	if err != nil {
		return r, err
	}
	if !existed && named == nil && len(hosts.All.InProject(old.Root())) == 0 {
		r.Files, err = scaffold.Example()
		return r, err
	}
	l, changes, err := old.Update(cmd.Context(), listOptions(cmd, named), named...)
	if err != nil {
		return r, err
	}
	wanted := func(s *lock.Setup, profile string) bool {
		return (named == nil || l.PathOf(s) == named[0].File && (f.host == "" || f.host == s.Host.Name)) && (f.profile == "" || f.profile == profile)
	}
	if err := checkStartable(l, wanted); err != nil {
		return r, err
	}
	changed, err := l.Save()
	if err != nil {
		return r, err
	}
	r.Files = []scaffold.File{{Path: project.Shown(l.Path)}}
	if !changed {
		r.Files[0].Kept, r.Files[0].Note = true, "which is up to date"
	}
	suite, err := scaffold.WriteSuite(l, wanted)
	r.Files, r.Risks = append(r.Files, suite...), scaffold.Risks(l)
	r.Changes = slices.DeleteFunc(changes, func(c lock.Change) bool { return !existed && c.Kind != lock.Secret })
	if !existed {
		r.Wrappings = scaffold.Wrappings(l)
	}
	return r, err
}

// checkStartable warns of each server that could not be listed, and fails if
// that leaves nothing to write a scenario for.
func checkStartable(l *lock.Lock, wanted func(*lock.Setup, string) bool) error {
	for _, d := range l.Unlisted() {
		warn(d.Hintf("it is left out of the suite until you run mcpbench init again"))
	}
	var profiles []string
	for _, s := range l.Setups {
		for _, profile := range s.Config().Profiles() {
			if !slices.ContainsFunc(s.Servers, func(server *lock.Server) bool { return server.Catalog != nil }) {
				continue
			}
			if wanted(s, profile) {
				return nil
			}
			profiles = append(profiles, profile)
		}
	}
	if profiles != nil {
		return diag.Errorf("no setup that could be listed has that file, host and profile").Hintf("the profiles are: %s", strings.Join(ordered.Distinct(profiles), ", "))
	}
	if len(l.Setups) > 0 && len(l.Unlisted()) == 0 {
		return diag.Errorf("the project starts no server of its own, so there is nothing to write a suite for").
			Hintf("mcpbench lock and lock --check still hold its needs and rules")
	}
	return diag.Errorf("no server could be listed, so there is nothing to write a suite for").Hintf("mcpbench check shows what is configured")
}
