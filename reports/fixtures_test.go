package reports

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func sampleRun(t *testing.T) *result.Run {
	t.Helper()
	run, err := result.Load("../internal/result/testdata/format1.json")
	require.NoError(t, err)
	return run
}

// runSaying returns a run with text in every field that a user or server fills.
func runSaying(text string) *result.Run {
	pos := diag.Pos{File: text, Line: 3}
	return &result.Run{
		Format: result.Format,
		Scenarios: []*result.Scenario{{
			Name: text, File: text, Clock: "simulated", Profile: text, Host: text, Notes: []string{text},
			Steps: []result.Step{{
				Tool: text, Server: text, Outcome: trace.ToolError, Reason: text, Fault: text, Arguments: text, Result: text,
				Decision: &trace.Decision{Action: "ask", Rule: text, Pos: pos},
			}},
			Checks:      []result.Check{{Dimension: result.Policy, Name: text, Expected: text, Actual: text, Pos: pos, Text: text, Hint: text}},
			Marks:       []result.Mark{{Kind: trace.Injected, Server: text, Text: text}},
			Definitions: []result.Cost{{Name: text, Tokens: 1}},
			Probes:      []result.Probe{{Tool: text}},
			Sweep:       []result.Cell{{Server: text, Fault: text, Fired: true, Reason: text}},
		}, {Name: text, File: text + "2", Error: text}},
		Changes: []result.Change{{Scenario: text, Name: text, Before: text, After: text}},
	}
}

// suiteOf returns a run of n scenarios, of which the first few fail.
func suiteOf(n, failing int) *result.Run {
	run := &result.Run{Format: result.Format, Passed: failing == 0}
	for i := range n {
		s := &result.Scenario{
			Name: fmt.Sprint("scenario ", i), File: fmt.Sprintf("s%04d.scenario.yaml", i), Passed: i >= failing, Clock: "simulated",
			Scores: result.Scores{result.Budget: new(100)},
		}
		s.Checks = []result.Check{{Dimension: result.Budget, Name: "total", Passed: s.Passed, Expected: "at most 9", Actual: "measured"}}
		run.Scenarios = append(run.Scenarios, s)
	}
	return run
}

func scorecardOf(w io.Writer, run *result.Run) error { return Scorecard(w, run, false) }

func annotationsOf(w io.Writer, run *result.Run) error { return Annotations(w, run, "") }

func written(t *testing.T, write func(io.Writer, *result.Run) error, run *result.Run) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, write(&b, run))
	return b.String()
}
