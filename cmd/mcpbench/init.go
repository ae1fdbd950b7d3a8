package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/scaffold"
)

type initFlags struct {
	target targetFlags
	name   string
	json   bool
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init [-- COMMAND...]",
		Short: "Write a first suite of tests for this project, and its lock",
		Long: `Write mcpbench.lock, and into scenarios/ a short scenario for each host and
profile of the project. Those fail when the setup changes, and need no server
to run. Init also says what is already risky.

A server that you name with -- or --url, or whose code is in the project, gets a
scenario that runs it live. Init calls its read-only tools to write the steps.
It starts the other trusted servers only to list their tools.

Run it again to bring the lock and the suite up to date: it keeps your edits.
With no server and no configuration it writes a small example.`,
		Example: `  mcpbench trust && mcpbench init && mcpbench run
  mcpbench init -- python server.py
  mcpbench init --url 'http://127.0.0.1:${MCPBENCH_PORT}/mcp' -- node server.js --port '${MCPBENCH_PORT}'`,
		RunE: f.run,
	}
	f.target.config.addSource(cmd)
	f.target.addDirect(cmd)
	nameFlag(cmd, &f.name)
	cmd.Flags().StringVar(&f.target.server, "server", "", "write a live scenario for the configured server `NAME`, wherever its code is")
	cmd.Flags().StringVar(&f.target.config.profile, "profile", "", "write only the scenario for the profile `NAME`")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("server", "url")
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) (err error) {
	var report view.InitReport
	switch stray, command := splitAtDash(cmd, args); {
	case len(stray) > 0:
		err = diag.Errorf("init takes no arguments of its own").Hintf("put a server's command after --")
	case len(command) > 0 || f.target.url != "":
		report, err = f.initServer(cmd, command)
	case f.name != "" || f.target.env != nil || f.target.headers != nil:
		err = errors.New("--name, --env and --header need a command after -- or --url")
	default:
		report, err = initProject(cmd, f.target.config, f.target.server)
	}
	if err != nil {
		return err
	}
	return printReport(cmd, report, true, f.json, view.Init)
}

// initProject takes the server that is named, if one is, for one of the project's own.
func initProject(cmd *cobra.Command, f configFlags, server string) (r view.InitReport, err error) {
	old, existed, err := lock.Find("")
	if err != nil {
		return r, err
	}
	named, err := namedSetup(old, f)
	if err != nil {
		return r, err
	}
	if !existed && named == nil && server == "" && len(hosts.All.InProject(old.Root())) == 0 {
		r.Next = []string{"mcpbench run"}
		r.Files, err = scaffold.Example()
		return r, err
	}
	warnOfIgnored(old, named)
	own, err := scaffold.OwnServers(old)
	if err != nil {
		return r, err
	}
	suite := &scaffold.Suite{List: listOptions(cmd, named)}
	suite.Wanted = func(s *lock.Setup, profile string) bool {
		return (named == nil || old.PathOf(s) == named[0].File && (f.host == "" || f.host == s.Host.Name)) && (f.profile == "" || f.profile == profile)
	}
	suite.Own = func(s *lock.Setup, name string) bool {
		return suite.Wanted(s, config.Default) && (name == server || own(s, name))
	}
	suite.List.Whole = suite.Own
	suite.Lock, r.Changes, err = old.Update(cmd.Context(), suite.List, named...)
	if err != nil {
		return r, err
	}
	if server != "" && !slices.ContainsFunc(suite.Lock.Setups, func(s *lock.Setup) bool { return s.Server(server) != nil }) {
		return r, diag.Errorf("the project configures no server named %q", server).Hintf("mcpbench check shows what is configured")
	}
	if err := checkStartable(suite); err != nil {
		return r, err
	}
	warnOfUntracked(suite.Lock)
	r.Risks = scaffold.Risks(suite.Lock)
	err = writeSuite(cmd, suite, existed, &r)
	if slices.ContainsFunc(hosts.All.InProject(project.RootOr("")), func(o config.Options) bool { return o.Host != "" }) {
		r.Next = append(r.Next, "mcpbench wrap    records what your agent does")
	}
	return r, err
}

// writeSuite saves the suite's lock and its scenarios, and adds them to the report.
func writeSuite(cmd *cobra.Command, suite *scaffold.Suite, lockExisted bool, r *view.InitReport) error {
	changed, err := suite.Lock.Save()
	if err != nil {
		return err
	}
	saved := scaffold.File{Path: project.Shown(suite.Lock.Path)}
	if !changed {
		saved.Kept, saved.Note = true, "which is up to date"
	}
	files, risks, err := suite.Write(cmd.Context())
	r.Files, r.Risks = slices.Concat(r.Files, []scaffold.File{saved}, files), append(r.Risks, risks...)
	r.Changes = slices.DeleteFunc(r.Changes, func(c lock.Change) bool { return !lockExisted && c.Kind != lock.Secret })
	run := "mcpbench run"
	if root := project.Relative("", suite.Lock.Root()); root != "." {
		run += " " + root // run looks only below the working folder
	}
	r.Next = slices.Insert(r.Next, 0, run)
	return err
}

// checkStartable warns of each server that could not be listed, and fails if
// that leaves nothing to write a scenario for.
func checkStartable(suite *scaffold.Suite) error {
	l := suite.Lock
	for _, d := range l.Unlisted() {
		warn(d.Hintf("its tools are left out of the suite until you run mcpbench init again"))
	}
	var profiles []string
	for _, s := range l.Setups {
		if len(l.Unlisted()) > 0 && !slices.ContainsFunc(s.Servers, func(server *lock.Server) bool { return server.Catalog != nil || outOfReach(suite, s, server) }) {
			continue
		}
		for _, profile := range s.Config().Profiles() {
			if suite.Wanted(s, profile) {
				return nil
			}
			profiles = append(profiles, profile)
		}
	}
	if profiles != nil {
		return diag.Errorf("no setup that could be listed has that file, host and profile").Hintf("the profiles are: %s", strings.Join(ordered.Distinct(profiles), ", "))
	}
	return diag.Errorf("no server could be listed, so there is nothing to write a suite for").Hintf("mcpbench check shows what is configured")
}

// outOfReach reports whether someone else's server was tried and gave no tools,
// as one that wants a login does. Its entry and its rules are still worth a test.
func outOfReach(suite *scaffold.Suite, s *lock.Setup, server *lock.Server) bool {
	if server.Unlisted == "" || suite.Own(s, server.Name) {
		return false
	}
	cfg, err := suite.Lock.Startable(s, lock.ListOptions{Trusted: suite.List.Trusted})
	return err == nil && len(cfg.Untrusted()) == 0
}
