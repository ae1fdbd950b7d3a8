package scenarios

import (
	"cmp"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// label names a result after the case.
func (c *testCase) label(r *result.Scenario) *result.Scenario {
	r.Name, r.File, r.Profile = c.secrets.Text(c.name), c.file(), c.profile.V
	r.Host = c.suite.subject.hostLabel(c.config)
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
	c.countUnplayed(r)
	c.checkFixtures(r)
	c.checkEnforcement(r)
	r.Notes = append(r.Notes, c.notes...)
	c.label(r)
	if c.suite.opts.Finished != nil {
		c.suite.opts.Finished(r.Name, r.Passed)
	}
	return r
}

// addCheck adds checks that the scorer cannot make from the trace. It scores the
// whole result again, so many are given at once.
func (c *testCase) addCheck(r *result.Scenario, checks ...result.Check) {
	clean := c.redactor().Text
	for _, check := range checks {
		check.Actual, check.Hint, check.Text = clean(check.Actual), clean(check.Hint), clean(check.Source)
		check.Source = ""
		if check.Passed {
			check.Hint, check.Text = "", ""
		} else if check.Call > 0 {
			step := &r.Steps[check.Call-1]
			step.Failure = cmp.Or(step.Failure, "expected "+clean(check.Expected)+", but "+check.Actual)
		}
		r.Passed = check.Passed && (r.Passed || len(r.Checks) == 0)
		r.Checks = append(r.Checks, check)
	}
	r.Scores = score.Scores(r.Checks)
}
