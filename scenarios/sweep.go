package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A sweep is a case's clean run, from which each faulted run is made.
type sweep struct {
	*testCase
	clean *trace.Trace
	// recorded stands in for each live server, so no side effect is repeated.
	recorded map[string]*replay.Fixture
}

// A cell is one faulted run.
type cell struct {
	result.Cell
	fault fault.Rule
	trace *trace.Trace
	// applied names the checks that the run had evidence for.
	applied []string
	// retries are the waits before each further try of retried.
	retries []time.Duration
	retried *trace.Call
	// profile, if set, is the one that the tries went back to.
	profile string
}

func (c *testCase) sweep(ctx context.Context) (*result.Scenario, error) {
	r, s, err := c.cleanRun(ctx)
	if err != nil {
		return nil, err
	}
	faults := s.faults()
	cells, errs := make([]result.Cell, len(faults)), make([]error, len(faults))
	applied := make([][]string, len(faults))
	inParallel(runtime.GOMAXPROCS(0), len(faults), func(i int) {
		var one *cell
		if one, errs[i] = s.cell(ctx, faults[i]); errs[i] == nil {
			cells[i], applied[i] = one.Cell, one.applied
		}
	})
	if err := joinDistinct(errs); err != nil {
		return nil, err
	}
	r.Sweep = cells
	s.addChecks(r, slices.Concat(applied...))
	return r, nil
}

