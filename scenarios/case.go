package scenarios

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A testCase is a scenario under one profile and host, bound to its configuration.
type testCase struct {
	*scenario.Scenario
	suite   *Suite
	name    string
	profile doc.At[string]
	// live is config without the scenario's stand-ins. It is set under Update.
	config, live *config.Config
	// policies holds one for each profile that the scenario uses.
	policies map[string]*policy.Policy
	// skipped holds the servers that a profile wants, and that the host leaves out by accident.
	skipped []*config.Server
	// calls are the steps that send a request, in order.
	calls []*scenario.Step
	// targets gives each call step its number, server, method and target.
	targets     map[*scenario.Step]trace.Call
	plan        score.Plan
	concurrency int
	// secrets knows the rules, and the values that the servers are given.
	secrets  *redact.Redactor
	baseline *result.Scenario
	notes    []string
}

func (c *testCase) file() string { return filepath.ToSlash(c.Pos.File) }

// needs reports whether any of the scenario's profiles starts the server.
func (c *testCase) needs(s *config.Server) bool {
	for _, p := range c.policies {
		if s.Enabled && p.Needs(s.Name) {
			return true
		}
	}
	return false
}

func (c *testCase) simulated() bool {
	return c.suite.opts.Drive == nil && !slices.ContainsFunc(c.config.Servers, func(s *config.Server) bool { return s.Live() && c.needs(s) })
}

// redactor returns one that has yet to learn from any session.
func (c *testCase) redactor() *redact.Redactor { return c.secrets.With() }

func (c *testCase) replayOptions() replay.Options {
	opts := replay.Options{Timing: 1, Repeat: c.Replay.Repeat || c.plan.Rounds > 1}
	for _, path := range c.Replay.Ignore {
		opts.Ignore = append(opts.Ignore, path.V)
	}
	return opts
}

func (c *testCase) open(s *config.Server, on clock.Clock) (target.Backend, error) {
	return c.suite.backends.OpenWith(s, on, c.replayOptions())
}

// performance returns the scenario as it is written.
func (c *testCase) performance() *performance {
	return &performance{
		testCase: c, config: c.config, backend: c.open, faults: c.Faults, rounds: c.plan.Rounds,
		simulated: c.simulated(), guarded: c.suite.opts.Live || c.suite.opts.Update,
	}
}

func (c *testCase) evidence(t *trace.Trace, r *redact.Redactor) score.Evidence {
	return score.Evidence{Trace: t, Host: c.config.Host, Baseline: c.baseline, Redactor: r, Detail: c.suite.opts.Detail}
}

func (c *testCase) run(ctx context.Context) (*result.Scenario, error) {
	switch {
	case c.suite.opts.Trace != nil:
		return score.Score(c.plan, c.evidence(c.suite.opts.Trace, c.redactor())), nil
	case c.suite.opts.Drive != nil:
		return c.drive(ctx)
	case c.suite.opts.Sweep || c.Sweep:
		return c.sweep(ctx)
	}
	r, _, err := c.judge(ctx, c.performance(), c.plan)
	return r, err
}

// judge performs the scenario, stores its trace, probes the policy and scores it all.
func (c *testCase) judge(ctx context.Context, p *performance, plan score.Plan) (*result.Scenario, *trace.Trace, error) {
	t, err := p.perform(ctx)
	e := c.evidence(t, c.redactor())
	if store := c.suite.opts.Store; store != nil {
		store(t, e.Redactor)
	}
	if err == nil {
		e.Probes, err = c.probe(ctx, plan.Expect, t)
	}
	if err != nil {
		return nil, nil, err
	}
	return score.Score(plan, e), t, nil
}

// label names a result after the case.
func (c *testCase) label(r *result.Scenario) *result.Scenario {
	r.Name, r.File, r.Profile = c.secrets.Text(c.name), c.file(), c.profile.V
	if d := c.suite.opts.Drive; d != nil {
		r.Host = d.Name() + " (driven)"
	} else if h := c.config.Host; h != host.Builtin {
		r.Host = h.Name + " (imitated, as of " + h.Checked + ")"
	}
	return r
}

// finish completes a case's result, or makes one from the error that stopped it.
func (c *testCase) finish(r *result.Scenario, err error) *result.Scenario {
	if err != nil {
		r = &result.Scenario{
			Error: c.redactor().Text(err.Error()), Clock: "real",
			Scores: score.Scores(nil), Steps: []result.Step{}, Checks: []result.Check{},
		}
	}
	c.checkFixtures(r)
	r.Notes = append(r.Notes, c.notes...)
	if c.label(r); c.suite.opts.Finished != nil {
		c.suite.opts.Finished(r)
	}
	return r
}

// checkFixtures fails a result that rests on a recording that was cut short.
func (c *testCase) checkFixtures(r *result.Scenario) {
	for _, s := range c.config.Servers {
		if why := c.suite.backends.Incomplete(s); why != "" && r.Error == "" && c.needs(s) {
			c.addCheck(r, result.Check{
				Dimension: result.Steps, Name: "fixture " + c.relative(s.Replay), Pos: c.standInPos(s), Expected: "a whole recording",
				Actual: "no evidence: the fixture is incomplete: " + why,
				Hint:   `record it again, as with run --update; if you know that it lacks nothing, take "incomplete" out of its first line`,
			})
		}
	}
}

// addCheck adds a check that only the runner can make.
func (c *testCase) addCheck(r *result.Scenario, check result.Check) {
	clean := c.redactor().Text
	check.Actual, check.Hint, check.Text = clean(check.Actual), clean(check.Hint), clean(check.Source)
	if check.Source = ""; check.Passed {
		check.Hint, check.Text = "", ""
	}
	r.Passed = check.Passed && (r.Passed || len(r.Checks) == 0)
	r.Checks = append(r.Checks, check)
	r.Scores = score.Scores(r.Checks)
}

// relative returns a path as the scenario would write it.
func (c *testCase) relative(path string) string {
	return project.Relative(filepath.Dir(c.Pos.File), path)
}
