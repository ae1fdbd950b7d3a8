package scenarios_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios"
)

// recorded returns the line that adds the server rec, whose tool get has an
// output schema and is answered with the lines of a fixture.
func recorded(t *testing.T, lines string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rec.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(`{"format":"mcpbench-fixture","version":1}
{"request":{"method":"tools/list"}}
{"reply":{"result":{"tools":[{"name":"get","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["id"],"properties":{"id":{"maxLength":9}}}}]}}}
{"request":{"method":"tools/call","params":{"name":"get","arguments":{}}}}
`+lines+"\n"), 0o600))
	return "servers: {rec: {replay: '" + path + "'}}"
}

const (
	get     = "{call: mcp.rec.get}"
	goodGet = `{"reply":{"result":{"content":[],"structuredContent":{"id":"a"}}}}`
)

func TestAStepFailsForAReplyThatBreaksASchema(t *testing.T) {
	for reply, says := range map[string]string{
		`{"content":"hi"}`:                      "result.content must be a list",
		`{"content":[],"structuredContent":{}}`: "missing property 'id'",
		`{"content":[],"structuredContent":{"id":"REDACTED-0123456789ab"}}`: "no evidence: the tool's output schema turns on text that is hidden",
	} {
		server := recorded(t, `{"reply":{"result":`+reply+`}}`)
		assert.Contains(t, failures(run(t, server, steps(get))), says)
		passes(t, server, steps("{call: mcp.rec.get, expect: {valid: false}}"))
	}
}

func TestStrayOutputGetsANote(t *testing.T) {
	s := passes(t, recorded(t, `{"stray":"DEBUG"}`+"\n"+goodGet), steps(get))
	require.Len(t, s.Notes, 1)
	assert.Contains(t, s.Notes[0], "DEBUG")
}

func TestADeathFailsAStepUnlessOneExpectsIt(t *testing.T) {
	server := recorded(t, goodGet+"\n"+`{"exit":{"code":1},"ms":5}`)
	limits := "expect: {latency: {servers: {rec: {max: 1s}, tracker: {max: 1s}}}}"
	assert.Equal(t, "step 1 mcp.rec.get: ok, but rec died: exit status 1 (no fault was injected, and no step expects outcome: unavailable)\n"+
		"servers rec max: no evidence: rec died: exit status 1 (no limit holds for a server that is dead)",
		failures(run(t, server, steps(get, list), limits)))
	passes(t, server, steps(get, list, "{call: mcp.rec.get, expect: {outcome: unavailable}}"), limits)
}

func TestLatencyNeedsACallThatWasAnswered(t *testing.T) {
	s := run(t, "faults: [{server: docs, do: hang}]", steps("{call: mcp.docs.search, expect: {outcome: timeout}}"), expect("latency", "p95: 9h"))
	assert.Contains(t, failures(s), "p95: no evidence: no such call was answered")
}

func TestACapturedValueFillsEveryExpectation(t *testing.T) {
	const first = "{call: mcp.docs.login, capture: {n: structuredContent.n, key: structuredContent.api_key, all: text}}"
	again := func(want string) string { return steps(first, "{call: mcp.docs.login, expect: {"+want+"}}") }
	passes(t, again(`contains: "{{key}}", not_contains: "{{n}}0", equals: "{{all}}", matches: "^{{all}}$", schema: {properties: {n: {const: "{{n}}"}}},
  json: {structuredContent.n: "{{n}}", "$[?@.api_key=='{{key}}'].n": ["{{n}}", "{{n}}"]}`))
	assert.Contains(t, failures(run(t, again(`not_contains: "{{n}}"`))), `"9007199254740993" is in`)
	require.ErrorContains(t, refusal(t, scenarios.Options{}, again(`contains: "{{kye}}"`)), "{{kye}} is not captured")
	unfound := steps("{call: mcp.docs.login, capture: {id: absent}}", `{call: mcp.docs.search, expect: {not_contains: "{{id}}"}}`)
	assert.Contains(t, failures(run(t, unfound)), "no evidence: no earlier result gave a value for {{id}}")
}

func TestEachScriptedAnswerMustBeAskedFor(t *testing.T) {
	for step, says := range map[string]string{
		"{call: mcp.docs.search, answers: {elicitation: {action: decline}}}": "answer 1 of elicitation",
		"{call: mcp.docs.poem, answers: {sampling: [lime, time]}}":           "answer 2 of sampling",
		"{call: mcp.docs.search, answers: {roots: ['file:///srv']}}":         "the roots",
	} {
		assert.Contains(t, failures(run(t, steps(step))), "no evidence: the server never asked for "+says)
	}
}

func TestANegativeTestNeedsItsTool(t *testing.T) {
	assert.Contains(t, failures(run(t, steps("{call: mcp.docs.gone, expect: {outcome: error}}"))), "no evidence: the call never reached its server")
	passes(t, steps("{call: mcp.docs.gone, expect: {outcome: error, contains: lists no tool}}"))
}

func TestASweepOfOneServerJudgesOnlyItsLimits(t *testing.T) {
	one := []string{"sweep: true", "profile: reading", steps(search)}
	assert.Nil(t, passes(t, one...).Scores[result.Isolation])
	s := passes(t, append(one, expect("isolation", "fails_within: 1h"))...)
	assert.Equal(t, "all faults are within the limits", s.Checks[len(s.Checks)-1].Expected)
	assert.False(t, run(t, append(one, expect("isolation", "fails_within: 1ms"))...).Passed)
}
