package compare

import (
	"cmp"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Run returns a finished report in the form that reports are drawn from, with a
// scenario for each tool, prompt, resource and call, all of one file.
func (r *Report) Run(file string) *result.Run {
	const longest = 2000
	run, bySubject := &result.Run{Format: result.Format, Passed: r.Passed}, map[string]*result.Scenario{}
	of := func(subject string) *result.Scenario {
		if bySubject[subject] == nil {
			bySubject[subject] = &result.Scenario{Name: words.Shorten(subject, longest), File: file, Passed: true, Clock: "real"}
			run.Scenarios = append(run.Scenarios, bySubject[subject])
		}
		return bySubject[subject]
	}
	add := func(subject string, check result.Check) {
		s := of(subject)
		s.Checks, s.Passed = append(s.Checks, check), s.Passed && check.Passed
	}
	for _, subject := range ordered.Distinct(r.subjects) {
		of(subject)
	}
	for _, c := range r.Changes {
		check := result.Check{Dimension: result.Dimension(c.Tier), Name: c.What, Passed: !r.fails(c), Expected: "no change", Actual: c.What}
		if c.Before+c.After != "" {
			check.Expected, check.Actual = words.Shorten(cmp.Or(c.Before, "nothing"), longest), words.Shorten(cmp.Or(c.After, "nothing"), longest)
		}
		add(c.Subject, check)
	}
	for _, g := range r.Gaps {
		add(g.Subject, result.Check{Dimension: "not compared", Name: g.Reason, Passed: r.acceptable(g), Expected: "a comparison", Actual: "none"})
	}
	if r.compared() == 0 {
		add(file, result.Check{Dimension: "not compared", Name: "nothing was compared", Expected: "a comparison", Actual: "none"})
	}
	return run
}
