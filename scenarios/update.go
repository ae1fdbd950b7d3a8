package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

const nameTheConfig = "define the server in a configuration, name that with config: or --config, and swap the server in the scenario"

// A liveRun is a case's one run against the servers that it records.
type liveRun struct {
	*testCase
	result *result.Scenario
	err    error
	// final says that the result stands, and the case is not run again on its fixtures.
	final bool
}

// A recording is what a live run got from one server.
type recording struct {
	*liveRun
	server  *config.Server
	fixture *replay.Fixture
	// flaw is why it must not replace what the fixture has.
	flaw string
}

// updatable reports whether a replayed server has a live one to record from.
func (c *testCase) updatable(s *config.Server) bool {
	return c.live != nil && s.Replay != "" && c.live.Server(s.Name).Live()
}

// updates returns the servers whose fixtures the case records.
func (c *testCase) updates() []*config.Server {
	return slices.DeleteFunc(c.replayed(), func(s *config.Server) bool { return !c.updatable(s) })
}

// stepUpdates is updates for a case of steps. A task records its fixtures trial by trial.
func (c *testCase) stepUpdates() []*config.Server {
	if c.task != nil {
		return nil
	}
	return c.updates()
}

// update records each fixture afresh. It gives a result to the cases that are
// not to be run again: those that keep a server live, and those whose recording is flawed.
func (s *suite) update(ctx context.Context, results []*result.Scenario) error {
	lastUser := map[string]*testCase{}
	for _, c := range s.cases {
		for _, server := range c.stepUpdates() {
			lastUser[server.Replay] = c
		}
	}
	stoppedOrTask := func(c *testCase) bool { return c.locked != nil && c.locked.stopped || c.task != nil }
	if len(lastUser) == 0 && !slices.ContainsFunc(s.cases, stoppedOrTask) && !slices.ContainsFunc(s.cases, (*testCase).hasSnapshots) {
		return diag.Errorf("nothing to update: no replayed server has a live one behind it").
			Hintf("%s; a lock is brought up to date by mcpbench lock", nameTheConfig)
	}
	runs, unsaved, users := map[int]*liveRun{}, map[string][]*recording{}, fixtureUsers{}
	for i, c := range s.cases {
		if len(c.stepUpdates()) == 0 {
			continue
		}
		run, t := c.record(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if run.err != nil && !run.final {
			return run.err
		}
		runs[i], t = run, c.redactor().Trace(t)
		for _, server := range c.updates() {
			unsaved[server.Replay] = append(unsaved[server.Replay], run.recordingOf(server, t))
		}
		for _, server := range c.updates() {
			if path := server.Replay; lastUser[path] == c && unsaved[path] != nil {
				if err := s.save(path, unsaved[path], users); err != nil {
					return err
				}
				delete(unsaved, path)
			}
		}
	}
	for i, c := range s.cases {
		if run := runs[i]; run != nil && run.final {
			results[i] = s.conclude(c, run.result, run.err)
		}
	}
	return s.updateTasks(ctx, results)
}

// record runs the case with its fixtures' servers live. If it keeps another
// server live, a second run would repeat that one's calls, so this run is the
// whole scenario. Otherwise it is only the steps, without faults.
func (c *testCase) record(ctx context.Context) (run *liveRun, t *trace.Trace) {
	swapped := c.config
	run = &liveRun{testCase: c, final: !c.simulated()}
	c.config = c.withFixturesLive()
	defer func() { c.config = swapped }()
	if run.final {
		t = c.suite.firstSessionOf(func() { run.result, run.err = c.run(ctx) })
		return run, t
	}
	e := c.execution()
	e.faults, e.onlyRecords = nil, true
	run.result, t, run.err = c.judge(ctx, e, score.Plan{Pos: c.Pos, Steps: c.plan.Steps, Rounds: c.plan.Rounds})
	return run, t
}

// withFixturesLive returns the configuration with the servers that the case records live.
func (c *testCase) withFixturesLive() *config.Config {
	mixed := *c.config
	mixed.Servers = slices.Clone(mixed.Servers)
	for _, s := range c.updates() {
		mixed.Servers[slices.Index(mixed.Servers, s)] = c.live.Server(s.Name)
	}
	return &mixed
}

// firstSessionOf returns the first session that run sends to the sink. Nothing else may run meanwhile.
func (s *suite) firstSessionOf(run func()) *trace.Trace {
	first, open := &trace.Trace{}, s.opts.OpenSink
	defer func() { s.opts.OpenSink = open }()
	s.opts.OpenSink = func(session Session, r *Redactor) Sink {
		s.opts.OpenSink = open
		next := &collector{trace: first}
		if open != nil {
			next.sink = open(session, r)
		}
		return Sink{Write: next.write, Close: func(ended Session) int64 {
			first.Session = ended
			next.close(func() {})
			return first.ID
		}}
	}
	run()
	return first
}

func (run *liveRun) recordingOf(server *config.Server, t *trace.Trace) *recording {
	r := &recording{liveRun: run, server: server, flaw: run.flaw(t, server)}
	if r.flaw != "" {
		return r
	}
	var err error
	r.fixture, err = run.fixtureOf(server, t)
	if err != nil {
		r.flaw, _, _ = strings.Cut(err.Error(), "\n") // without its hint
	}
	return r
}

// fixtureOf returns what a live server said in a redacted trace, stamped with how it is reached.
func (c *testCase) fixtureOf(server *config.Server, t *trace.Trace) (*replay.Fixture, error) {
	fixture, err := replay.FromTraces([]*trace.Trace{t}, server.Name)
	if err != nil {
		return nil, err
	}
	reach := target.Reach(c.live.Server(server.Name))
	return fixture.Stamped(func(trace.Conn) string { return reach }), nil
}

// flaw says why a live run is not fit to be the recording of a server.
func (run *liveRun) flaw(t *trace.Trace, server *config.Server) string {
	if run.err != nil {
		return run.err.Error()
	}
	for _, n := range slices.Concat(t.Notes(trace.Aborted), t.Notes(trace.StartFailed), t.Notes(trace.Skipped)) {
		injected := n.Kind == trace.StartFailed && run.final && run.hasFault(server.Name)
		if n.Server == server.Name && !injected || n.Kind == trace.Aborted {
			return n.Text
		}
	}
	// What exists is not given up for a server that is broken today, as by an expired token.
	exists := run.suite.backends.Check(server) == nil
	for _, listing := range t.Catalogs() {
		if listing.Server == server.Name && listing.Incomplete != "" && exists {
			return listing.Incomplete
		}
	}
	for _, call := range t.Calls() {
		wanted := run.stepOf(call).Expect.Wanted()
		lost := call.Outcome == trace.Unavailable || call.Outcome == trace.Timeout
		if call.Server == server.Name && call.Outcome != wanted && (lost || exists && wanted == trace.OK) {
			return fmt.Sprintf("%s ended as %s: %s", call.Name(), call.Outcome, call.Reason)
		}
	}
	return ""
}

// reject fails the case, whose recording is not kept.
func (r *recording) reject() {
	r.final = true
	if r.err == nil {
		r.addCheck(r.result, result.Check{
			Dimension: result.Steps, Name: "update " + r.relative(r.server.Replay), Pos: r.standInPos(r.server),
			Expected: "a whole recording", Actual: r.flaw, Hint: "the fixture was left as it is",
		})
	}
}
