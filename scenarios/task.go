package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/fault"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// A modelTask is what a case has if our own loop performs its task.
type modelTask struct {
	model *config.Model
	// client is nil if the run asks no model, or if unreachable says why it cannot.
	client      *llm.Client
	unreachable error
	// turns is nil under Live, which neither reads nor writes them.
	turns *turns.File
	// cell tells the case's trials from those of the scenario's other cases.
	cell  string
	asked atomic.Int64
	// tools holds the llm.Tool made from each definition.
	tools sync.Map
	// tidied says that an update has changed the turns without asking the model.
	tidied bool
	// mu guards the fixtures and the notes, for trials that run at once.
	mu sync.Mutex
}

// maxTrials bounds a run's memory, which holds every trial's result.
const maxTrials = 10_000

// resolveTask sets the case up for our own loop, if that is what performs it.
// The scenario's cases share their turns, which load reads once.
func (c *testCase) resolveTask(load func() (*turns.File, error)) (err error) {
	subject, opts := c.suite.subject.traits(), &c.suite.opts
	switch {
	case c.suite.stored != nil || c.locked != nil && c.locked.stopped:
		return nil
	case subject.ownModel:
		return c.admitTask()
	case c.config.Model == nil && c.Expect.Task != nil, !subject.inProcess && c.Expect.Task != nil:
		return c.Expect.Task.Pos.Errorf("no model would perform the task").
			Hintf("add model: here or in the configuration, or --drive an agent with its own model")
	case c.config.Model == nil || !subject.inProcess || c.prompt() == "" || len(c.Steps) > 0:
		return nil
	}
	c.task = &modelTask{model: c.config.Model, cell: c.cellOfTask()}
	c.trials, c.plan.Rounds, c.plan.Warmup, c.plan.Expect = c.plan.Rounds-c.plan.Warmup, 1, 0, c.Expect
	const notSwept = "a task is not swept, as each fault would need its own turns"
	if c.Sweep {
		return c.Node.Get("sweep").Pos.Errorf(notSwept).Hintf("inject one with faults")
	} else if opts.Sweep {
		c.notes = append(c.notes, notSwept+"; inject one with faults")
	}
	if c.locked != nil {
		c.locked.sweep = nil
	}
	endpoint, unreachable := c.task.model.Endpoint()
	c.secrets = c.secrets.With(endpoint.Known...)
	if opts.Live || opts.Update {
		c.task.unreachable = unreachable
		if unreachable == nil {
			c.task.client = llm.New(endpoint.URL, endpoint.Key)
		}
	}
	if opts.Live && !opts.Update {
		return c.checkTrials()
	}
	c.task.turns, err = load()
	if err != nil {
		return err
	}
	c.chooseCell()
	return c.checkTrials()
}

func (c *testCase) checkTrials() error {
	if c.trials > maxTrials {
		return cmp.Or(c.Repeat.Pos, c.Pos).Errorf("a task has at most %s trials", words.Commas(maxTrials))
	}
	return nil
}

// turnsBeside returns what reads, once, the turns of the scenario in a file.
func turnsBeside(file string) func() (*turns.File, error) {
	base := strings.TrimSuffix(strings.TrimSuffix(file, filepath.Ext(file)), ".scenario")
	return sync.OnceValues(func() (*turns.File, error) {
		for _, ending := range []string{".scenario.yaml", ".scenario.yml", ".yaml", ".yml"} {
			if base+ending == file {
				break // the first of two keeps the turns
			}
			if other, err := scenario.Load(base + ending); err == nil && len(other.Task) > 0 && len(other.Steps) == 0 {
				return nil, diag.Pos{File: file}.Errorf("its turns would be in the same file as those of %s", base+ending).Hintf("give it another name")
			}
		}
		return turns.Load(base + ".turns.jsonl")
	})
}

// trialInFixtures names a trial's own sessions. Each has some, since a server's
// answers turn on the calls that came before.
func (c *testCase) trialInFixtures(n int) replay.Scenario {
	return c.sessionsLabel(turns.Key{Cell: c.task.cell, Number: n})
}

func (c *testCase) sessionsLabel(trial turns.Key) replay.Scenario {
	return replay.Scenario{File: c.Pos.File, Cell: joinNonEmpty(", ", trial.Cell, fmt.Sprintf("trial %d", trial.Number))}
}

