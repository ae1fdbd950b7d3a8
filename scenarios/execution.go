package scenarios

import (
	"cmp"
	"context"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A source makes the calls of a session, such as a scenario's steps or the
// probes of its policy. It may run on the simulated clock.
type source func(context.Context, *conversation)

// An execution is the plan of one session: the calls of a source, through the
// suite's subject, to some servers.
type execution struct {
	of     *testCase
	source source
	// afterSteps, if set, goes on where the source has ended.
	afterSteps source

	config  *config.Config
	backend func(*config.Server, clock.Clock) (target.Backend, error)
	// starts, if set, chooses the servers that a subject in this process starts.
	starts func(server string) bool
	// skipped holds the servers that the host leaves out by accident.
	skipped []*config.Server
	// profile and policy are those that the session begins with.
	profile string
	policy  *policy.Policy
	faults  []fault.Rule
	seed    int64

	simulated bool
	// stateful gives the session a workspace, and runs the scenario's setup and teardown around it.
	stateful  bool
	workspace *target.Workspace
	// placed, if set, is told which workspace that is.
	placed func(*target.Workspace)
	// onlyRecords marks a session for the fixtures, on which the scenario is then run again.
	onlyRecords bool
	// onlyReads keeps from live servers every call that may write.
	onlyReads bool
	// guarded keeps writes from live servers unless the user allows them.
	guarded bool
	// streamed sends the events to the run's sink.
	streamed bool
	// probe, if set, follows a session that was whole, and what it returns is stored with that.
	probe func(*trace.Trace) ([]*trace.Trace, error)
	// score, if set, is given a session that was whole and its probes, while the sink stores them.
	score func(t *trace.Trace, probes []*trace.Trace)
}

// execution returns the scenario as it is written.
func (c *testCase) execution() execution {
	return execution{
		of: c, source: c.playSteps(c.plan.Rounds), config: c.config, backend: c.open, skipped: c.skipped,
		profile: c.profile.V, policy: c.policies[c.profile.V], faults: c.Faults, seed: c.Seed,
		simulated: c.simulated(), stateful: true, guarded: c.suite.opts.Live || c.suite.opts.Update,
	}
}

// run returns the session's trace, whole or not, and notes for the reader.
func (e *execution) run(ctx context.Context) (t *trace.Trace, notes []string, err error) {
	suite := e.of.suite
	e = new(*e) // each run has a workspace of its own
	setup, ready := e.setUp(ctx)
	if e.placed != nil {
		e.placed(e.workspace)
	}
	t = &trace.Trace{Session: Session{Origin: suite.subject.traits().origin, Name: e.of.name, Started: time.Now(), Simulated: e.simulated}}
	events := &collector{trace: t}
	if e.streamed && suite.opts.OpenSink != nil {
		events.sink = suite.opts.OpenSink(t.Session, e.of.redactor())
	}

	runOn := func(on clock.Clock) {
		notes, err = e.converse(ctx, on, e.of.markingExpected(events.write))
		t.Duration = on.Now()
	}
	writeNotes := func(notes []trace.Note) {
		for _, note := range notes {
			events.write(Event{At: t.Duration, Note: &note})
		}
	}
	writeNotes(setup)
	switch sim := new(clock.Sim); {
	case !ready:
	case !e.simulated:
		runOn(clock.Real())
	default:
		stuck := sim.Run(func() { runOn(sim) })
		err = cmp.Or(stuck, err)
	}
	writeNotes(e.tearDown(ctx))
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	events.stop()
	var probes []*trace.Trace
	if err != nil {
		t.Incomplete = err.Error()
	} else if e.probe != nil && ready {
		probes, err = e.probe(t)
	}
	for _, probe := range probes {
		events.keep(probe)
	}
	events.close(func() {
		if e.score != nil && err == nil {
			e.score(t, probes)
		}
	})
	return t, notes, err
}

func (e *execution) converse(ctx context.Context, on clock.Clock, write func(Event)) ([]string, error) {
	c := &conversation{execution: *e, clock: on, write: write, log: trace.NewLog(on, write)}
	for _, s := range e.skipped { // its absence is no saving
		reason, _ := s.Off()
		c.log.Note(trace.Note{Kind: trace.Starting, Server: s.Name})
		c.log.Note(trace.Note{Kind: trace.StartFailed, Server: s.Name, Text: reason})
	}
	return e.of.suite.subject.run(ctx, c, func(session subjectSession) {
		c.session = session
		e.source(ctx, c)
		if e.afterSteps != nil {
			e.afterSteps(ctx, c)
		}
	})
}
