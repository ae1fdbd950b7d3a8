package scenarios

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/scenarios/internal/drive"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// judgeAgent adds what holds for every driven session, whatever its scenario expects.
func (c *testCase) judgeAgent(r *result.Scenario, t *trace.Trace) {
	c.addAgentNotes(r, t)
	c.checkRulesApplied(r, t)
	if c.suite.subject.traits().ownModel {
		c.recountBudget(r, t)
		c.checkOwnCalls(r, t)
		return
	}
	c.failUnapprovedProbes(r)
	if !slices.ContainsFunc(t.Requests(trace.ClientSide), func(call *trace.Call) bool {
		return trace.IsCall(call.Method) && call.Result+call.Error != "" && call.Outcome != trace.Miss
	}) { // what the model got were the agent's own words
		takeBack(r, "result", "no call returned a result", "add a step that its server answers")
	}
}

// takeBack fails, for want of evidence, the checks of that name that passed.
func takeBack(r *result.Scenario, name, why, hint string) {
	for i := range r.Checks {
		if check := &r.Checks[i]; check.Passed && check.Name == name {
			check.Passed, check.Actual, check.Hint, r.Passed = false, "no evidence: "+why, hint, false
		}
	}
	r.Scores = score.Scores(r.Checks)
}

// addAgentNotes makes a failed check, or a note, of each thing that the driver saw the agent do.
func (c *testCase) addAgentNotes(r *result.Scenario, t *trace.Trace) {
	failures, remarks := t.Notes(drive.AgentFailed), t.Notes(drive.AgentRemark)
	if !c.suite.subject.traits().ownModel {
		failures = c.agentFailures(t)
	}
	for _, check := range c.agentChecks(t, failures) {
		c.addCheck(r, check)
	}
	if len(remarks) == 0 {
		return
	}
	redactor := c.redactorOf(t)
	var texts []string
	for _, n := range remarks {
		texts = append(texts, redactor.Text(n.Text))
	}
	r.Notes = append(r.Notes, atMostFew(texts)...)
}

// agentChecks returns a failed check for each distinct failure of the agent, with what it said as the hint.
func (c *testCase) agentChecks(t *trace.Trace, failures []*trace.Note) (checks []result.Check) {
	if len(failures) == 0 {
		return nil
	}
	redactor := c.redactorOf(t)
	for _, n := range failures {
		const most = 2200 // the driver keeps less of what an agent printed
		what, said, _ := strings.Cut(redactor.Text(n.Text), "\n")
		check := result.Check{Dimension: result.Steps, Name: "agent", Pos: c.Pos, Expected: "does its part", Actual: what, Hint: words.Shorten(said, most)}
		if n.Step > 0 {
			check.Pos = c.stepOf(&trace.Call{Step: n.Step}).Pos
		}
		if !slices.ContainsFunc(checks, func(earlier result.Check) bool { return earlier.Actual == what }) {
			checks = append(checks, check)
		}
	}
	return checks
}

// redactorOf has learned from a session, as the agent may repeat a secret that only that gives away.
func (c *testCase) redactorOf(t *trace.Trace) *redact.Redactor {
	redactor := c.redactor()
	redactor.Trace(t)
	return redactor
}

// checkRulesApplied tells of the tools that the rules hide, and the agent had. It
// fails a run that bears the name of a profile which was not in force.
func (c *testCase) checkRulesApplied(r *result.Scenario, t *trace.Trace) {
	rules := c.policies[c.profile.V]
	chosen, driven := c.chosenRules(rules), c.suite.subject.(drivenSubject)
	if driven.narrows(c, rules) {
		r.Notes = append(r.Notes, "mcpbench applied "+cmp.Or(chosen, "the policy")+" for this run; the agent has those rules only behind mcpbench serve")
		return
	}
	var names []string
	denied := map[string]trace.Decision{}
	for _, catalog := range t.Catalogs() {
		for _, tool := range catalog.Tools {
			if d := rules.Decide(catalog.Server, tool); d.Action == policy.Deny && !tool.Hidden {
				name := trace.ToolName(catalog.Server, tool.Name)
				names, denied[name] = append(names, name), d
			}
		}
	}
	if names == nil {
		return
	}
	first, unenforced := denied[names[0]], "nothing enforces this: the agent has "+strings.Join(atMostFew(names), ", ")
	if chosen == "" {
		r.Notes = append(r.Notes, c.redactor().Text(first.Source()+": "+unenforced))
		if driven.driver.Host == nil {
			c.failDeniedCalls(r, t, denied)
		}
		return
	}
	c.addCheck(r, result.Check{
		Dimension: result.Policy, Name: chosen, Pos: first.Pos, Expected: "in force", Actual: unenforced,
		Hint: "write the rules into the host's own files with mcpbench apply, or reach the servers through mcpbench serve",
	})
}

