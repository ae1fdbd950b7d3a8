package scenarios

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/generated"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A recheck is how far an update follows, on the live servers, a trial that
// still replays. If nothing differs by then, its recording stands.
type recheck uint8

const (
	// wholeTrial is for one that does not replay.
	wholeTrial recheck = iota
	// toolsOnly is for when others do not: the update then only fills the gaps.
	toolsOnly
	// untilWrite compares the reads, and repeats no write.
	untilWrite
)

// updateTasks runs the cases that ask a model, one at a time.
func (s *suite) updateTasks(ctx context.Context, results []*result.Scenario) error {
	for i, c := range s.cases {
		if c.task == nil {
			continue
		}
		r, err := c.run(ctx)
		unsaved := c.task.turns.Flush()
		if ctx.Err() != nil || unsaved != nil {
			return cmp.Or(unsaved, context.Cause(ctx))
		}
		if asked := int(c.task.asked.Load()); asked > 0 {
			c.notes = append(c.notes, c.relative(c.task.turns.Path)+" has "+words.Count(asked, "new turn"))
		} else if err == nil {
			c.notes = append(c.notes, c.relative(c.task.turns.Path)+" is unchanged")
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
	if err != nil || played.trace == nil || !a.asked {
		return played, err
	}
	return c.performTrial(ctx, n)
}

// recorder returns what plays a trial under Update, for a case with fixtures to record.
func (c *testCase) recorder(ctx context.Context) func(context.Context, int) (playedTrial, error) {
	rechecks, depth := make([]recheck, c.trials), untilWrite
	for i := range rechecks {
		if c.stillReplays(ctx, i+1) {
			rechecks[i] = untilWrite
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

// confirmsAt reports whether a recheck has gone far enough, now that it has come to a call.
func (a *agent) confirmsAt(r *callRequest) bool {
	if a.recheck == wholeTrial || !a.following || !a.conv.isLive(r.server) {
		return false
	}
	i := slices.IndexFunc(a.offer.catalogs, func(c *trace.Catalog) bool { return c.Server == r.server })
	return i >= 0 && (a.recheck == toolsOnly || !a.conv.policy.ReadOnly(r.server, a.offer.catalogs[i].Tool(r.target)))
}

// differsByChance reports whether, in a recheck, a result differs from the recorded one only
// in ids and times that the server made up. The recorded calls that follow may use those.
func (a *agent) differsByChance(told llm.Message) bool {
	if a.recheck == wholeTrial || !a.following || len(a.history) >= len(a.recorded.Turns) {
		return false
	}
	was := a.recorded.Turns[len(a.history)]
	if was.Text == told.Text || was.Failed != told.Failed {
		return false
	}
	asCall := func(text string) generated.Call {
		return generated.Call{Call: &trace.Call{Method: trace.CallTool, Params: trace.Params(trace.CallTool, "", "{}"), Result: wire.TextResult(text)}}
	}
	masked := generated.Mask([]generated.Call{asCall(was.Text)})[0].Answer
	return new(generated.Matcher).Match(masked, asCall(told.Text)) == masked
}

// confirm ends a recheck, and returns false.
func (a *agent) confirm() bool {
	a.confirmed = true
	return a.end(score.TrialUndecided, "the recording stands, so the rest was not sent again", "")
}

// brokenToday reports whether a live call failed in a way that an update must not
// keep: it got no answer, or it fails where a recording that still replays has a result.
func (a *agent) brokenToday(made *trace.Call) bool {
	switch {
	case !a.suite.opts.Update || !a.conv.isLive(made.Server) || a.hasFault(made.Server):
		return false
	case made.Outcome == trace.Unavailable || made.Outcome == trace.Timeout:
		return true
	case a.recheck == wholeTrial || !a.following || made.Outcome != trace.ToolError && made.Outcome != trace.Error:
		return false
	}
	for _, was := range a.recorded.Turns[len(a.history):] { // the results of this reply's calls
		if was.Failed || was.Offer != nil {
			return !was.Failed
		}
	}
	return false
}

// addSessions puts a trial's sessions in each fixture, and leaves all others there.
func (c *testCase) addSessions(n int, t *trace.Trace) error {
	c.task.saving.Lock()
	defer c.task.saving.Unlock()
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
		parts[c.trialInFixtures(n).In(s.Replay)] = part
		_, err = replay.Join(s.Name, parts).Save(s.Replay)
		c.suite.backends.Forget(s.Replay)
		if err != nil {
			return err
		}
		if note := c.relative(s.Replay) + " has new sessions"; !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	}
	return nil
}

func (c *testCase) updateFailure(why string) *result.Check {
	return &result.Check{
		Dimension: result.Steps, Name: "update " + c.relative(c.task.turns.Path), Pos: c.Pos, Expected: "a whole recording", Actual: why,
		Hint: "the turns so far are kept, and the next update goes on from them",
	}
}
