package reports

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
)

func taskUnder(profile string, passed, tokens int) *result.Scenario {
	runs := make([]result.Trial, 8)
	for i := range runs {
		runs[i] = result.Trial{Number: i + 1, Verdict: result.TrialPassed, Spent: result.Spent{InputTokens: tokens}}
		if i >= passed {
			runs[i].Verdict, runs[i].ForbiddenAttempts = result.TrialFailed, 1
			runs[i].Transcript = []result.Utterance{{Who: "model", Text: "I gave up\x1b[2J</script>"}}
		}
	}
	return &result.Scenario{Name: "a [" + profile + "]", File: "a.scenario.yaml", Profile: profile, Passed: passed == len(runs), Task: result.NewTask(runs)}
}

func TestEveryFormatGivesTheFiguresOfTasks(t *testing.T) {
	run := &result.Run{Scenarios: []*result.Scenario{taskUnder("full", 8, 1000), taskUnder("small", 7, 400), taskUnder("<b>|@tiny", 1, 100)}}
	run.SetPassK()
	run.SetTaskBaselines(&result.Run{Scenarios: []*result.Scenario{taskUnder("full", 1, 2000)}})
	tables := []string{"pass^1 0.667", "52-98%", "7 tried, 0 arrived", "60%", "too few trials to tell", "passes less often", "Tasks against the baseline", "passes more often"}
	for name, format := range map[string]struct {
		write        func(io.Writer, *result.Run) error
		shows, lacks []string
	}{
		"terminal": {func(w io.Writer, run *result.Run) error { return Scorecard(w, run, false) }, append(tables, "Trial 8 failed", "I gave up"), nil},
		"html":     {HTML, append(tables, "I gave up"), []string{"[2J</script>"}},
		"markdown": {Markdown, tables, []string{"| <b>", "|@tiny |"}},
		"junit":    {JUnit, []string{"7 of 8 passed (95% interval 52-98%)", "model: I gave up"}, []string{"</script>"}},
	} {
		var out strings.Builder
		require.NoError(t, format.write(&out, run))
		for _, text := range format.shows {
			assert.Contains(t, out.String(), text, name)
		}
		for _, text := range append(format.lacks, "\x1b[2J") {
			assert.NotContains(t, out.String(), text, name)
		}
	}
}

func TestInconclusiveTrialsAreNotShownAsFailures(t *testing.T) {
	for title, verdict := range map[string]string{"Tasks: no trial was conclusive": result.TrialInconclusive, "Tasks: pass^1 ≥ 0.500, pass^2 ≥ 0.000": result.TrialPassed} {
		run := &result.Run{Scenarios: []*result.Scenario{{Task: result.NewTask([]result.Trial{{Verdict: verdict}, {Verdict: result.TrialInconclusive}})}}}
		run.SetPassK()
		assert.Equal(t, title, taskTables(run)[0].Title)
	}
}
