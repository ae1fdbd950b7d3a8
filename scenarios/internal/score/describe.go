package score

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// describe adds to a result what the reports show beside the checks.
func (j *judge) describe(out *result.Scenario) {
	clean := j.Redactor.Text
	if j.Detail || j.cost != nil {
		out.Definitions = j.costs().definitions
	}
	out.Steps = make([]result.Step, len(j.calls))
	for i, c := range j.calls {
		step := result.Step{
			Tool: clean(c.Name()), Outcome: c.Outcome, Latency: result.ToMillis(c.Latency()), Start: result.ToMillis(c.Start),
			Server: c.Server, Reason: clean(c.Reason), Fault: c.fault, Decision: c.Decision, Sampled: j.sampled(c),
		}
		if n := len(j.plan.Steps); n > 0 && c.Step > 0 {
			step.Number, step.Failure = (c.Step-1)%n+1, clean(c.failure)
			if j.plan.Rounds > 1 {
				step.Round = (c.Step-1)/n + 1
			}
		}
		if j.cost != nil {
			step.Tokens = j.cost.results[i]
		}
		if j.Detail {
			step.Arguments = string(j.Redactor.JSON([]byte(c.Arguments())))
			step.Result = string(j.Redactor.JSON([]byte(cmp.Or(c.Result, c.Error))))
		}
		out.Steps[i] = step
	}
	for _, n := range j.notesOf(trace.Starting, trace.Ready, trace.StartFailed, trace.Down, trace.Aborted, trace.Injected) {
		out.Marks = append(out.Marks, result.Mark{At: result.ToMillis(n.At), Kind: n.Kind, Server: n.Server, Text: clean(n.Text)})
	}
	if j.plan.Rounds > 1 {
		out.Repeats = result.MeasureRepeats(out.Steps)
	}
	if j.Detail {
		out.ToolUses = j.toolUses()
	}
	out.Probes = j.probeResults()
	for _, text := range j.remarks() {
		out.Notes = append(out.Notes, clean(text))
	}
}

// remarks are the things that a reader should know, whatever the checks say.
func (j *judge) remarks() []string {
	remarks := slices.DeleteFunc(j.brokenStarts(), func(text string) bool {
		return slices.ContainsFunc(j.folded, func(server string) bool { return text == j.startFailure(server) })
	})
	for _, d := range j.deaths {
		if d.conn != 0 && d.step == 0 && !d.expected && !slices.Contains(remarks, d.text) {
			remarks = append(remarks, d.text)
		}
	}
	for _, b := range j.conduct().breaches {
		ofStep := len(j.plan.Steps) > 0 && slices.ContainsFunc(j.calls, func(c *call) bool { return c.Conn == b.Conn && c.RequestID == b.RequestID })
		if b.Fault == "" && (b.Kind == audit.StrayOutput || b.Kind == audit.Malformed && !ofStep) {
			j.learnSecrets()
			remarks = append(remarks, b.Server+": "+b.Message)
		}
	}
	for _, server := range j.servers() {
		if last := j.stderrTail(server); last != "" && !slices.Contains(j.folded, server) {
			remarks = append(remarks, fmt.Sprintf("the stderr of %s ended with:%s", server, last))
		}
	}
	for _, c := range j.latest() {
		if c.Incomplete != "" {
			remarks = append(remarks, fmt.Sprintf("the tool list of %s is incomplete: %s", c.Server, c.Incomplete))
		}
	}
	if j.cost != nil {
		remarks = append(remarks, j.cost.remarks...)
	}
	return remarks
}
