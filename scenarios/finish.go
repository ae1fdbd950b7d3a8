package scenarios

import (
	"path/filepath"

	"github.com/mcpbench/mcpbench/internal/project"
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
	c.checkFixtures(r)
	r.Notes = append(r.Notes, c.notes...)
	c.label(r)
	if c.suite.opts.Finished != nil {
		c.suite.opts.Finished(r.Name, r.Passed)
	}
	return r
}

// checkFixtures fails a result that rests on a recording that was cut short.
func (c *testCase) checkFixtures(r *result.Scenario) {
	for _, s := range c.config.Servers {
		if why := c.suite.backends.Incomplete(s); why != "" && r.Error == "" && c.needs(s) {
			c.addCheck(r, result.Check{
				Dimension: result.Steps, Name: "fixture " + c.relative(s.Replay), Pos: c.standInPos(s), Expected: "a whole recording",
				Actual: "no evidence: the fixture is incomplete: " + why,
				Hint:   `record it again, as with run --update; if you know that it lacks nothing, take "incomplete" out of its first line`,
			})
		}
	}
}

// addCheck adds a check that the scorer cannot make from the trace.
func (c *testCase) addCheck(r *result.Scenario, check result.Check) {
	clean := c.redactor().Text
	check.Actual, check.Hint, check.Text = clean(check.Actual), clean(check.Hint), clean(check.Source)
	check.Source = ""
	if check.Passed {
		check.Hint, check.Text = "", ""
	}
	r.Passed = check.Passed && (r.Passed || len(r.Checks) == 0)
	r.Checks = append(r.Checks, check)
	r.Scores = score.Scores(r.Checks)
}

// relative returns a path as the scenario would write it.
func (c *testCase) relative(path string) string {
	return project.Relative(filepath.Dir(c.Pos.File), path)
}
