package scenarios

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/writeguard"
)

// A suite is scenarios that have been loaded and checked, and not yet run.
type suite struct {
	opts    Options
	subject subject
	// stored, if set, is scored in place of running anything.
	stored  *trace.Trace
	consent writeguard.Consent
	// redact holds the project's rules, which apply even to a scenario that
	// uses none of its servers.
	redact   redact.Rules
	backends target.Loader
	use      fixtureUse
	// locks holds, by path, a func() (*checkedLock, error) that reads each once.
	locks sync.Map
	// writingSnapshots is held while a file of them is read and replaced.
	writingSnapshots sync.Mutex
	// paths are those that the run was given.
	paths []string
	// found holds every case of the files, and cases those that the filter and the shard leave.
	found, cases []*testCase
	shard        *result.Shard
	// sharing is set while the cases that share their servers run.
	sharing *sharing
}

// run runs and scores the suite. It returns an error only if ctx ends or a
// fixture cannot be written.
func (s *suite) run(ctx context.Context) (*result.Run, error) {
	run := &result.Run{Format: result.Format, Shard: s.shard, Scenarios: make([]*result.Scenario, len(s.cases))}
	if s.opts.Started != nil {
		s.opts.Started(len(s.cases))
	}
	s.findBaselines()
	s.use.begin(s.cases)
	if s.opts.Update {
		if err := s.update(ctx, run.Scenarios); err != nil {
			return nil, err
		}
	}
	if s.opts.ReuseServers {
		s.runSharing(ctx, run.Scenarios)
	}
	for _, simulated := range []bool{true, false} {
		jobs := 1
		if simulated {
			jobs = runtime.GOMAXPROCS(0)
		}
		inParallel(cmp.Or(s.opts.Jobs, jobs), len(s.cases), func(i int) {
			if c := s.cases[i]; c.simulated() == simulated && run.Scenarios[i] == nil && ctx.Err() == nil {
				r, err := c.run(ctx)
				run.Scenarios[i] = s.conclude(c, r, err)
			}
		})
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !s.opts.Brief {
		var uses []result.ToolUse
		for _, r := range run.Scenarios {
			uses, r.ToolUses = append(uses, r.ToolUses...), nil
		}
		run.Coverage = result.Cover(uses)
	}
	run.SetPassK()
	run.Passed = !slices.ContainsFunc(run.Scenarios, func(r *result.Scenario) bool { return !r.Passed })
	return run, nil
}

func (s *suite) findBaselines() {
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

// untilDone returns what work does, unless ctx ends first. Work that only computes
// cannot be interrupted, and is then left to finish unheeded.
func untilDone(ctx context.Context, work func() (*result.Scenario, error)) (*result.Scenario, error) {
	var r *result.Scenario
	done := make(chan error, 1)
	go func() {
		var err error
		r, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return r, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
