package scenarios_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestABareNameGoesToTheOnlyServerThatHasIt(t *testing.T) {
	s := passes(t, "sweep: true", steps("{call: search}", "{name: open tickets, call: list}"))
	assert.Equal(t, "step 1 mcp.docs.search", s.Checks[0].Name)
	assert.Equal(t, "step 2 open tickets (mcp.tracker.list)", s.Checks[1].Name)

	passes(t, "servers: {tracker: {enabled: false}}", steps("{call: search}", "{read: 'a://b', expect: {outcome: error}}"))
	assert.Contains(t, failures(run(t, steps("{call: saerch, expect: {outcome: error}}"))), `no server lists a tool named "saerch"; did you mean "search"?`)
	assert.Contains(t, failures(run(t, "servers: {more: {fake: docs.yaml}}", steps("{call: search}"))), "docs and more each have a tool named")
}

func TestTheStepsRunOnceForEachCase(t *testing.T) {
	s := runAll(t, scenarios.Options{}, `cases: [{q: 7, want: days}, {q: "it's {{n}} 漢", want: weeks}]`, steps(
		"{call: login, capture: {n: $.json.n}}",
		`{name: find, call: search, args: {query: "{{q}}", n: "{{n}}"}, expect: {contains: "25 {{want}}"}}`,
		`{call: poem, answers: {sampling: "{{want}}"}}`,
		"{profile: writing}",
	)).Scenarios[0]
	require.Len(t, s.Steps, 6)
	assert.Contains(t, s.Steps[1].Arguments, `"query":7,"n":9007199254740993`)
	assert.Contains(t, s.Steps[4].Arguments, `"query":"it's {{n}} 漢"`)
	assert.Equal(t, `step 5 find (mcp.docs.search) [case 2: {"q":"it's {{n}} 漢","want":"weeks"}]: "25 weeks" is not in "25 days" ()`, failures(s))
}

func TestMistakesInCasesAndNames(t *testing.T) {
	const uses = `{call: search, args: {query: "{{q}}"}}`
	for says, lines := range map[string][]string{
		"cases is empty":                   {"cases: []", steps(search)},
		"must be a mapping":                {"cases: [a]", steps(search)},
		"{{q}} is not in case 2":           {"cases: [{q: a}, {r: b}]", steps(uses)},
		"{{q}} is also a value of case 1":  {"cases: [{q: a}]", steps("{call: login, capture: {q: $.text}}")},
		`an earlier step is also named "a`: {steps("{name: a, call: search}", "{name: a, call: list}")},
		"unlisted goes only with call":     {steps("{prompt: mcp.docs.a, unlisted: true}")},
		"write mcp.docs.search":            {steps("{call: docs.search}")},
	} {
		require.ErrorContains(t, refusal(t, scenarios.Options{}, lines...), says)
	}
}

func TestAnUnlistedToolIsCalledOnlyOnPurposeAndNeverPastADeny(t *testing.T) {
	arrivals := func(lines ...string) (names []string) {
		for _, call := range traceOf(t, lines...).Requests(trace.ServerSide) {
			if call.Method == trace.CallTool {
				names = append(names, call.Target)
			}
		}
		return names
	}
	assert.Equal(t, []string{"nope"}, arrivals(steps("{call: mcp.docs.delete_all}", "{call: mcp.docs.nope, unlisted: true}")))
	passes(t, steps("{call: mcp.docs.nope, unlisted: true, expect: {outcome: error}}"))
	assert.Empty(t, arrivals("policy: {deny: [mcp.docs.delete_all, mcp.docs.delete_page]}", steps(
		"{call: mcp.docs.delete_all, unlisted: true}", "{call: 'mcp.docs.Delete-All ', unlisted: true}", "{call: mcp.docs.deletePage, unlisted: true}")))
}
