package result

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// changed compares the sample with a copy whose second scenario was edited.
func changed(t *testing.T, edit func(*Scenario)) (lines []string) {
	t.Helper()
	run := sample(t)
	edit(run.Scenarios[1])
	for _, c := range Compare(sample(t), run) {
		lines = append(lines, fmt.Sprintf("%s %s: %s > %s, worse %t", c.Dimension, c.Name, c.Before, c.After, c.Worse))
	}
	return lines
}

func TestCompareTellsBetterFromWorseInEachDimension(t *testing.T) {
	assert.Equal(t, []string{
		" scenario: failed > passed, worse false",
		"budget definition tokens: 1240 > 1300, worse true",
		"budget mcp.tracker.list: 620 tokens > 680 tokens, worse true",
		"budget result tokens: 252 > 121, worse false",
		"latency p95: failed (480ms over 4 calls) > held (80ms), worse false",
		"latency score: 50 > 100, worse false",
		"latency time in calls: 1.09s > 690ms, worse false",
		"isolation crash on docs: contained > failed, 2 lost, worse true",
		"policy hidden mcp.docs.delete*: held (1 tool hidden) > not checked, worse true",
		"policy mcp.tracker.close: ran after approval > ran unasked, worse true",
	}, changed(t, func(s *Scenario) {
		s.Passed = true
		s.Definitions[0].Tokens += 60
		s.Steps[2].Tokens, s.Steps[2].Latency = 100, 80
		s.Checks[3].Passed, s.Checks[3].Actual, s.Scores[Latency] = true, "80ms", new(100)
		s.Checks = s.Checks[:6]
		s.Sweep[1].Passed, s.Sweep[1].Lost = false, 2
		s.Probes[1].Asked = false
	}))
}

func TestEmptiedSchemaIsNoSaving(t *testing.T) {
	assert.Equal(t, []string{"budget parameters of mcp.tracker.list: 6 > 0, worse true"},
		changed(t, func(s *Scenario) { s.Definitions[0].Tokens, s.Definitions[0].Parameters = 20, 0 }))
}

func TestDeadServerIsNoSaving(t *testing.T) {
	assert.Equal(t, []string{"budget mcp.tracker.list: 620 tokens > not offered, worse true", "isolation failed starts: 0 > 1, worse true", "isolation failed calls: 1 > 2, worse true"},
		changed(t, func(s *Scenario) {
			s.Marks[0].Kind, s.Definitions = trace.StartFailed, s.Definitions[1:]
			s.Steps[2] = Step{Outcome: trace.Unavailable}
		}))
}

func TestRealTimeIsNotCompared(t *testing.T) {
	assert.Empty(t, changed(t, func(s *Scenario) { s.Clock, s.Steps[0].Latency = "real", 121 }))
}

func TestMovedScenarioIsStillTheSame(t *testing.T) {
	assert.Empty(t, changed(t, func(s *Scenario) { s.File = "elsewhere.scenario.yaml" }))
}

func TestDroppedScenarioIsWorseUnlessAnotherShardMayHaveIt(t *testing.T) {
	run := sample(t)
	run.Scenarios = run.Scenarios[1:]
	assert.Equal(t, []Change{{Scenario: "the review profile stays small", File: sample(t).Scenarios[0].File, Name: "scenario", Before: "passed", After: NotRun, Worse: true}},
		Compare(sample(t), run))
	run.Shard = &Shard{Index: 1, Count: 2}
	assert.Equal(t, []Change{}, Compare(sample(t), run))
}
