package scenarios

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// A performance is one session of a case's steps.
type performance struct {
	*testCase
	config    *config.Config
	backend   func(*config.Server, clock.Clock) (target.Backend, error)
	faults    []fault.Rule
	rounds    int
	simulated bool
	// guarded keeps writes from live servers unless the user allows them.
	guarded bool
	// encore, if set, runs after the steps.
	encore func(context.Context, *harness.Harness)
}

// session gives work a clock and a log, and returns the trace that it leaves,
// whole or not.
func session(ctx context.Context, name string, simulated bool, work func(clock.Clock, *trace.Log) error) (*trace.Trace, error) {
	t := &trace.Trace{Session: trace.Session{Origin: trace.Run, Name: name, Started: time.Now(), Simulated: simulated}}
	var err error
	timed := func(c clock.Clock) {
		err = work(c, trace.NewLog(c, t.Write))
		t.Duration = c.Now()
	}
	if sim := new(clock.Sim); !simulated {
		timed(clock.Real())
	} else if stuck := sim.Run(func() { timed(sim) }); stuck != nil {
		err = stuck
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if t.Close(); err != nil {
		t.Incomplete = err.Error()
	}
	return t, err
}

func (p *performance) perform(ctx context.Context) (*trace.Trace, error) {
	return session(ctx, p.name, p.simulated, func(c clock.Clock, log *trace.Log) error {
		h, err := harness.New(ctx, harness.Options{
			Config: p.config, Policy: p.policies[p.profile.V], Clock: c, Log: log, Backend: p.backend,
			Faults: fault.NewInjector(p.faults, p.Seed, c, log.Note).Wrap, Capabilities: capabilities(p.Steps), Answer: p.betweenCalls,
		})
		if err != nil {
			return err
		}
		defer h.Close()
		for _, s := range p.skipped { // its absence is no saving
			reason, _ := s.Off()
			log.Note(trace.Note{Kind: trace.Starting, Server: s.Name})
			log.Note(trace.Note{Kind: trace.StartFailed, Server: s.Name, Text: reason})
		}
		_ = h.Start() // the trace has the failure, and each step then shows it
		p.repeat(ctx, h, 0, min(p.plan.Warmup, p.rounds))
		p.repeat(ctx, h, p.plan.Warmup, p.rounds)
		if p.encore != nil {
			p.encore(ctx, h)
		}
		h.Catalogs(ctx) // a budget needs even the servers that no step waited for
		return nil
	})
}

// repeat runs the rounds from first up to end.
func (p *performance) repeat(ctx context.Context, h *harness.Harness, first, end int) {
	var next atomic.Int64
	clock.Each(h.Clock, min(p.concurrency, max(end-first, 0)), func(int) {
		for n := first + int(next.Add(1)) - 1; n < end && ctx.Err() == nil; n = first + int(next.Add(1)) - 1 {
			r := &round{performance: p, harness: h, offset: n * len(p.plan.Steps), profile: p.profile.V}
			r.play(ctx)
		}
	})
}

// capturing reports whether any step captures a value.
func capturing(steps []scenario.Step) bool {
	for _, step := range scenario.Calls(steps) {
		if len(step.Capture) > 0 {
			return true
		}
	}
	return false
}
