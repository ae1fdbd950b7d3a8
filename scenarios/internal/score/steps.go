package score

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A Step is a call that a scenario makes, and what it expects of it.
type Step struct {
	Pos  diag.Pos
	Name string
	Want *Want
}

func (j *judge) judgeSteps() {
	calls := map[int]*call{}
	for _, c := range j.calls {
		calls[c.Step] = c
	}
	skipped := map[int]string{}
	for _, n := range j.notesOf(trace.Skipped) {
		skipped[n.Step] = n.Text
	}
	for i, step := range j.plan.Steps {
		v := j.check(fmt.Sprintf("%d %s", i+1, step.Name), step.Pos, step.Want.String())
		rounds, held := max(j.plan.Rounds, 1), 0
		var first verdict
		for round := range rounds {
			number := round*len(j.plan.Steps) + i + 1
			one := *v
			if c := calls[number]; c != nil {
				j.judgeStep(&one, step.Want, c)
			} else {
				one.lacks("the step was not run: %s", cmp.Or(skipped[number], "the session ended first"))
			}
			if round == 0 || first.Passed && !one.Passed {
				first = one
			}
			if one.Passed {
				held++
			}
		}
		*v = first
		if rounds > 1 {
			v.Actual += fmt.Sprintf(" (held in %d of %d rounds)", held, rounds)
		}
	}
}

func (j *judge) judgeStep(v *verdict, want *Want, c *call) {
	if c.Outcome != want.Wanted() {
		v.Pos = cmp.Or(want.Outcome.Pos, v.Pos)
		v.fail("%s", strings.TrimSuffix(string(c.Outcome)+": "+c.Reason, ": ")).hint("%s", outcomeHint(want.Wanted(), c))
		return
	}
	if c.Outcome == trace.Denied && j.deniedNothing(v, c) {
		return
	}
	if pos, problem := want.mismatch(c.Call, j.excerpt); problem != "" {
		v.Pos = pos
		v.fail("%s", problem)
		return
	}
	v.pass("%s", c.Outcome)
}

// deniedNothing fails the verdict if the server has no such tool. An allow list
// denies any mistyped name, which says nothing of the tool that was meant.
func (j *judge) deniedNothing(v *verdict, c *call) bool {
	if c.Method != trace.CallTool || len(j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target))) > 0 {
		return false
	}
	server := j.tools(policy.Exact(diag.Pos{}, c.Server, ""))
	if len(server) == 0 || j.catalogGap(func(name string) bool { return name == c.Server }) != "" {
		return false // nothing shows that the tool is missing
	}
	v.lacks("%s lists no tool named %q", c.Server, c.Target)
	v.Hint = diag.Errorf("").Suggest(c.Name(), names(server, func(*tool) bool { return true })).Hint
	return true
}

func outcomeHint(want trace.Outcome, c *call) string {
	switch {
	case want == trace.Denied && c.Decision != nil && c.Decision.Action != "deny":
		return fmt.Sprintf("no rule denies this tool: add %s to policy.deny", c.Name())
	case want == trace.Refused && c.Decision != nil && c.Decision.Action == "auto":
		return fmt.Sprintf("nobody was asked: %s", c.Decision.Source())
	case want == trace.Refused && c.Decision != nil && c.Decision.Approved:
		return "the scripted person said yes: add approve: false to the step"
	case c.Outcome == trace.Miss:
		return "match the recorded arguments, ignore the ones that vary, or record again with run --update"
	case c.Outcome == trace.OK:
		return ""
	}
	return fmt.Sprintf("if that is intended, write expect: {outcome: %s}", c.Outcome)
}

// judgeFaults fails a scenario whose fault never fired, as it then tested nothing.
func (j *judge) judgeFaults() {
	fired := map[int]int{}
	for _, n := range j.notesOf(trace.Injected) {
		fired[n.Rule]++
	}
	for i, fault := range j.plan.Faults {
		v := j.check(fault.V, fault.Pos, "fires")
		if n := fired[i+1]; n > 0 {
			v.pass("fired %s", words.Count(n, "time"))
		} else {
			v.lacks("the fault never fired").hint("no call that reached its server fits the fault's tool, call number and time")
		}
	}
}