// cleanRun scores the scenario, and performs it without faults. One that has
// faults of its own is scored with them, since its steps expect them.
func (c *testCase) cleanRun(ctx context.Context) (*result.Scenario, *sweep, error) {
	p, plan := c.performance(), c.plan
	if len(c.Faults) == 0 {
		plan.Expect = plan.Expect.Keep(func(d result.Dimension, key string) bool { return !score.Swept(d, key) })
	} else if !p.simulated {
		return nil, nil, c.Faults[0].Pos.Errorf("a sweep would run the live servers twice: with these faults, and without").
			Hintf("give the servers stand-ins, or take the faults out")
	}
	r, clean, err := c.judge(ctx, p, plan)
	if err == nil && len(c.Faults) > 0 {
		p.faults = nil
		clean, err = p.perform(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	s := &sweep{testCase: c, clean: clean, recorded: map[string]*replay.Fixture{}}
	for _, server := range c.config.Servers {
		if server.Live() && c.needs(server) {
			if s.recorded[server.Name], err = replay.FromTraces([]*trace.Trace{clean}, server.Name); err != nil {
				return nil, nil, fmt.Errorf("make a stand-in for %s from the clean run: %w", server.Name, err)
			}
			c.notes = append(c.notes, server.Name+" is live, so the sweep replays its clean run")
		}
	}
	return r, s, nil
}

func (s *sweep) faults() (all []fault.Rule) {
	for _, server := range s.config.Servers {
		for _, rule := range fault.RulesFor(server.Transport) {
			rule.Server = server.Name
			if s.needs(server) {
				all = append(all, rule)
			}
		}
	}
	return all
}

func (s *sweep) open(server *config.Server, on clock.Clock) (target.Backend, error) {
	opts := s.replayOptions()
	opts.Repeat = true // a recovery is tested with a call that was already made
	if fixture := s.recorded[server.Name]; fixture != nil {
		return target.Replay(server, fixture, on, opts), nil
	}
	return s.suite.backends.OpenWith(server, on, opts)
}

func (s *sweep) cell(ctx context.Context, rule fault.Rule) (_ *cell, err error) {
	c := &cell{fault: rule}
	p := s.performance()
	p.backend, p.faults, p.rounds, p.simulated, p.guarded = s.open, []fault.Rule{rule}, 1, true, false
	p.encore = func(ctx context.Context, h *harness.Harness) { s.awaitRecovery(ctx, h, c) }
	if c.trace, err = p.perform(ctx); err != nil {
		return nil, fmt.Errorf("%s on %s: %w", rule.Do, rule.Server, err)
	}
	c.Cell, c.applied = score.Cell(s.Expect, s.evidence(c.trace, s.redactor()), s.clean, rule.Server)
	c.Fault = rule.Do
	return c, nil
}

// awaitRecovery tries the faulted server until it answers, so that its recovery
// is measured even where the steps end too soon to show it.
func (s *sweep) awaitRecovery(ctx context.Context, h *harness.Harness, c *cell) {
	const tries, steady = 10, 4
	for _, call := range s.clean.Calls() {
		if call.Server == c.fault.Server && call.Outcome == trace.OK {
			c.retried = call
		}
	}
	if c.retried == nil {
		return
	}
	if profile := s.profileAt(s.stepOf(c.retried)); profile != s.profileAt(nil) { // the last one may deny the call
		c.profile = cmp.Or(profile, config.Default)
		_ = h.Switch(ctx, profile, s.policies[profile]) // the trace has the failure
	}
	wait := time.Duration(0)
	for try := 0; try < tries && ctx.Err() == nil; try++ {
		_ = clock.Sleep(ctx, h.Clock, wait) // the loop notices if ctx has ended
		c.retries = append(c.retries, wait)
		call := h.Call(ctx, harness.Request{
			Server: c.retried.Server, Method: c.retried.Method, Target: c.retried.Target, Step: len(s.plan.Steps) + try + 1,
			Arguments: c.retried.Arguments(), Approve: func(trace.Decision) bool { return true },
			Answer: answerer(s.stepOf(c.retried).Answers),
		})
		if call.Outcome == trace.OK {
			return
		}
		if wait = 2 * wait; try < steady {
			wait = max(s.config.Server(c.fault.Server).RestartBackoff, 100*time.Millisecond)
		}
	}
}

// profileAt returns the profile in force at a call step or, for nil, at the end.
func (c *testCase) profileAt(call *scenario.Step) string {
	profile := c.profile.V
	for i, step := range c.Steps {
		if slices.Contains(scenario.Calls(c.Steps[i:i+1]), call) {
			break
		}
		profile = cmp.Or(step.Profile.V, profile)
	}
	return profile
}

// addChecks gives each server a check, and fails a limit that no cell could test.
func (s *sweep) addChecks(r *result.Scenario, applied []string) {
	for _, server := range s.config.Servers {
		if s.needs(server) {
			s.addCheck(r, s.serverCheck(r.Sweep, server.Name))
		}
	}
	for _, key := range score.SweptLimits {
		limit := s.Expect.Written(result.Isolation, key)
		if limit == nil {
			continue
		}
		names := []string{key}
		if key == "unaffected" {
			names = nil
			for _, server := range s.Expect.Unaffected() {
				names = append(names, key+" "+server.V)
			}
		}
		for _, name := range names {
			if !slices.Contains(applied, name) {
				s.addCheck(r, result.Check{
					Dimension: result.Isolation, Name: "sweep " + name, Pos: limit.Pos, Expected: "tested by some fault",
					Actual: "no evidence: no fault of the sweep tested it", Hint: "add steps that call the servers",
				})
			}
		}
	}
}

func (s *sweep) serverCheck(cells []result.Cell, server string) result.Check {
	check := result.Check{Dimension: result.Isolation, Name: "sweep " + server, Pos: s.Pos, Expected: "every fault is contained"}
	var failed []result.Cell
	fired := 0
	for _, c := range cells {
		if c.Server == server && c.Fired {
			if fired++; !c.Passed {
				failed = append(failed, c)
			}
		}
	}
	switch {
	case len(s.plan.Steps) == 0:
		check.Actual, check.Hint = "no evidence: the scenario makes no call that a fault could cost", "add steps that call the servers"
	case fired == 0:
		check.Actual = "no evidence: no fault fired"
	case failed != nil:
		check.Actual = fmt.Sprintf("%d of %d are not, such as %s: %s", len(failed), fired, failed[0].Fault, failed[0].Reason)
		check.Hint = fmt.Sprintf("run --cell %s:%s %s prints a scenario that reproduces it", server, failed[0].Fault, s.file())
	default:
		check.Passed, check.Actual = true, fmt.Sprintf("%d of %d are", fired, fired)
	}
	return check
}