// performTrial plays trial n, from 1, and scores it.
func (c *testCase) performTrial(ctx context.Context, n int) (playedTrial, error) {
	a := c.newAgent(n, c.suite.opts.Live || c.suite.opts.Update)
	if !a.mayAsk {
		a.stale = cmp.Or(a.unusable(), c.recordedOtherwise(n))
	}
	if a.stale != nil {
		return c.blocked(a.stale), nil
	}
	return c.judgeAgentLoop(ctx, a, c.trialExecution(a))
}

func (c *testCase) trialExecution(a *agent) execution {
	e := c.execution()
	e.source, e.seed = a.perform, e.seed+int64(a.key.Number-1)
	open := e.backend
	e.backend = func(s *config.Server, on clock.Clock) (target.Backend, error) {
		if s.Replay == "" {
			return open(s, on)
		}
		opts := c.replayOptions()
		opts.Scenario = c.trialInFixtures(a.key.Number)
		return c.suite.backends.OpenWith(s, on, opts)
	}
	return e
}

func (c *testCase) judgeAgentLoop(ctx context.Context, a *agent, e execution) (playedTrial, error) {
	r, t, err := c.judge(ctx, e, c.plan)
	err = cmp.Or(a.err, err, a.keep(t))
	switch {
	case err != nil:
		return playedTrial{}, err
	case a.conv == nil: // the setup failed
		return playedTrial{result: r}, nil
	case a.stale != nil:
		return c.blocked(a.stale), nil
	case a.flaw != "" && c.suite.opts.Update:
		return c.blocked(c.updateFailure(a.flaw)), nil
	}
	return playedTrial{result: r, trace: t}, nil
}

// blocked returns a trial that shows nothing of the model, and fails its scenario whatever the pass rate.
func (c *testCase) blocked(why *result.Check) playedTrial {
	r := &result.Scenario{Clock: "real", Steps: []result.Step{}}
	if c.simulated() {
		r.Clock = "simulated"
	}
	c.addCheck(r, *why)
	return playedTrial{result: r}
}

// staleCheck is the failure of turns that do not fit. The line is one of their file, or zero.
func (c *testCase) staleCheck(line int, what string) *result.Check {
	pos := c.Pos
	if line > 0 {
		pos = diag.Pos{File: c.task.turns.Path, Line: line}
	}
	return &result.Check{
		Dimension: result.Steps, Name: "turns " + c.relative(c.task.turns.Path), Pos: pos,
		Expected: "turns that fit the scenario", Actual: "stale: " + what,
		Hint: "ask the model, for what is stale only, with mcpbench run --update " + escape.Command(append(c.suite.opts.taskFlags(), c.file())...),
	}
}

// recordedOtherwise fails a trial whose sessions come from another server than
// the first trial's, by which the fixtures are checked.
func (c *testCase) recordedOtherwise(n int) *result.Check {
	for _, s := range c.replayed() {
		first, own := c.partOf(s, 1), c.partOf(s, n)
		if first != nil && own != nil && fmt.Sprint(first.Reaches()) != fmt.Sprint(own.Reaches()) {
			return c.staleCheck(0, fmt.Sprintf("%s was reached in another way in trial %d than in trial 1", s.Name, n))
		}
	}
	return nil
}

// partOf returns a trial's own sessions in a server's fixture, or nil.
func (c *testCase) partOf(s *config.Server, n int) *replay.Fixture {
	return c.sessionsOf(s, turns.Key{Cell: c.task.cell, Number: n})
}

func (c *testCase) sessionsOf(s *config.Server, trial turns.Key) *replay.Fixture {
	whole, err := c.suite.backends.Fixture(s.Replay)
	if err != nil {
		return nil
	}
	return whole.Parts()[c.sessionsLabel(trial).In(s.Replay)]
}

// hasFault reports whether the scenario injects one into the server.
func (c *testCase) hasFault(server string) bool {
	return slices.ContainsFunc(c.Faults, func(rule fault.Rule) bool { return rule.Server == server })
}

// A playedTrial is a trial's result, and its session if it got to an end.
type playedTrial struct {
	result *result.Scenario
	trace  *trace.Trace
}
