package scenarios

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/result"
)

// runTrials runs the case in a fresh session for each trial, as a model may act
// differently each time. The result is that of a typical one, with the pass rate.
func (c *testCase) runTrials(ctx context.Context) (*result.Scenario, error) {
	passes, typical := 0, map[bool]*result.Scenario{}
	for n := range c.trials {
		e := c.execution()
		e.seed += int64(n)
		r, _, err := c.judge(ctx, e, c.plan)
		if err != nil {
			return nil, err
		}
		typical[r.Passed] = cmp.Or(typical[r.Passed], r)
		if r.Passed {
			passes++
		}
	}
	least := cmp.Or(c.Repeat.PassRate, 1)
	held := float64(passes)/float64(c.trials) >= least
	c.addCheck(typical[held], result.Check{
		Dimension: result.Steps, Name: "pass rate", Passed: held, Pos: cmp.Or(c.Repeat.Pos, c.Pos),
		Expected: fmt.Sprintf("≥ %.4g%%", 100*least), Actual: fmt.Sprintf("%d%% (%d of %d runs)", 100*passes/c.trials, passes, c.trials),
	})
	return typical[held], nil
}
