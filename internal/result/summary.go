package result

import (
	"regexp"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

const notCaptured = "(not captured)"

var (
	// quotation finds where a text starts to quote: a mark, a new line, or what a server said.
	quotation = regexp.MustCompile("[\"`\n]|(?:^|\\W)'|(?:error|miss): ")
	// explanation also finds the colon after which a text gives a cause.
	explanation = regexp.MustCompile(quotation.String() + "|: ")
	// caseValues finds the values of a case, at the end of a step's name.
	caseValues = regexp.MustCompile(`(?s)( \[case \d+): .*`)
	// measured is what a failed step may say, as it holds nothing of the call's own.
	measured = regexp.MustCompile(`^(?:(?:ok|tool_error|error|timeout|unavailable|denied|refused|limited|miss|no evidence)\b|took \S+$)`)
)

// DropPayloads leaves in a run what a summary capture keeps: names, outcomes,
// times and counts. Each text ends where it would quote an argument, a result,
// a server's message or the scenario's own line. A nil run is left alone.
func (r *Run) DropPayloads() {
	if r == nil {
		return
	}
	for _, s := range r.Scenarios {
		s.Error = cutAt(quotation, s.Error)
		s.Task.dropPayloads()
		for i := range s.Steps {
			s.Steps[i].dropPayloads()
		}
		for i := range s.Checks {
			s.Checks[i].dropPayloads()
		}
		for i := range s.Marks {
			s.Marks[i].Text = cutAt(explanation, s.Marks[i].Text)
		}
		for i := range s.Sweep {
			s.Sweep[i].Reason = cutAt(explanation, s.Sweep[i].Reason)
		}
		for i := range s.Notes {
			s.Notes[i] = cutAt(explanation, s.Notes[i])
		}
	}
}

func (s *Step) dropPayloads() {
	s.Arguments, s.Result, s.Failure = "", "", keepMeasured(s.Failure)
	switch s.Outcome {
	case trace.ToolError, trace.Error, trace.Miss:
		s.Reason = notCaptured
	default:
		s.Reason = cutAt(explanation, s.Reason)
	}
}

func (c *Check) dropPayloads() {
	c.Text, c.Hint = "", cutAt(quotation, c.Hint)
	switch {
	case strings.HasPrefix(c.Name, "step "), strings.HasPrefix(c.Name, "task "):
		c.Name = caseValues.ReplaceAllString(c.Name, "$1]")
		c.Expected = keepMeasured(c.Expected)
		if !c.Passed {
			c.Actual = keepMeasured(c.Actual)
		}
	case c.Passed:
		c.Actual = cutAt(quotation, c.Actual)
	default:
		cause, lacking := strings.CutPrefix(c.Actual, "no evidence: ")
		c.Actual = cutAt(explanation, cause)
		if lacking {
			c.Actual = "no evidence: " + c.Actual
		}
	}
}

func keepMeasured(text string) string {
	kept := measured.FindString(text)
	if kept == text {
		return text
	}
	return strings.TrimSpace(kept + " " + notCaptured)
}

func cutAt(mark *regexp.Regexp, text string) string {
	at := mark.FindStringIndex(text)
	if at == nil {
		return text
	}
	kept := strings.TrimRight(text[:at[1]], "\"`' \n")
	return strings.TrimSpace(kept + " " + notCaptured)
}