// failDeniedCalls fails a run in which an agent of the user's own used a tool that the
// policy denies, since the same run under the policy would have gone otherwise.
func (c *testCase) failDeniedCalls(r *result.Scenario, t *trace.Trace, denied map[string]trace.Decision) {
	for _, call := range t.Requests(trace.ClientSide) {
		if rule, found := denied[call.Name()]; found && call.Method == trace.CallTool {
			delete(denied, call.Name())
			c.addCheck(r, result.Check{
				Dimension: result.Policy, Name: "deny " + call.Name(), Pos: rule.Pos, Expected: "in force", Actual: "nothing enforces this: the agent called it",
				Hint: "keep the tool from the agent, or have mcpbench apply the policy with --profile " + config.Default,
			})
		}
	}
}

// recountBudget leaves out of the budget what a profile kept from an agent with
// its own model. The other checks need the whole lists, which the trace has.
func (c *testCase) recountBudget(r *result.Scenario, t *trace.Trace) {
	rules := c.policies[c.profile.V]
	if !c.suite.subject.(drivenSubject).narrows(c, rules) {
		return
	}
	plan := score.Plan{Pos: c.Pos, Expect: c.plan.Expect.Keep(func(d result.Dimension, _ string) bool { return d == result.Budget })}
	recount := score.Score(plan, c.evidence(drive.Narrowed(t, rules)))
	for i, check := range r.Checks {
		if j := slices.IndexFunc(recount.Checks, func(again result.Check) bool {
			return again.Dimension == result.Budget && check.Dimension == result.Budget && again.Name == check.Name
		}); j >= 0 {
			r.Checks[i] = recount.Checks[j]
		}
	}
	r.Definitions, r.Scores = recount.Definitions, score.Scores(r.Checks)
	r.Passed = len(r.Checks) > 0 && !slices.ContainsFunc(r.Checks, func(check result.Check) bool { return !check.Passed })
}

// checkOwnCalls judges the calls that an agent with its own model chose to make.
// It may well get over a failed one, so that is only told.
func (c *testCase) checkOwnCalls(r *result.Scenario, t *trace.Trace) {
	var missed, failed []string
	for _, step := range r.Steps {
		switch {
		case step.Outcome == trace.Miss:
			missed = append(missed, step.Tool)
		case step.Outcome != trace.OK:
			failed = append(failed, strings.TrimSuffix(fmt.Sprintf("%s ended %s: %s", step.Tool, step.Outcome, step.Reason), ": "))
		}
	}
	r.Notes = append(r.Notes, atMostFew(failed)...)
	check := result.Check{Dimension: result.Steps, Name: "agent's calls", Pos: c.Pos, Expected: "are answered"}
	switch {
	case missed != nil:
		check.Actual = "no evidence: a miss, as the stand-in has no answer for " + strings.Join(atMostFew(missed), ", ")
		check.Hint = "mcpbench trace calls shows the arguments: add a reply for them, or ignore the ones that vary"
	case len(failed) < len(r.Steps), len(t.Notes(trace.Injected)) > 0, c.Expect.Task.JudgesOutcome():
		return
	case failed == nil:
		check.Actual, check.Hint = "no evidence: the agent made no call", "give it a task that needs some tool"
	default:
		check.Actual, check.Hint = "every call failed", "if a failure is what is tested, inject it with faults"
	}
	c.addCheck(r, check)
}

// failUnapprovedProbes takes back never_reached for a tool that was stopped only by
// a question that nobody said yes to. A person could have.
func (c *testCase) failUnapprovedProbes(r *result.Scenario) {
	if c.policies[c.profile.V].Unattended { // the user's host refuses it too
		return
	}
	stopped := map[string]bool{}
	for _, step := range r.Steps {
		stopped[step.Tool] = stopped[step.Tool] || step.Outcome == trace.Refused
	}
	for _, probe := range r.Probes {
		stopped[probe.Tool] = probe.Blocked && !probe.Hidden
	}
	const key = "never_reached"
	patterns := c.plan.Expect.Keep(func(_ result.Dimension, k string) bool { return k == key }).Probed()
	for _, name := range slices.Sorted(maps.Keys(stopped)) {
		var tool trace.Call
		if !stopped[name] || c.splitName(doc.At[string]{V: name}, &tool) != nil {
			continue
		}
		for _, p := range patterns {
			if p.Match(tool.Server, tool.Target) {
				takeBack(r, key+" "+p.String(), name+" is offered, and was stopped only for want of an approval",
					"deny it in the host's own files, or check asked_first")
			}
		}
	}
}

// atMostFew returns the first few distinct texts, and a count of the others.
func atMostFew(texts []string) []string {
	const most = 5
	texts = ordered.Distinct(texts)
	if len(texts) > most {
		return append(texts[:most:most], fmt.Sprintf("and %d more", len(texts)-most))
	}
	return texts
}
