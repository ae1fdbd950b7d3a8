package scenarios

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/filelock"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// updateTasks runs the cases that ask a model, one at a time.
func (s *suite) updateTasks(ctx context.Context, results []*result.Scenario) error {
	// whole says of each file that has been begun whether all its trials so far got to an end.
	whole := map[*turns.File]bool{}
	asWritten := s.opts.Filter == "" && len(s.opts.taskFlags()) == 0
	for i, c := range s.cases {
		if c.task == nil {
			continue
		}
		file := c.task.turns
		if _, begun := whole[file]; !begun {
			if err := c.redactRecordings(); err != nil {
				return err
			}
			whole[file] = true
		}
		r, err := c.run(ctx)
		whole[file] = whole[file] && err == nil && r.Task != nil && r.Task.Inconclusive == 0
		last := i+1 == len(s.cases) || s.cases[i+1].Scenario != c.Scenario
		if last && whole[file] && asWritten {
			err = c.dropOtherTasks()
		}
		unsaved := file.Flush()
		if ctx.Err() != nil || unsaved != nil {
			return cmp.Or(unsaved, context.Cause(ctx))
		}
		if asked := int(c.task.asked.Load()); asked > 0 {
			c.notes = append(c.notes, c.relative(file.Path)+" has "+words.Count(asked, "new turn"))
		} else if err == nil && !c.task.tidied {
			c.notes = append(c.notes, c.relative(file.Path)+" is unchanged")
		}
		results[i] = s.conclude(c, r, err)
	}
	return nil
}

// updateTrial plays a trial on stand-ins under Update. If the model was asked, the
// verdict is that of the replay, which may lack a secret that the model made up.
func (c *testCase) updateTrial(ctx context.Context, n int) (playedTrial, error) {
	a := c.newAgent(n, true)
	played, err := c.judgeAgentLoop(ctx, a, c.trialExecution(a))
	if err != nil || played.trace == nil || a.replied == 0 {
		return played, err
	}
	return c.performTrial(ctx, n)
}

// recorder returns what plays a trial under Update, for a case with fixtures to record.
func (c *testCase) recorder(ctx context.Context) func(context.Context, int) (playedTrial, error) {
	rechecks, depth := make([]recheck, c.trials), withResults
	for i := range rechecks {
		if c.stillReplays(ctx, i+1) {
			rechecks[i] = withResults
		} else {
			depth = toolsOnly
		}
	}
	return func(ctx context.Context, n int) (playedTrial, error) {
		return c.recordTrial(ctx, n, min(rechecks[n-1], depth))
	}
}

// stillReplays reports whether a trial gets to its end on its own turns and sessions.
func (c *testCase) stillReplays(ctx context.Context, n int) bool {
	a := c.newAgent(n, false)
	if !c.simulated() || !a.following || slices.ContainsFunc(c.updates(), func(s *config.Server) bool {
		part := c.partOf(s, n)
		return part == nil || !slices.Equal(part.Reaches(), []string{target.Reach(c.live.Server(s.Name))})
	}) {
		return false
	}
	e := c.trialExecution(a)
	t, _, err := e.run(ctx)
	return err == nil && a.stale == nil && a.flaw == "" && !slices.ContainsFunc(t.Calls(), func(call *trace.Call) bool {
		return call.Outcome == trace.Miss && c.updatable(c.config.Server(call.Server))
	})
}

// recordTrial plays a trial with its fixtures' servers live, and adds its sessions
// to those. The verdict is that of its replay, unless that would call a live server again.
func (c *testCase) recordTrial(ctx context.Context, n int, depth recheck) (playedTrial, error) {
	a := c.newAgent(n, true)
	a.recheck = depth
	e := c.trialExecution(a)
	e.config, e.simulated = c.withFixturesLive(), false
	live, err := c.judgeAgentLoop(ctx, a, e)
	if err == nil && a.stale != nil { // a real difference, after one by chance
		return c.recordTrial(ctx, n, wholeTrial)
	}
	if err != nil || live.trace == nil {
		return live, err
	}
	if !a.confirmed {
		if err := c.addSessions(n, c.redactor().Trace(live.trace)); err != nil {
			return playedTrial{}, err
		}
	}
	if !c.simulated() {
		return live, nil
	}
	return c.performTrial(ctx, n)
}

// addSessions puts a trial's sessions in each fixture, and leaves all others there.
func (c *testCase) addSessions(n int, t *trace.Trace) error {
	for _, s := range c.updates() {
		part, err := c.fixtureOf(s, t)
		if err != nil && c.hasFault(s.Name) { // which may have kept it from starting
			continue
		} else if err != nil {
			return err
		}
		if was := c.partOf(s, n); was != nil && part.ReplaysLike(was) {
			continue
		}
		if err := c.putSessions(s, turns.Key{Cell: c.task.cell, Number: n}, part); err != nil {
			return err
		}
		c.noteOnce(c.relative(s.Replay) + " has new sessions")
	}
	return nil
}

// putSessions replaces a trial's sessions in a server's fixture or, given none, removes them.
func (c *testCase) putSessions(s *config.Server, trial turns.Key, part *replay.Fixture) error {
	c.task.mu.Lock()
	defer c.task.mu.Unlock()
	defer filelock.Hold(s.Replay)()
	c.suite.backends.Forget(s.Replay) // another update may have added to it
	defer c.suite.backends.Forget(s.Replay)
	parts := map[replay.Scenario]*replay.Fixture{}
	old, err := c.suite.backends.Fixture(s.Replay)
	info, _ := os.Stat(s.Replay) // one that is not there has nothing to keep
	switch {
	case err == nil && len(old.Parts()) > 0 && !slices.Contains([]string{"", s.Name}, old.Name()) && old.Parts()[replay.Scenario{}] == nil:
		return c.standInPos(s).Errorf("a fixture holds one server, and this one stands for both %s and %s", old.Name(), s.Name)
	case err == nil:
		parts = maps.Clone(old.Parts())
	case info != nil && info.Size() > 0:
		return err // it may hold the sessions of other trials
	}
	label := c.sessionsLabel(trial).In(s.Replay)
	delete(parts, label)
	if part != nil {
		parts[label] = part
	}
	_, err = replay.Join(s.Name, parts).Save(s.Replay)
	return err
}

func (c *testCase) noteOnce(note string) {
	c.task.mu.Lock()
	defer c.task.mu.Unlock()
	if !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

func (c *testCase) updateFailure(why string) *result.Check {
	return &result.Check{
		Dimension: result.Steps, Name: "update " + c.relative(c.task.turns.Path), Pos: c.Pos, Expected: "a whole recording", Actual: why,
		Hint: "the turns so far are kept, and the next update goes on from them",
	}
}
