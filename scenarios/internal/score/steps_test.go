package score

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func oneStep(t *testing.T, want string) Plan {
	t.Helper()
	return Plan{Steps: []Step{{Name: "mcp.docs.search", Want: fromYAML[Want](t, want)}}}
}

func TestEachAssertionOfAStepHoldsAndBreaks(t *testing.T) {
	const result = `{"content":[{"type":"text","text":"25 days"}],"structuredContent":{"n":9007199254740993}}`
	s := started().call(toolCall{tool: "docs.search", result: result, took: 100 * ms})
	for _, c := range []struct{ holds, breaks, says string }{
		{"outcome: ok", "outcome: tool_error", "ok"},
		{"contains: days", "contains: weeks", `"weeks" is not in "25 days"`},
		{"not_contains: weeks", "not_contains: '9007'", `"9007" is in`},
		{"equals: 25 days", "equals: '25'", `"25 days"`},
		{`matches: '^\d+ d'`, `matches: '^\d d'`, "does not match"},
		{"within: 100ms", "within: 99ms", "took 100ms"},
		{"json: {structuredContent.n: 9007199254740993}", "json: {structuredContent.n: 9007199254740992}", "9007199254740993"},
		{"json: {text: 25 days}", "json: {$.absent: 1}", "selects nothing"},
		{"schema: {required: [n]}", "schema: {required: [m]}", "missing property 'm'"},
	} {
		assert.True(t, verdictOn(t, oneStep(t, c.holds), s.evidence(t)).Passed, c.holds)
		broken := verdictOn(t, oneStep(t, c.breaks), s.evidence(t))
		assert.False(t, broken.Passed, c.breaks)
		assert.Contains(t, broken.Actual, c.says)
	}
}

func TestAStepThatWasNotRunHasNoEvidence(t *testing.T) {
	plan := oneStep(t, "{}")
	assert.Equal(t, "no evidence: the step was not run: the session ended first", verdictOn(t, plan, started().evidence(t)).Actual)
	skipped := started().note(trace.Note{Kind: trace.Skipped, Step: 1, Text: "not today"})
	assert.Equal(t, "no evidence: the step was not run: not today", verdictOn(t, plan, skipped.evidence(t)).Actual)
}

func TestADenialCountsOnlyForAToolThatExists(t *testing.T) {
	denial := func(tool string) Evidence {
		return started().call(toolCall{tool: tool, outcome: trace.Denied}).evidence(t)
	}
	plan := oneStep(t, "outcome: denied")
	assert.True(t, verdictOn(t, plan, denial("docs.search")).Passed)
	assert.Equal(t, `no evidence: docs lists no tool named "saerch"`, verdictOn(t, plan, denial("docs.saerch")).Actual)
}

func TestAStepMustHoldInEveryRound(t *testing.T) {
	plan := oneStep(t, "within: 1s")
	plan.Rounds = 3
	check := verdictOn(t, plan, started().took("docs.search", ms, 2000*ms, ms).evidence(t))
	assert.False(t, check.Passed)
	assert.Equal(t, "took 2s (held in 2 of 3 rounds)", check.Actual)
}

func TestAFaultMustFire(t *testing.T) {
	plan := Plan{Faults: []doc.At[string]{{V: "hang on docs"}}}
	assert.Equal(t, "fired 1 time", verdictOn(t, plan, started().hang("docs.search", ms).evidence(t)).Actual)
	assert.Equal(t, "no evidence: the fault never fired", verdictOn(t, plan, started().ok("docs.search").evidence(t)).Actual)
}
