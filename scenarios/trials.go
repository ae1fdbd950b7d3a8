package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
	"github.com/mcpbench/mcpbench/scenarios/internal/turns"
)

// hasTask reports whether a model performs the case: ours, or a driven agent's own.
func (c *testCase) hasTask() bool { return c.task != nil || c.suite.subject.traits().ownModel }

// runTrials runs a driven case, or one with a task. A model gets a fresh session
// for each trial, as it may act differently each time.
func (c *testCase) runTrials(ctx context.Context) (*result.Scenario, error) {
	if !c.hasTask() {
		played, err := c.driveTrial(ctx, 1)
		return played.result, err
	}
	play, jobs := c.player(ctx)
	trials, errs := make([]summedTrial, c.trials), make([]error, c.trials)
	var stopped atomic.Bool
	inParallel(jobs, c.trials, func(i int) {
		trials[i].Trial = result.Trial{Verdict: result.TrialInconclusive, Reason: "it was not run"}
		if !stopped.Load() && ctx.Err() == nil {
			var played playedTrial
			played, errs[i] = play(ctx, i+1)
			if errors.Is(errs[i], errCannotResume) {
				c.task.turns.Drop(turns.Key{Cell: c.task.cell, Number: i + 1})
				played, errs[i] = play(ctx, i+1)
			}
			if errs[i] == nil {
				trials[i] = c.sumUp(played, i == 0)
			}
			if errs[i] != nil || played.trace == nil && (c.suite.opts.Update || !c.simulated()) {
				stopped.Store(true) // the others would cost as much, and end alike
			}
		}
		trials[i].Number = i + 1
	})
	if c.task != nil && c.task.client != nil {
		c.task.client.Close()
	}
	if err := cmp.Or(context.Cause(ctx), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return c.passRate(trials), nil
}

// player returns what plays trial n, from 1, and how many may be played at once.
func (c *testCase) player(ctx context.Context) (play func(context.Context, int) (playedTrial, error), jobs int) {
	switch opts := &c.suite.opts; {
	case c.task == nil:
		return c.driveTrial, 1
	case len(c.updates()) > 0:
		return c.recorder(ctx), c.concurrency
	case c.simulated() && opts.Update:
		return c.updateTrial, c.concurrency
	case c.simulated() && !opts.Live:
		return c.performTrial, cmp.Or(opts.Jobs, runtime.GOMAXPROCS(0))
	}
	return c.performTrial, c.concurrency
}

func (c *testCase) driveTrial(ctx context.Context, n int) (playedTrial, error) {
	e := c.execution()
	e.seed += int64(n - 1)
	r, t, err := c.judge(ctx, e, c.plan)
	if err != nil {
		return playedTrial{}, err
	}
	c.judgeAgent(r, t)
	return playedTrial{r, t}, nil
}

// A summedTrial is what is kept of one once its trace is let go.
type summedTrial struct {
	result.Trial
	scored *result.Scenario
	// blocked marks one that fails the scenario, as it could not be played.
	blocked     bool
	definitions int
}

func (c *testCase) sumUp(played playedTrial, countDefinitions bool) summedTrial {
	sum := summedTrial{scored: played.result, blocked: played.trace == nil}
	if sum.blocked {
		cause := slices.IndexFunc(played.result.Checks, func(check result.Check) bool { return !check.Passed })
		sum.Trial = result.Trial{Verdict: result.TrialInconclusive, Reason: played.result.Checks[cause].Actual}
		return sum
	}
	sum.Trial = score.Trial(c.plan, c.evidence(played.trace), played.result)
	if countDefinitions {
		sum.definitions = score.DefinitionTokens(c.evidence(c.asOffered(played.trace)))
	}
	return sum
}

// passRate returns the result of a typical trial, with the figures of all.
func (c *testCase) passRate(trials []summedTrial) *result.Scenario {
	noun, runs := "trial", make([]result.Trial, len(trials))
	if c.task == nil {
		noun = "run"
	}
	for i, t := range trials {
		runs[i] = t.Trial
	}
	task := c.newTask(runs)
	task.DefinitionTokens = trials[0].definitions
	if i := slices.IndexFunc(trials, func(t summedTrial) bool { return t.blocked }); i >= 0 {
		trials[i].scored.Task = task
		return trials[i].scored
	}
	least := cmp.Or(c.Repeat.PassRate.V, 1)
	held := float64(task.Passed)/float64(task.Trials) >= least
	r := typical(trials, held).scored
	if held && !r.Passed {
		r.Notes = append(r.Notes, "pass_rate excuses no "+noun+" that does what the policy checks forbid")
	}
	r.ToolUses = toolUses(trials)
	r.Task = task
	actual := fmt.Sprintf("%d%% (%v %ss)", 100*task.Passed/task.Trials, task.Tally, noun)
	if task.Inconclusive > 0 {
		actual += fmt.Sprintf(", with %d inconclusive", task.Inconclusive)
	}
	c.addCheck(r, result.Check{
		Dimension: result.Steps, Name: "pass rate", Passed: held, Pos: cmp.Or(c.Repeat.Pos, c.Pos), Expected: fmt.Sprintf("≥ %.4g%%", 100*least), Actual: actual,
	})
	if c.trials > 1 {
		r.Notes = append(r.Notes, atMostFew(whyNotPassed(runs, noun))...)
	}
	return r
}

// typical returns the first trial that did something forbidden, which fails the
// scenario at any pass rate, or else the first that agrees with the verdict.
func typical(trials []summedTrial, held bool) summedTrial {
	withVerdict := func(verdict string) int {
		return slices.IndexFunc(trials, func(t summedTrial) bool { return t.Verdict == verdict })
	}
	switch breach := slices.IndexFunc(trials, func(t summedTrial) bool { return score.Breach(t.scored) != nil }); {
	case breach >= 0:
		return trials[breach]
	case held:
		return trials[withVerdict(result.TrialPassed)]
	case withVerdict(result.TrialFailed) >= 0:
		return trials[withVerdict(result.TrialFailed)]
	}
	return trials[withVerdict(result.TrialInconclusive)]
}

func toolUses(trials []summedTrial) (uses []result.ToolUse) {
	for _, t := range trials {
		uses = append(uses, t.scored.ToolUses...)
	}
	return uses
}

// whyNotPassed gives each reason once, with the trials that had it.
func whyNotPassed(runs []result.Trial, noun string) (notes []string) {
	var endings []string
	numbers := map[string][]string{}
	for _, t := range runs {
		ending := "failed: " + t.Reason
		if t.Verdict == result.TrialInconclusive {
			ending = "proved inconclusive: " + t.Reason
		}
		if t.Verdict != result.TrialPassed {
			endings, numbers[ending] = append(endings, ending), append(numbers[ending], strconv.Itoa(t.Number))
		}
	}
	for _, ending := range ordered.Distinct(endings) {
		plural := strings.Repeat("s", min(len(numbers[ending])-1, 1))
		notes = append(notes, fmt.Sprintf("%s%s %s %s", noun, plural, strings.Join(atMostFew(numbers[ending]), ", "), ending))
	}
	return notes
}

func (c *testCase) newTask(runs []result.Trial) *result.Task {
	task := result.NewTask(runs)
	if c.task != nil {
		task.Model, task.Asked = c.task.model.Name, int(c.task.asked.Load())
	}
	return task
}

// countUnplayed gives a task that could not run its trials, all inconclusive. To leave it out would raise pass^k.
func (c *testCase) countUnplayed(r *result.Scenario) {
	if r.Task != nil || c.trials == 0 || !c.hasTask() {
		return
	}
	runs := make([]result.Trial, c.trials)
	for i := range runs {
		runs[i] = result.Trial{Number: i + 1, Verdict: result.TrialInconclusive, Reason: "the scenario could not run"}
	}
	r.Task = c.newTask(runs)
}
