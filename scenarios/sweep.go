package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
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
	// also holds the same fault for a further call.
	also  []fault.Rule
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
	if s.recorded == nil {
		return r, nil
	}
	faults := s.faults()
	cells, errs := make([]result.Cell, len(faults)), make([]error, len(faults))
	applied := make([][]string, len(faults))
	jobs := runtime.GOMAXPROCS(0)
	if c.driven() {
		jobs = c.drivenJobs()
	}
	inParallel(jobs, len(faults), func(i int) {
		one, err := s.runCell(ctx, faults[i])
		if err != nil {
			errs[i] = err
			return
		}
		cells[i], applied[i] = one.Cell, one.applied
	})
	if err := joinDistinct(errs); err != nil {
		return nil, err
	}
	r.Sweep = cells
	s.addChecks(r, slices.Concat(applied...))
	return r, nil
}

// cleanRun scores the scenario, and runs it without faults. One that has
// faults of its own is scored with them, since its steps expect them.
func (c *testCase) cleanRun(ctx context.Context) (*result.Scenario, *sweep, error) {
	e, plan := c.execution(), c.plan
	if len(c.Faults) == 0 {
		plan.Expect = plan.Expect.Keep(func(d result.Dimension, key string) bool { return !score.Swept(d, key) })
	} else if c.startsLiveServer() {
		return nil, nil, c.Faults[0].Pos.Errorf("a sweep would run the live servers twice: with these faults, and without").
			Hintf("give the servers stand-ins, or take the faults out")
	}
	r, clean, err := c.judge(ctx, e, plan)
	if err == nil && c.driven() {
		c.judgeAgent(r, clean)
	}
	if err == nil && len(c.Faults) > 0 {
		e.faults = nil
		clean, _, err = e.run(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	s := &sweep{testCase: c, clean: clean}
	if len(clean.Notes(score.SetupFailed)) > 0 { // there is nothing to sweep
		return r, s, nil
	}
	s.recorded = map[string]*replay.Fixture{}
	for _, server := range c.config.Servers {
		if server.Live() && c.needs(server) {
			s.recorded[server.Name], err = replay.FromTraces([]*trace.Trace{clean}, server.Name)
			if err != nil {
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

func (s *sweep) runCell(ctx context.Context, rule fault.Rule) (_ *cell, err error) {
	c := &cell{fault: rule}
	e := s.execution()
	if s.driven() {
		e, c.fault = s.hurried().execution(), s.aimed(rule)
		c.also = s.onLastRead(c.fault)
	}
	e.source, e.backend, e.faults, e.simulated, e.guarded = s.playSteps(1), s.open, append(c.also, c.fault), !s.driven(), false
	e.stateful = false
	e.afterSteps = func(ctx context.Context, conv *conversation) { s.awaitRecovery(ctx, conv, c) }
	c.trace, _, err = e.run(ctx)
	if _, byAgent := errors.AsType[*drive.AgentError](err); err != nil && !byAgent {
		return nil, fmt.Errorf("%s on %s: %w", rule.Do, rule.Server, err)
	}
	c.Cell, c.applied = score.Cell(s.Expect, s.evidence(c.trace), s.clean, rule.Server)
	c.Fault = rule.Do
	if s.driven() {
		s.judgeAgentInCell(c, err)
	}
	if c.Fired && !c.Passed {
		c.Command = s.cellCommand(rule)
	}
	return c, nil
}

// awaitRecovery tries the faulted server until it answers, so that its recovery
// is measured even where the steps end too soon to show it.
func (s *sweep) awaitRecovery(ctx context.Context, conv *conversation, c *cell) {
	const tries, steady = 10, 4
	for _, call := range s.clean.Calls() {
		if call.Server == c.fault.Server && call.Outcome == trace.OK {
			c.retried = call
		}
	}
	if c.retried == nil {
		return
	}
	if profile := s.profileAt(s.stepOf(c.retried)); profile != conv.profile { // the last one may deny the call
		c.profile = cmp.Or(profile, config.Default)
		conv.switchProfile(ctx, profile)
	}
	wait := time.Duration(0)
	// Real time is spent only as far as a limit asks.
	until := conv.clock.Now() + s.isolationTime("recovers_within")
	for try := 0; try < tries && ctx.Err() == nil && (!s.driven() || try == 0 || conv.clock.Now() < until); try++ {
		conv.wait(ctx, wait)
		call := conv.call(ctx, &callRequest{
			server: c.retried.Server, method: c.retried.Method, target: c.retried.Target, step: len(s.plan.Steps) + try + 1,
			arguments: c.retried.Arguments(), approve: true, unlisted: s.stepOf(c.retried).Unlisted, answer: answerer(s.stepOf(c.retried).Answers),
		})[0]
		if call == nil {
			return
		}
		c.retries = append(c.retries, wait)
		if call.Outcome == trace.OK {
			return
		}
		wait *= 2
		if try < steady {
			wait = max(s.config.Server(c.fault.Server).RestartBackoff, 100*time.Millisecond)
		}
	}
}

// profileAt returns the profile in force at a call step.
func (c *testCase) profileAt(call *scenario.Step) string {
	profile := c.profile.V
	for i, step := range c.Steps {
		if slices.Contains(scenario.Calls(c.Steps[i:i+1]), call) {
			break
		}
		if step.Case == call.Case {
			profile = cmp.Or(step.Profile.V, profile)
		}
	}
	return profile
}
