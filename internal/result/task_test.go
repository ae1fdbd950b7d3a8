package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func taskScenario(name string, passed, trials int) *Scenario {
	runs := make([]Trial, trials)
	for i := range runs {
		runs[i] = Trial{Number: i + 1, Verdict: map[bool]string{true: TrialPassed, false: TrialFailed}[i < passed], Reason: `answer: "private"`}
		runs[i].Transcript = []Utterance{{"model", "private"}}
	}
	return &Scenario{Name: name, File: name, Passed: true, Task: NewTask(runs)}
}

// The figures are from Newcombe's two papers of 1998, in Statistics in Medicine 17.
func TestIntervalsAgreeWithPublishedOnes(t *testing.T) {
	for counts, want := range map[[2]int][2]float64{{81, 263}: {0.2553, 0.3662}, {0, 20}: {0, 0.1611}, {1, 29}: {0.0061, 0.1718}} {
		got := Wilson(counts[0], counts[1])
		assert.InDeltaSlice(t, want[:], got[:], 0.0001)
	}
	assert.InDelta(t, 0.0524, leastGain(56, 70, 48, 80), 0.0001)
	assert.InDelta(t, -0.3339, leastGain(48, 80, 56, 70), 0.0001)
}

func TestAFindingNeedsTheTrialsToBearItOut(t *testing.T) {
	for _, test := range []struct {
		tally, base Tally
		want        Finding
	}{
		{Tally{Trials: 8, Passed: 8}, Tally{Trials: 8, Passed: 8}, TooFew},
		{Tally{Trials: 8, Passed: 6}, Tally{Trials: 8, Passed: 8}, TooFew},
		{Tally{Trials: 8, Passed: 1}, Tally{Trials: 8, Passed: 8}, PassesLess},
		{Tally{Trials: 8, Passed: 8}, Tally{Trials: 8, Passed: 1}, PassesMore},
		{Tally{Trials: 8, Passed: 1, Inconclusive: 7}, Tally{Trials: 8, Passed: 8}, TooFew},
		{Tally{Trials: 8, Passed: 8}, Tally{Trials: 8, Inconclusive: 8}, TooFew},
		{Tally{Trials: 34, Passed: 34}, Tally{Trials: 34, Passed: 34}, TooFew},
		{Tally{Trials: 35, Passed: 35}, Tally{Trials: 35, Passed: 35}, StillPasses},
		{Tally{Trials: 90}, Tally{Trials: 90}, NeitherPasses},
		{Tally{Trials: 900, Passed: 9}, Tally{Trials: 900, Passed: 9}, PassesAlike},
	} {
		assert.Equal(t, test.want, test.tally.Against(test.base), "%#v", test)
	}
}

func TestShardsMergeToThePassKOfTheWholeRun(t *testing.T) {
	var paths []string
	for i, scenarios := range [][]*Scenario{{taskScenario("a", 4, 4), taskScenario("b", 2, 4)}, {taskScenario("c", 0, 3), {Name: "steps", File: "d", Passed: true}}} {
		run := &Run{Format: Format, Passed: true, Shard: &Shard{Index: i + 1, Count: 2}, Scenarios: scenarios}
		run.SetPassK()
		data, err := json.Marshal(run)
		require.NoError(t, err)
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		require.NoError(t, os.WriteFile(paths[i], data, 0o600))
	}
	merged, err := Merge(paths...)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{1.5 / 3, (1 + 1.0/6) / 3, 1.0 / 3}, merged.PassK, 1e-9)

	merged.DropPayloads()
	assert.NotContains(t, fmt.Sprint(merged.Scenarios[0].Task.Runs), "private")
	merged.Scenarios[0].Task.Passed = 5
	require.ErrorContains(t, merged.validate(), "do not add up")
}

func TestABaselineTellsOnlyOfAPassRateThatHasSurelyChanged(t *testing.T) {
	of := func(passed int) *Run { return &Run{Scenarios: []*Scenario{taskScenario("a", passed, 8)}} }
	assert.Empty(t, Compare(of(8), of(6)))
	changes := Compare(of(8), of(1))
	require.Len(t, changes, 1)
	assert.Equal(t, []any{"8 of 8", "1 of 8", true}, []any{changes[0].Before, changes[0].After, changes[0].Worse})
}
