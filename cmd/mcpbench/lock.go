package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/scenarios"
)

type lockFlags struct {
	source            configFlags
	skip              []string
	setup             string
	check, live, json bool
}

func lockCommand() *cobra.Command {
	var f lockFlags
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Accept the project's servers, tools and rules, or check them for changes",
		Long: `Write mcpbench.lock: how each server of the project is reached, its tools, and
what each host and profile does with them. It starts the trusted servers to
list their tools, calls none of those tools, and shows what has changed.

With --check it starts and writes nothing, and fails if a server is added, gone
or reached differently, a rule or a timeout is looser, or a project file holds a
secret. With --live it also fails on a tool that is new, gone or changed.`,
		Example: `  mcpbench trust && mcpbench lock
  mcpbench lock --check
  mcpbench lock --check --live`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case f.setup == "":
				return f.run(cmd, nil)
			case f.check && !f.live:
				return errors.New("--setup with --check needs --live")
			}
			return scenarios.WithSetup(cmd.Context(), scenarios.Options{Warn: warn}, f.setup, func(w *scenarios.Workspace) error { return f.run(cmd, w) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.check, "check", false, "compare the project with the lock, and write nothing")
	flags.BoolVar(&f.live, "live", false, "with --check, also compare the servers' tools")
	flags.StringSliceVar(&f.skip, "skip", nil, "do not start the `SERVER`; it keeps the tools that the lock has for it")
	flags.StringVar(&f.setup, "setup", "", "list the servers after the setup of the scenario `FILE`, and before its teardown")
	flags.StringVar(&f.source.file, "config", "", "also cover the configuration `FILE`, from now on")
	flags.StringVar(&f.source.host, "host", "", "cover that file, or mcpbench.yaml, under the host `NAME`")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *lockFlags) run(cmd *cobra.Command, workspace *scenarios.Workspace) error {
	old, exists, err := lock.Find("")
	if err == nil && !exists && f.check {
		_, err = lock.Load(old.Path)
	}
	if err != nil {
		return err
	}
	named, err := namedSetup(old, f.source)
	if err != nil {
		return err
	}
	if err := checkSkipped(old, named, f.skip); err != nil {
		return err
	}
	if !f.check {
		warnOfIgnored(old, named)
	}
	opts := listOptions(cmd, named)
	opts.Workspace = workspace
	opts.Only = func(_ *lock.Setup, server string) bool { return !slices.Contains(f.skip, server) }
	report := view.LockReport{File: project.Shown(old.Path), Checked: f.check, Live: f.live || !f.check}
	var now *lock.Lock
	if f.check {
		now = old.Survey(named...)
		if f.live {
			err = now.List(cmd.Context(), opts)
		}
		report.Changes = old.Compare(now)
		report.Passed = len(lock.Failing(report.Changes)) == 0
	} else {
		now, report.Changes, err = old.Update(cmd.Context(), opts, named...)
		if err == nil {
			warnOfUntracked(now)
			excuseStillUnlisted(old, now)
			report.Changes = slices.DeleteFunc(report.Changes, func(c lock.Change) bool { return c.Unlisted != "" })
			report.Written, err = writeLock(now, exists)
		}
		report.Passed = !slices.ContainsFunc(report.Changes, func(c lock.Change) bool { return c.Kind == lock.Secret })
	}
	if err != nil {
		return err
	}
	report.Count(now, f.skip)
	return printReport(cmd, report, report.Passed, f.json, view.Lock)
}

// checkSkipped refuses a misspelt name, under which the server that was meant would start.
func checkSkipped(l *lock.Lock, named []config.Options, skipped []string) error {
	if skipped == nil {
		return nil
	}
	now, names := l.Survey(named...), []string{}
	for _, s := range slices.Concat(now.Setups, l.Setups) {
		for _, server := range s.Servers {
			names = append(names, server.Name)
		}
	}
	for _, name := range skipped {
		if !slices.Contains(names, name) {
			return cmp.Or[error](now.Err(), diag.Pos{File: "--skip"}.Errorf("there is no server %q", name).Suggest(name, names))
		}
	}
	return nil
}

