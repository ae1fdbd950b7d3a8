package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
)

func TestScorecardOfALargeSuiteShowsOnlyWhatFailed(t *testing.T) {
	out := written(t, scorecardOf, suiteOf(1000, 1))
	assert.Less(t, strings.Count(out, "\n"), 30)
	assert.Contains(t, out, "FAIL scenario 0\n")
	assert.NotContains(t, out, "scenario 1")
	assert.Regexp(t, `budget +99 .* 999 of 1,000 checks held`, out)
	assert.Contains(t, out, "FAIL 1,000 scenarios: 999 passed, 1 failed\n")

	assert.Contains(t, written(t, scorecardOf, suiteOf(20, 0)), "PASS  scenario 19")
	assert.Contains(t, written(t, scorecardOf, suiteOf(1000, 500)), "and 488 more failed scenarios")
	verbose := written(t, func(w io.Writer, run *result.Run) error { return Scorecard(w, run, true) }, suiteOf(200, 0))
	assert.Equal(t, 200, strings.Count(verbose, "at most 9"))
}

func TestAPassingRunIsAFewLines(t *testing.T) {
	run := suiteOf(1, 0)
	s := run.Scenarios[0]
	for i := range 30 {
		s.Checks = append(s.Checks, result.Check{Dimension: result.Policy, Name: fmt.Sprint("hidden tool", i), Passed: true})
		s.Probes = append(s.Probes, result.Probe{Tool: fmt.Sprint("tool", i)})
		s.Sweep = append(s.Sweep, result.Cell{Server: "docs", Fault: fmt.Sprint("fault", i), Fired: true, Passed: true})
	}
	out := written(t, scorecardOf, run)
	assert.Less(t, strings.Count(out, "\n"), 14, out)
	assert.Regexp(t, "hidden .* 30 checks held", out)

	s.Checks[len(s.Checks)-1].Passed = false
	assert.Regexp(t, "29 checks held\n.*✗ +hidden tool29", written(t, scorecardOf, run), "a failure is never folded")

	run = suiteOf(300, 0)
	for _, s := range run.Scenarios {
		s.Notes = []string{"docs is slow"}
	}
	out = written(t, scorecardOf, run)
	assert.Less(t, strings.Count(out, "\n"), 6, out)
	assert.Contains(t, out, "docs is slow (300 scenarios)")
}

func TestJUnitClassIsThePathWithoutItsExtension(t *testing.T) {
	for file, class := range map[string]string{
		"suite/v1.2/crash.scenario.yaml": "suite.v1_2.crash", "../a.yml": "a", "/top/b.c.scenario.json": "top.b_c",
	} {
		assert.Equal(t, class, junitClass(file))
	}
}

func TestAnnotationsGiveEachScenarioOneBeforeGitHubsLimit(t *testing.T) {
	run := suiteOf(4, 4)
	for _, s := range run.Scenarios {
		s.Checks = slices.Repeat(failedChecks(s)[:1], 20)
	}
	out := written(t, annotationsOf, run)
	assert.Equal(t, 10, strings.Count(out, "::error "))
	assert.Contains(t, out, "scenario 3")
	assert.Contains(t, out, "::warning title=mcpbench::The log has 70 more failures.")
}

func TestSweepMatrixBreaksIntoBlocksThatFit(t *testing.T) {
	s := &result.Scenario{}
	for _, server := range []string{"a", "b", "c", "d", "e"} {
		s.Sweep = append(s.Sweep, result.Cell{Server: server, Fault: "crash", Fired: true, Passed: true, Surfaced: new(result.Millis(20))})
	}
	var b strings.Builder
	screen := term.New(&b)
	screen.Width = 50
	scorecard{screen, mostInList, true}.sweep(s)
	require.NoError(t, screen.Flush())
	out := b.String()
	assert.Equal(t, 5, strings.Count(out, "✓ 0 / 20ms / never"))
	assert.Equal(t, 3, strings.Count(out, "FAULT"))
	for line := range strings.Lines(out) {
		assert.LessOrEqual(t, ansi.StringWidth(line), 50, line)
	}
}

func TestJUnitKeepsFailuresApartFromErrors(t *testing.T) {
	var report struct {
		junitCounts
		Cases []junitCase `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(written(t, JUnit, sampleRun(t))), &report))
	assert.Equal(t, junitCounts{Name: "mcpbench", Tests: 3, Failures: 1, Errors: 1, Time: "3.410"}, report.junitCounts)
	passed, failed, errored := report.Cases[0], report.Cases[1], report.Cases[2]
	assert.Equal(t, []*junitProblem{nil, nil, nil, nil}, []*junitProblem{passed.Failure, passed.Error, failed.Error, errored.Failure})
	assert.Equal(t, "latency: p95: expected at most 200ms, got 480ms over 4 calls", failed.Failure.Message)
	assert.Contains(t, failed.Failure.Text, "suite/crash.scenario.yaml:18: latency: p95\n  18 | latency: {p95: 200ms, startup: 2s}")
	assert.Equal(t, "wiki: cannot start: no such file", errored.Error.Message)
}

func TestMarkdownFitsAPullRequestComment(t *testing.T) {
	run := &result.Run{}
	for range 500 {
		one := runSaying(strings.Repeat("\x1b|`", 400))
		run.Scenarios, run.Changes = append(run.Scenarios, one.Scenarios...), append(run.Changes, one.Changes...)
	}
	out := written(t, Markdown, run)
	assert.Less(t, len(out), 65536)
	assert.Equal(t, 4, strings.Count(out, " more.\n"))
}

func TestAnnotationsNameFilesFromTheTopOfTheRepository(t *testing.T) {
	top, err := filepath.Abs("..")
	require.NoError(t, err)
	var b strings.Builder
	require.NoError(t, Annotations(&b, sampleRun(t), top))
	assert.Contains(t, b.String(), "::error file=reports/suite/crash.scenario.yaml,line=18,")
	assert.Empty(t, written(t, annotationsOf, suiteOf(3, 0)))
}

func TestHTMLCutsOnlyHugePayloads(t *testing.T) {
	run := suiteOf(1, 0)
	huge, large := strings.Repeat("h", 2<<20), strings.Repeat("l", 500<<10)
	run.Scenarios[0].Steps = []result.Step{{Result: huge}, {Result: large}}
	out := written(t, HTML, run)
	assert.True(t, strings.Contains(out, large+`"`) && strings.Contains(out, "[cut from 2,097,152 bytes"))
	assert.Len(t, run.Scenarios[0].Steps[0].Result, len(huge), "the run itself is left whole")
}

func BenchmarkFormats(b *testing.B) {
	run := suiteOf(1000, 10)
	for _, format := range append(Formats(), Format{Name: "scorecard", Write: scorecardOf}) {
		b.Run(format.Name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, format.Write(io.Discard, run))
			}
		})
	}
}
