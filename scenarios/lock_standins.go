package scenarios

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A stand-in that is made from a lock has its server's tools, and says "ok" to
// every call. That shows what the setup does, and nothing of the server.

// aboutAnswers names the limits that turn on what a server really does.
var aboutAnswers = []string{"result", "total", "no_leftovers", "clean_protocol", "no_secret_crossing"}

// failAnswersOfStandIns takes back each pass that rests on such a stand-in's answer.
func (c *testCase) failAnswersOfStandIns(r *result.Scenario) {
	i := slices.IndexFunc(c.config.Servers, func(s *config.Server) bool { return s.Locked != nil && c.needs(s) })
	if i < 0 {
		return
	}
	noEvidence := func(check *result.Check, server string) {
		check.Passed, r.Passed = false, false
		check.Actual = "no evidence: " + server + " is a stand-in made from the lock, which holds no answers"
		check.Hint = "give the server a replay or a fake in this scenario, or pass --live"
	}
	called := ""
	if c.suite.subject.traits().ownModel { // which may call any server
		called = c.config.Servers[i].Name
	}
	var unanswered []result.Check
	for _, step := range c.calls {
		server := c.targets[step].Server
		if server == "" || c.config.Server(server).Locked == nil {
			continue
		}
		called = server
		if expect := step.Node.Get("expect"); len(expect.With("outcome", nil).Members) > 0 && step.Expect.Wanted() == trace.OK || step.Expect.TakesAnyAnswer() {
			check := result.Check{Dimension: result.Steps, Name: trace.ToolName(server, c.targets[step].Target), Pos: expect.Pos, Expected: step.Expect.String()}
			noEvidence(&check, server)
			unanswered = append(unanswered, check)
		}
	}
	c.addCheck(r, unanswered...)
	for j := range r.Checks {
		check := &r.Checks[j]
		key, _, _ := strings.Cut(check.Name, " ")
		switch {
		case !check.Passed:
		case key == "startup" || key == "max_restarts" && len(c.Faults) == 0 && c.locked.sweep == nil || check.Dimension == result.Isolation && slices.Contains(aboutAnswers, key):
			noEvidence(check, c.config.Servers[i].Name)
		case called != "" && (check.Dimension == result.Latency || slices.Contains(aboutAnswers, key)):
			noEvidence(check, called)
		}
	}
	if called != "" {
		r.Notes = append(r.Notes, called+" is a stand-in made from the lock, so an ok shows only that the rules let a call through")
	}
	r.Scores = score.Scores(r.Checks)
}

// sweepOfStandIns returns the case that is swept for a scenario without steps.
// Also under --live its servers are stand-ins, so it may call any tool. It calls
// each server, and again once every other has had its turn to fail.
func (c *testCase) sweepOfStandIns(source config.Options) (*testCase, error) {
	sc := *c.Scenario
	sc.Expect, sc.Faults, sc.Repeat = c.Expect.Keep(score.Swept), nil, scenario.Repeat{}
	sc.Setup, sc.Teardown = nil, nil // no stand-in needs them
	twin := &testCase{Scenario: &sc, suite: c.suite, name: c.name, profile: c.profile, unstored: true, anyArguments: true, plan: score.Plan{Pos: c.Pos, Expect: sc.Expect}}
	source.Live, source.ProjectOnly = true, true // without the scenario's own stand-ins
	var err error
	twin.config, err = hosts.Load(source)
	if err == nil {
		err = twin.resolvePolicies()
	}
	if err != nil {
		return nil, err
	}
	steps, rules := &doc.Node{Kind: doc.List}, twin.policies[c.profile.V]
	for _, s := range twin.config.Servers {
		catalog := c.locked.Catalog(twin.config, s)
		s.Replay, s.Fake, s.Locked, s.Trusted = "", "", catalog, true
		i := slices.IndexFunc(catalog.Tools, func(t trace.Tool) bool {
			action := rules.Decide(s.Name, t).Action
			_, kept := twin.config.Host.Model.ToolName(s.Name, t.Name)
			return kept && (action == policy.Auto || action == policy.Ask && !rules.Unattended)
		})
		if i >= 0 {
			call := &doc.Node{Kind: doc.String, Text: trace.ToolName(s.Name, catalog.Tools[i].Name), Pos: c.Pos}
			steps.Items = append(steps.Items, new(doc.Node).With("call", call).With("approve", doc.Boolean(true)))
		} else if catalog.Incomplete == "" {
			s.Enabled = false // no fault on it can be met by a call
		}
	}
	steps.Items = slices.Concat(steps.Items, steps.Items)
	sc.Node = c.Node.With("steps", steps)
	if err := doc.Decode(steps, &sc.Steps); err != nil {
		return nil, err
	}
	rules.Limits = policy.Limits{} // a limit that the steps ran into would pass for a lost call
	return twin, errors.Join(twin.resolveSteps(), twin.resolveState())
}

// judgeAndSweep runs the scenario, and adds the sweep of its stand-ins.
func (c *testCase) judgeAndSweep(ctx context.Context) (*result.Scenario, error) {
	r, _, err := c.judge(ctx, c.execution(), c.plan)
	if err != nil {
		return nil, err
	}
	swept, err := c.locked.sweep.sweep(ctx)
	if err != nil {
		return nil, err
	}
	r.Sweep = swept.Sweep
	for _, check := range swept.Checks {
		if check.Dimension != result.Steps || !check.Passed {
			check.Source, check.Call = check.Text, 0 // that call is another session's
			c.addCheck(r, check)
		}
	}
	return r, nil
}