// warnOfIgnored names each file that the lock leaves out, as it could give away what is in one.
func warnOfIgnored(l *lock.Lock, named []config.Options) {
	covered := slices.Concat(hosts.All.InRepository(l.Root()), named)
	for _, found := range hosts.All.InProject(l.Root()) {
		if l.SetupAt(found.File).File == "" && !slices.ContainsFunc(covered, func(o config.Options) bool { return o.File == found.File }) {
			warn(diag.Pos{File: project.Shown(found.File)}.Errorf("git ignores this file, so the lock leaves it out").Hintf("commit it, or name it with --config"))
		}
	}
}

// warnOfUntracked names each file that would change the lock if it were added to git.
func warnOfUntracked(l *lock.Lock) {
	var ofServers []string
	for _, s := range l.Setups {
		for _, server := range s.Config().Servers {
			ofServers = append(ofServers, server.UntrackedSources()...)
		}
	}
	tell := func(user string, paths []string) {
		for _, path := range ordered.Distinct(paths) {
			warn(diag.Pos{File: project.Shown(path)}.Errorf("%s values from this file, which the lock leaves out until git tracks it", user).
				Hintf("add it to git and run mcpbench lock, or put it in .gitignore"))
		}
	}
	tell("a server takes", ofServers)
	tell("a hook may take", l.Untracked)
}

// excuseStillUnlisted only warns of a server that the lock already holds without
// its tools, which would otherwise keep every other change from being accepted.
func excuseStillUnlisted(old, now *lock.Lock) {
	before := now.Unlisted()
	for _, s := range now.Setups {
		for _, server := range s.Servers {
			if was := old.SetupAt(now.PathOf(s)).Server(server.Name); was != nil && !was.Off && was.Catalog == nil {
				server.Unlisted = ""
			}
		}
	}
	left := now.Unlisted()
	for _, d := range before {
		if !slices.ContainsFunc(left, func(other *diag.Diagnostic) bool { return *other == *d }) {
			warn(d.Hintf("the lock still holds none of its tools"))
		}
	}
}

// writeLock writes nothing while a server is unlisted.
func writeLock(l *lock.Lock, exists bool) (changed bool, err error) {
	if len(l.Setups) == 0 && !exists {
		return false, diag.Errorf("no file in %s declares a server or a rule", l.Root()).Hintf("name one with --config")
	}
	var errs []error
	for _, d := range l.Unlisted() {
		errs = append(errs, d.Hintf("the lock was not written; mend the server, prepare it with --setup, or leave it out with --skip"))
	}
	if errs != nil {
		return false, errors.Join(errs...)
	}
	return l.Save()
}

// listOptions trust the file that the user named, and offer to pin the servers of any other.
func listOptions(cmd *cobra.Command, named []config.Options) lock.ListOptions {
	return lock.ListOptions{
		Trusted: func(path string) bool { return len(named) > 0 && !named[0].AsDiscovered && path == named[0].File },
		Trust:   func(cfg *config.Config) error { return offerTrust(cmd, cfg) },
	}
}

// namedSetup returns the setup that --config and --host name, if they are given.
// A host alone stands for its file in the project or, failing that, for the one
// file that gives it servers.
func namedSetup(l *lock.Lock, f configFlags) ([]config.Options, error) {
	if f.file == "" && f.host == "" {
		return nil, nil
	}
	opts := config.Options{Host: f.host, AsDiscovered: f.file == ""}
	for _, own := range hosts.All.InProject(l.Root()) {
		if f.file == "" && own.Host == f.host {
			opts.File = own.File
			return []config.Options{opts}, nil
		}
	}
	cfg, err := hosts.Load(config.Options{File: f.file, Host: f.host})
	if err != nil {
		return nil, err
	}
	path := f.file
	for _, s := range cfg.Servers {
		path = cmp.Or(path, s.Pos.File)
		if f.file == "" && s.Pos.File != path {
			return nil, s.Pos.Errorf("%s takes its servers from several files, and none is its file in this project", cfg.Host.Title).
				Hintf("name one with --config")
		}
	}
	opts.File, err = filepath.Abs(path)
	opts.AsDiscovered = opts.AsDiscovered && len(cfg.Untrusted()) > 0
	return []config.Options{opts}, err
}
