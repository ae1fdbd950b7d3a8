package scenarios

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A testCase is a scenario under one profile and host, bound to its configuration.
type testCase struct {
	*scenario.Scenario
	suite   *suite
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
	targets map[*scenario.Step]trace.Call
	// unbound says why a step with a bare name has no server, once a session has looked for one.
	unbound     map[*scenario.Step]string
	plan        score.Plan
	concurrency int
	// trials is how many sessions a model gets for the task, or zero.
	trials int
	// task is set if our own loop performs the task.
	task *modelTask
	// patience, if set, is how long a fault may hold a driven agent.
	patience time.Duration
	// cleanResults are what a swept agent's model was told in the clean run.
	cleanResults []string
	// locked is set if the scenario names a lock.
	locked *lockedCase
	// unstored keeps the sessions out of the sink.
	unstored bool
	// anyArguments marks steps that were made up, and stand for any call of their tools.
	anyArguments bool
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
	return c.suite.subject.traits().inProcess && !c.startsLiveServer()
}

func (c *testCase) startsLiveServer() bool {
	return slices.ContainsFunc(c.config.Servers, func(s *config.Server) bool { return s.Live() && c.needs(s) })
}

// redactor returns one that has yet to learn from any session.
func (c *testCase) redactor() *redact.Redactor { return c.secrets.With() }

func (c *testCase) evidence(t *trace.Trace) score.Evidence {
	return score.Evidence{
		Trace: t, Host: c.config.Host, LaunchDir: c.config.LaunchDir(), Policy: c.policies[c.profile.V],
		Baseline: c.baseline, Redactor: c.redactor(), Detail: !c.suite.opts.Brief,
	}
}

func (c *testCase) run(ctx context.Context) (*result.Scenario, error) {
	if c.locked != nil {
		return c.runLocked(ctx)
	}
	return c.perform(ctx)
}

func (c *testCase) perform(ctx context.Context) (*result.Scenario, error) {
	switch {
	case c.suite.stored != nil:
		return c.judgeStored(c.suite.stored)
	case c.driven() && c.Sweep && !c.suite.opts.Sweep && len(c.Steps) == 0: // as in the suite that init writes
		c.notes = append(c.notes, "the driven agent was not swept, as the scenario has no steps for a fault to hit")
		return c.runTrials(ctx)
	case (c.suite.opts.Sweep || c.Sweep) && c.task == nil:
		return c.sweep(ctx)
	case c.trials > 0:
		return c.runTrials(ctx)
	}
	r, _, err := c.judge(ctx, c.execution(), c.plan)
	return r, err
}

// judge runs a session into the sink, probes the policy, and scores it all.
func (c *testCase) judge(ctx context.Context, e execution, plan score.Plan) (*result.Scenario, *trace.Trace, error) {
	e.streamed = !c.unstored
	e.probe = func(t *trace.Trace) ([]*trace.Trace, error) { return c.probe(ctx, plan.Expect, t) }
	var r *result.Scenario
	var stopped error
	e.score = func(t *trace.Trace, probes []*trace.Trace) {
		evidence := c.evidence(t)
		evidence.Probes = probes
		r, stopped = untilDone(ctx, func() (*result.Scenario, error) { return score.Score(plan, evidence), nil })
	}
	var stored generated.Stored
	if !e.onlyRecords && c.needsStored() {
		stored = c.findStored(ctx)
	}
	var workspace *target.Workspace
	e.placed = func(w *target.Workspace) { workspace = w }
	t, notes, err := e.run(ctx)
	if err := cmp.Or(err, stopped); err != nil {
		return nil, nil, err
	}
	r.Session, r.Notes = t.ID, append(r.Notes, notes...)
	if c.hasSnapshots() && !e.onlyRecords {
		judged, err := untilDone(ctx, func() (*result.Scenario, error) {
			return r, c.judgeSnapshots(ctx, r, withServersAnswers(t), workspace, stored)
		})
		return judged, t, err
	}
	return r, t, nil
}

// judgeStored scores a session of the past, with the probes that it keeps.
func (c *testCase) judgeStored(t *trace.Trace) (_ *result.Scenario, err error) {
	evidence := c.evidence(t)
	evidence.Probes, err = t.Probes()
	if err != nil {
		return nil, err
	}
	return score.Score(c.plan, evidence), nil
}
