package scenarios

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// Options say how to run. The zero value runs scenarios as they are written. A
// function among them may be called from several goroutines.
type Options struct {
	// These replace what the scenarios say.
	Config, Host, Profile, Agent string
	Repeat                       scenario.Repeat
	Flags                        config.Flags

	// Filter is a regular expression for names and files, and Shard is "i/n".
	Filter, Shard string
	// Jobs is how many scenarios run at once. By default simulated ones use
	// every core, and live ones run alone so that they disturb no timing.
	Jobs int

	// Live runs against the configured servers in place of the stand-ins.
	// Update records the fixtures afresh from those, and then runs as usual.
	Live, Update bool
	// Under Live and Update, a call to a tool that is not read-only is sent if
	// AllowWrites is set or MayWrite agrees, and is skipped otherwise.
	AllowWrites bool
	MayWrite    func(tool, arguments string) bool
	Sweep       bool
	// Trace, if set, is scored in place of running anything.
	Trace *trace.Trace
	// Drive, if set, runs a real agent in place of the harness.
	Drive *Driver

	// Baseline is an earlier result, for the latency regression check.
	Baseline *Result
	// Detail asks for payloads and token counts in the result.
	Detail bool
	// Trust may pin the servers of a configuration that wait for it.
	Trust func(*config.Config) error
	// Store keeps a finished trace, and sets its id.
	Store func(*trace.Trace, *redact.Redactor)
	// Finished is told of each scenario that has run.
	Finished func(*result.Scenario)
}

// A Suite is scenarios that have been loaded and checked, and not yet run.
type Suite struct {
	// Warning is what the configurations want their user to know, or nil.
	Warning error

	opts Options
	// redact holds the project's rules, which apply even to a scenario that
	// uses none of its servers.
	redact   redact.Rules
	backends target.Loader
	cases    []*testCase
	shard    *result.Shard
}

// Load reads the scenarios under paths, and all that they name. It reports
// every mistake that it finds, and starts no server.
func Load(paths []string, opts Options) (*Suite, error) {
	files, err := scenario.Find(paths)
	if err = errors.Join(err, opts.Repeat.Check()); err != nil {
		return nil, err
	}
	s := &Suite{opts: opts}
	if s.redact, err = config.RedactRules("", ""); err != nil {
		return nil, err
	}
	cases, errs := make([][]*testCase, len(files)), make([]error, len(files))
	inParallel(runtime.GOMAXPROCS(0), len(files), func(i int) { cases[i], errs[i] = s.load(files[i]) })
	if err := joinDistinct(errs); err != nil {
		return nil, err
	}
	if s.cases, s.shard, err = choose(slices.Concat(cases...), opts); err != nil {
		return nil, err
	}
	var warnings []error
	for _, c := range s.cases {
		if c.untrusted() != nil && opts.Trust != nil {
			if err := opts.Trust(cmp.Or(c.live, c.config)); err != nil {
				return nil, err
			}
			if c.untrusted() == nil {
				return Load(paths, opts) // the other cases were loaded before the pins
			}
		}
		if err := c.untrusted(); err != nil {
			return nil, err
		}
		warnings = append(warnings, c.config.Warnings()...)
	}
	s.Warning = joinDistinct(warnings)
	return s, s.checkLive()
}

// checkLive keeps a pass on stand-ins from being taken for one on live servers.
func (s *Suite) checkLive() error {
	if !s.opts.Live || s.opts.Update || len(s.cases) == 0 {
		return nil
	}
	anyLive := false
	for _, c := range s.cases {
		for _, server := range c.config.Servers {
			if c.needs(server) && !server.Live() {
				c.notes = append(c.notes, server.Name+" has no live server behind it, so its stand-in answered")
			}
			anyLive = anyLive || c.needs(server) && server.Live()
		}
	}
	if anyLive || s.shard != nil { // another shard may have them
		return nil
	}
	return s.cases[0].Pos.Errorf("nothing to run live: no stand-in has a live server behind it").Hintf(nameTheConfig)
}

// joinDistinct tells once a mistake in a file that many scenarios share.
func joinDistinct(errs []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})...)
}

// Len returns how many scenarios will run, counting each cell of a matrix.
func (s *Suite) Len() int { return len(s.cases) }

// Run runs and scores the suite. It returns an error only if ctx ends or a
// fixture cannot be written.
func (s *Suite) Run(ctx context.Context) (*result.Run, error) {
	run := &result.Run{Format: result.Format, Shard: s.shard, Scenarios: make([]*result.Scenario, len(s.cases))}
	s.findBaselines()
	if s.opts.Update {
		if err := s.update(ctx, run.Scenarios); err != nil {
			return nil, err
		}
	}
	for _, simulated := range []bool{true, false} {
		jobs := 1
		if simulated {
			jobs = runtime.GOMAXPROCS(0)
		}
		inParallel(cmp.Or(s.opts.Jobs, jobs), len(s.cases), func(i int) {
			if c := s.cases[i]; c.simulated() == simulated && run.Scenarios[i] == nil && ctx.Err() == nil {
				run.Scenarios[i] = c.finish(c.run(ctx))
			}
		})
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	run.Passed = !slices.ContainsFunc(run.Scenarios, func(r *result.Scenario) bool { return !r.Passed })
	return run, nil
}

func (s *Suite) findBaselines() {
	if s.opts.Baseline == nil {
		return
	}
	names := make([]*result.Scenario, len(s.cases))
	for i, c := range s.cases {
		names[i] = c.label(&result.Scenario{})
	}
	earlier := s.opts.Baseline.Counterparts(names)
	for i, c := range s.cases {
		c.baseline = earlier[names[i]]
	}
}

// inParallel calls f(0) to f(n-1), at most jobs at a time.
func inParallel(jobs, n int, f func(i int)) {
	var group errgroup.Group
	group.SetLimit(max(jobs, 1))
	for i := range n {
		group.Go(func() error { f(i); return nil })
	}
	_ = group.Wait() // f has no error to give
}

func joinNonEmpty(sep string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), sep)
}
