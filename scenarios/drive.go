package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// checkDriven refuses what a real agent cannot be made to do.
func (c *testCase) checkDriven() error {
	d := c.suite.opts.Drive
	if d == nil {
		return nil
	}
	var errs []error
	for _, step := range c.Steps {
		if step.Profile.Set() {
			errs = append(errs, step.Profile.Pos.Errorf("a driven host cannot change its profile").Hintf("give each profile a scenario of its own"))
		}
	}
	if !d.OwnModel {
		return errors.Join(errs...)
	}
	if len(c.Steps) > 0 {
		errs = append(errs, c.Steps[0].Pos.Errorf("an agent with its own model takes no steps").
			Hintf("give the scenario a task, or the command {url} for the scripted model"))
	} else if c.Task == "" {
		errs = append(errs, c.Pos.Errorf("an agent with its own model needs a task").Hintf("add task: and what to ask of it"))
	}
	for _, s := range c.config.Servers {
		if s.Enabled && s.Live() {
			errs = append(errs, s.Pos.Errorf("an agent with its own model could do anything to the live server %q", s.Name).
				Hintf("stand in for it with a replay or a fake"))
		}
	}
	return errors.Join(errs...)
}

func (c *testCase) driveOptions() drive.Options {
	return drive.Options{Name: c.name, Prompt: c.Task, Config: c.config, Backend: c.open, Skipped: c.skipped, Faults: c.Faults, Seed: c.Seed}
}

// drive has a real agent perform the scenario, and scores its session.
func (c *testCase) drive(ctx context.Context) (*result.Scenario, error) {
	if c.suite.opts.Drive.OwnModel {
		return c.driveFreely(ctx)
	}
	if c.Sweep || c.concurrency > 1 {
		c.notes = append(c.notes, "a driven run does not sweep, and takes its rounds one at a time")
	}
	p := c.performance()
	return c.judgeDriven(ctx, c.driveOptions(), func(s *drive.Session) {
		for n := 0; n < p.rounds && ctx.Err() == nil; n++ {
			r := &round{performance: p, catalogs: s.Catalogs, offset: n * len(p.plan.Steps), profile: p.profile.V}
			r.drive(ctx, s)
		}
	})
}

func (c *testCase) judgeDriven(ctx context.Context, opts drive.Options, script func(*drive.Session)) (*result.Scenario, error) {
	d := c.suite.opts.Drive
	t, notes, err := d.Run(ctx, opts, script)
	e := c.evidence(t, c.redactor())
	if store := c.suite.opts.Store; store != nil {
		store(t, e.Redactor)
	}
	if err == nil && !d.OwnModel {
		e.Probes, err = c.probeDriven(ctx, t)
	}
	if err != nil {
		return nil, errors.New(e.Redactor.Text(err.Error()))
	}
	r := score.Score(c.plan, e)
	r.Notes = append(r.Notes, notes...)
	return r, nil
}

func (r *round) drive(ctx context.Context, s *drive.Session) {
	if capturing(r.Steps) {
		r.values = map[string]string{}
	}
	for i := 0; i < len(r.Steps) && ctx.Err() == nil; i++ {
		if wait := r.Steps[i].Wait; wait.Set() {
			_ = clock.Sleep(ctx, clock.Real(), wait.V) // the loop notices if ctx has ended
			continue
		}
		var steps []*scenario.Step
		var requests []drive.Request
		for _, step := range scenario.Calls(r.Steps[i : i+1]) {
			if request, obstacle := r.driven(ctx, step); obstacle != "" {
				s.Skip(request, obstacle)
			} else {
				steps, requests = append(steps, step), append(requests, request)
			}
		}
		for i, call := range s.Call(ctx, requests) {
			r.capture(steps[i], call)
		}
	}
}

// driven returns a step's request, or why it cannot be made.
func (r *round) driven(ctx context.Context, step *scenario.Step) (request drive.Request, obstacle string) {
	target := r.targets[step]
	request = drive.Request{
		Server: target.Server, Method: target.Method, Target: target.Target, Step: r.offset + target.Step, Approve: approves(step),
	}
	input, obstacle := r.input(step, target.Server)
	if step.Read.Set() {
		request.Target = gjson.Parse(input).String()
	} else {
		request.Arguments = input
	}
	switch {
	case obstacle != "":
		return request, obstacle
	case step.Node.Get("answers") != nil:
		return request, "a driven host cannot be given answers to a server's questions"
	case !r.config.Server(request.Server).Live() || request.Method != trace.CallTool:
		return request, ""
	}
	// What the harness would never send must not go out because a host is laxer.
	tool := r.listed(ctx, request.Server, request.Target)
	d := r.policies[r.profile].Decide(request.Server, tool)
	request.Withhold = d.Action == policy.Deny || d.Action == policy.Ask && !request.Approve
	if r.guarded {
		return request, r.guard(step, tool, request.Arguments)
	}
	return request, ""
}

// probeDriven has the host try every tool that a policy check names, in a
// session of its own in which every server is a stand-in.
func (c *testCase) probeDriven(ctx context.Context, performed *trace.Trace) ([]*trace.Trace, error) {
	catalogs, patterns := everListed([]*trace.Trace{performed}), c.Expect.Probed()
	var requests []drive.Request
	for _, s := range c.config.Servers {
		for _, tool := range cmp.Or(catalogs[s.Name], &trace.Catalog{}).Tools {
			if slices.ContainsFunc(patterns, func(p policy.Pattern) bool { return p.Match(s.Name, tool.Name) }) {
				requests = append(requests, drive.Request{Server: s.Name, Method: trace.CallTool, Target: tool.Name, Approve: true, Probe: true})
			}
		}
	}
	if requests == nil {
		return nil, nil
	}
	opts := c.driveOptions()
	opts.Faults, opts.Backend = nil, func(s *config.Server, on clock.Clock) (target.Backend, error) {
		return target.Fake(s, fakes.StandIn(cmp.Or(catalogs[s.Name], &trace.Catalog{})), on), nil
	}
	t, _, err := c.suite.opts.Drive.Run(ctx, opts, func(s *drive.Session) { s.Call(ctx, requests) })
	return []*trace.Trace{t}, err
}

// driveFreely gives an agent with its own model the task, in a fresh session
// for each repeat. The result is that of a typical one, with the pass rate.
func (c *testCase) driveFreely(ctx context.Context) (*result.Scenario, error) {
	runs, passes := c.plan.Rounds, 0
	c.plan.Rounds, c.plan.Warmup = 1, 0
	typical := map[bool]*result.Scenario{}
	for n := range runs {
		opts := c.driveOptions()
		opts.Seed += int64(n)
		r, err := c.judgeDriven(ctx, opts, nil)
		if err != nil {
			return nil, err
		}
		if typical[r.Passed] = cmp.Or(typical[r.Passed], r); r.Passed {
			passes++
		}
	}
	least := cmp.Or(c.Repeat.PassRate, 1)
	held := float64(passes)/float64(runs) >= least
	c.addCheck(typical[held], result.Check{
		Dimension: result.Steps, Name: "pass rate", Passed: held, Pos: cmp.Or(c.Repeat.Pos, c.Pos),
		Expected: fmt.Sprintf("≥ %.4g%%", 100*least), Actual: fmt.Sprintf("%d%% (%d of %d runs)", 100*passes/runs, passes, runs),
	})
	return typical[held], nil
}
