package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/result"
)

// runTrials runs a driven case. An agent with its own model gets a fresh session
// for each trial, as it may act differently each time, and the result is that of
// a typical one, with the pass rate.
func (c *testCase) runTrials(ctx context.Context) (*result.Scenario, error) {
	if !c.suite.subject.traits().ownModel {
		return c.runTrial(ctx, 0)
	}
	passes, typical := 0, map[bool]*result.Scenario{}
	var failures []string
	for n := range c.trials {
		r, err := c.runTrial(ctx, n)
		if err != nil {
			return nil, err
		}
		typical[r.Passed] = cmp.Or(typical[r.Passed], r)
		if r.Passed {
			passes++
		} else if i := slices.IndexFunc(r.Checks, func(check result.Check) bool { return !check.Passed }); i >= 0 {
			failures = append(failures, fmt.Sprintf("run %d failed: %s: %s", n+1, r.Checks[i].Name, r.Checks[i].Actual))
		}
	}
	least := cmp.Or(c.Repeat.PassRate, 1)
	held := float64(passes)/float64(c.trials) >= least
	c.addCheck(typical[held], result.Check{
		Dimension: result.Steps, Name: "pass rate", Passed: held, Pos: cmp.Or(c.Repeat.Pos, c.Pos),
		Expected: fmt.Sprintf("≥ %.4g%%", 100*least), Actual: fmt.Sprintf("%d%% (%d of %d runs)", 100*passes/c.trials, passes, c.trials),
	})
	if c.trials > 1 {
		typical[held].Notes = append(typical[held].Notes, atMostFew(failures)...)
	}
	return typical[held], nil
}

func (c *testCase) runTrial(ctx context.Context, n int) (*result.Scenario, error) {
	e := c.execution()
	e.seed += int64(n)
	r, t, err := c.judge(ctx, e, c.plan)
	if err != nil {
		return nil, err
	}
	c.judgeAgent(r, t)
	return r, nil
}
