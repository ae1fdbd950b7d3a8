package scenarios

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// drivenSubject is a real agent, whose model is a script unless it has its own.
type drivenSubject struct{ driver *drive.Driver }

func (d drivenSubject) traits() traits {
	if d.driver.OwnModel {
		return traits{origin: trace.Recorded, ownModel: true} // what its model was offered cannot be seen
	}
	return traits{origin: trace.Driven}
}

func (d drivenSubject) admit(c *testCase) error {
	var errs []error
	for _, step := range c.Steps {
		if step.Profile.Set() {
			errs = append(errs, step.Profile.Pos.Errorf("a driven host cannot change its profile").Hintf("give each profile a scenario of its own"))
		}
	}
	c.trials = max(c.trials, 1) // a trial is also judged by how the agent behaved
	if p := c.policies[c.profile.V]; d.narrows(c, p) && (len(p.Limits.Rates) > 0 || p.Limits.ResultTokens+p.Limits.SessionTokens > 0) {
		errs = append(errs, cmp.Or(c.profile.Pos, c.Pos).Errorf("rate and token limits cannot be applied to a driven agent").
			Hintf("choose a profile without them, or run the scenario without --drive"))
	}
	if !d.driver.OwnModel {
		return errors.Join(errs...)
	}
	if c.suite.opts.Sweep || c.Sweep {
		errs = append(errs, c.Pos.Errorf("an agent with its own model cannot be swept, as what it tells its model cannot be seen").
			Hintf("give the command {url} for the scripted model"))
	}
	if len(c.Steps) > 0 {
		errs = append(errs, c.Steps[0].Pos.Errorf("an agent with its own model takes no steps").
			Hintf("give the scenario a task, or the command {url} for the scripted model"))
	} else if c.prompt() == "" {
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

func (d drivenSubject) hostLabel(*config.Config) string { return d.driver.Name() + " (driven)" }

func (d drivenSubject) run(ctx context.Context, c *conversation, talk func(subjectSession)) ([]string, error) {
	opts := drive.Options{Prompt: c.of.prompt(), Config: c.config, Clock: c.clock, Write: c.write, Backend: c.backend, Faults: c.faults, Seed: c.seed, Patience: c.of.patience, Results: c.of.cleanResults}
	if d.narrows(c.of, c.policy) {
		opts.Policy = c.policy
	}
	if d.driver.OwnModel {
		answer := new(printedAnswer)
		opts.Stdout = answer
		c.log.Note(trace.Note{Kind: score.PersonSaid, Data: score.Said(opts.Prompt)})
		defer answer.note(c)
	}
	return d.driver.Run(ctx, opts, func(host *drive.HostSession) { talk(drivenSession{c, host}) })
}

// narrows reports whether the bench applies the policy for the agent. A known
// host has files of its own for that. Unasked, it would make hidden and never_reached hold for any agent.
func (d drivenSubject) narrows(c *testCase, p *policy.Policy) bool {
	return d.driver.Host == nil && p != nil && (c.chosenRules(p) != "" || c.profile.V == config.Default)
}

// chosenRules names the rules that this run chose, if any, as against those that always hold.
func (c *testCase) chosenRules(p *policy.Policy) string {
	for _, layer := range p.Layers {
		if strings.HasPrefix(layer.Name, "profile ") || strings.HasPrefix(layer.Name, "agent ") {
			return layer.Name
		}
	}
	if opts := &c.suite.opts; len(opts.Allow)+len(opts.Deny) > 0 {
		return "the run's flags"
	}
	return ""
}

type drivenSession struct {
	conversation *conversation
	host         *drive.HostSession
}

func (s drivenSession) catalogs(ctx context.Context) []*trace.Catalog { return s.host.Catalogs(ctx) }

func (s drivenSession) obstacle(ctx context.Context, r *callRequest) string {
	if r.answer != nil {
		return "a driven host cannot be given answers to a server's questions"
	}
	if r.progress != nil {
		return "a driven host does not tell of a call's progress"
	}
	if r.unlisted {
		return "a driven host calls only the tools that are listed"
	}
	if guard := s.conversation.writeGuard(r); guard != nil {
		return guard(s.tool(ctx, r))
	}
	return ""
}

func (s drivenSession) send(ctx context.Context, requests []*callRequest) []*trace.Call {
	steps := make([]drive.Step, len(requests))
	for i, r := range requests {
		steps[i] = drive.Step{
			Server: r.server, Method: r.method, Target: r.target, Arguments: r.arguments, Number: r.step, Approve: r.approve, Probe: r.probe,
			// What the harness would never send must not go out because a host is laxer.
			Withhold: s.conversation.callsLiveTool(r) && s.conversation.policyStops(r, s.tool(ctx, r)),
		}
	}
	return s.host.Call(ctx, steps)
}

// applyProfile has nothing to do, as admit refuses every change of profile.
func (drivenSession) applyProfile(context.Context) {}

// tool returns the definition of a call's tool, or just its name if its server lists none.
func (s drivenSession) tool(ctx context.Context, r *callRequest) trace.Tool {
	for _, catalog := range s.catalogs(ctx) {
		if catalog.Server == r.server {
			return catalog.Tool(r.target)
		}
	}
	return trace.Tool{Name: r.target}
}
