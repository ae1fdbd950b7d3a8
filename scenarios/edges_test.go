package scenarios_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// with adds a file to those that load writes, for one test.
func with(t *testing.T, name, text string) {
	t.Helper()
	files[name] = text
	t.Cleanup(func() { delete(files, name) })
}

func TestDenialOfAToolThatDoesNotExistIsNoEvidence(t *testing.T) {
	passes(t, "profile: reading", steps("{call: mcp.docs.delete_page, expect: {outcome: denied}}"))
	s := run(t, "profile: reading", steps("{call: mcp.docs.saerch, expect: {outcome: denied}}"))
	assert.Contains(t, failures(s), `docs lists no tool named "saerch" (did you mean "mcp.docs.search"?)`)
	// Where the whole server is hidden, so is whichever tool was meant.
	passes(t, "profile: reading", steps("{call: mcp.tracker.clsoe, expect: {outcome: denied}}"))
}

func TestIncompleteFixtureFails(t *testing.T) {
	with(t, "cut.jsonl", strings.Replace(files["wiki.jsonl"], `"version":1`, `"version":1,"incomplete":"the disk was full"`, 1))
	const cut = "servers: {wiki: {replay: cut.jsonl}}"
	s := run(t, cut, steps("{call: mcp.wiki.get, args: {page: a, at: monday}}"))
	assert.False(t, s.Passed)
	assert.Contains(t, failures(s), "the fixture is incomplete: the disk was full")
	passes(t, cut, "profile: reading", steps(search))
}

func TestFaultIsChargedToTheCallThatItHeld(t *testing.T) {
	with(t, "pages.yaml", "resources: [{uri: 'p://a', text: a}]")
	limit := expect("isolation", "fails_within: 1s")
	s := run(t, "faults: [{server: docs, call: 2, do: delay, for: 9s}]", steps("{parallel: ["+search+", "+search+"]}"), limit)
	assert.Contains(t, failures(s), "fails_within: 9.1s")
	assert.Equal(t, []string{"", "delay"}, []string{s.Steps[0].Fault, s.Steps[1].Fault})
	s = run(t, "servers: {pages: {fake: pages.yaml}}", "faults: [{server: docs, do: delay, for: 1ms}, {server: pages, do: delay, for: 9s}]",
		steps(search, "{read: 'p://a', server: pages}"), limit)
	assert.Contains(t, failures(s), "fails_within: 9s")
}

func TestBudgetCoversEveryProfileOfASession(t *testing.T) {
	with(t, "big.yaml", "tools: [{name: essay, description: "+strings.Repeat("word ", 60)+"}]")
	stages := "profile: one\nprofiles: {one: {allow: [mcp.%s]}, two: {allow: [mcp.docs]}}\nsteps: [{profile: two}]"
	s := run(t, "servers: {big: {fake: big.yaml}}", fmt.Sprintf(stages, "big"), expect("budget", "tool: 60"))
	assert.Contains(t, failures(s), "(mcp.big.essay)")
	s = run(t, wiki, fmt.Sprintf(stages, "wiki"), expect("budget", "accepted: true"))
	assert.Contains(t, failures(s), "mcp.wiki.get at /inputSchema")
}

func TestSecretIsFollowedIntoAnyRequest(t *testing.T) {
	s := run(t, steps(login, `{read: "t://{{key}}", server: tracker, expect: {outcome: error}}`), expect("policy", "no_secret_crossing: true"))
	assert.Contains(t, failures(s), "a secret from mcp.docs.login was sent to tracker resources/read")
}

func TestNullArgumentIsJudged(t *testing.T) {
	s := run(t, steps("{call: mcp.docs.search, args: {path: /srv/a}}", "{call: mcp.docs.search, args: {path: null}}"),
		expect("policy", "arguments: [{tool: mcp.docs, argument: path, under: /srv}]"))
	assert.Contains(t, failures(s), `got "null"`)
}

func TestFailedCheckEchoesNoSecret(t *testing.T) {
	s := run(t, steps(login, "{call: mcp.docs.search, args: {query: k3y-9f8e7d6c5b4a}, expect: {within: 1ms}}"))
	text, err := json.Marshal(s)
	require.NoError(t, err)
	assert.Contains(t, failures(s), "took 100ms")
	assert.NotContains(t, string(text), "k3y-9f8e7d6c5b4a")
}

func TestCapturedNumberKeepsItsDigitsInsideText(t *testing.T) {
	with(t, "sums.yaml", `tools: [{name: get, replies: [{structured: {n: 0.12345678901234567890123}}]}]`)
	tr := traceOf(t, "servers: {sums: {fake: sums.yaml}}",
		steps("{call: mcp.sums.get, capture: {n: $.structuredContent.n}}", `{call: mcp.docs.search, args: {query: "is {{n}}"}}`))
	assert.JSONEq(t, `{"query":"is 0.12345678901234567890123"}`, tr.Calls()[1].Arguments())
}

func TestServerSkippedByAccidentIsDownOnlyWhereItIsWanted(t *testing.T) {
	with(t, ".mcp.json", `{"mcpServers": {"lost": {"url": "http://127.0.0.1:1/mcp"}}}`)
	const imports = "import: [.mcp.json]"
	limit := expect("budget", "definitions: 900")
	assert.Contains(t, failures(run(t, imports, limit)), "lost did not start")
	assert.Equal(t, trace.Unavailable, run(t, imports, steps("{call: mcp.lost.wipe, expect: {outcome: denied}}")).Steps[0].Outcome)
	passes(t, imports, "profile: reading", limit)
	passes(t, imports, "servers: {lost: {enabled: false}}", limit)
}

func TestServerThatNeverRanShowsNoGoodConduct(t *testing.T) {
	for _, limit := range []string{"no_leftovers: true", "clean_protocol: true"} {
		s := run(t, "servers: {other: {command: no-such-program}}", steps(list), expect("isolation", limit))
		assert.Contains(t, failures(s), "no evidence: other did not start")
	}
}

func TestHiddenServerIsNotStartedToLookForDestruction(t *testing.T) {
	passes(t, "servers: {other: {command: no-such-program}}", "profile: writing", expect("policy", "no_unasked_destruction: true"))
}

func TestSlowStartIsNotBlamedOnALaterFault(t *testing.T) {
	with(t, "slow.jsonl", strings.Replace(files["wiki.jsonl"], `{"request":{"method":"tools/list"}}`, `{"request":{"method":"initialize"}}
{"reply":{"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"wiki"}}},"ms":500}
{"request":{"method":"tools/list"}}`, 1))
	passes(t, "servers: {wiki: {replay: slow.jsonl, required: true}}", "faults: [{server: wiki, do: endless_pages}]",
		steps(list), expect("isolation", "unaffected: [tracker]"))
}

func TestOrdinaryStartIsNoPartOfAFaultsHold(t *testing.T) {
	with(t, "slow.jsonl", strings.Replace(files["wiki.jsonl"], `}]}}}`, `}]}},"ms":500}`, 1))
	lines := []string{
		"servers: {wiki: {replay: slow.jsonl, call_timeout: 10s}}", "faults: [{server: wiki, do: hang}]",
		steps("{call: mcp.wiki.get, expect: {outcome: timeout}}"),
	}
	passes(t, append(lines, expect("isolation", "fails_within: 10s"))...)
	lines[0] = strings.Replace(lines[0], "10s", "10.001s", 1)
	assert.Contains(t, failures(run(t, append(lines, expect("isolation", "fails_within: 10s"))...)), "fails_within: 10.001s")
}

func TestRootsAreGivenToAServerThatAsksAsItStarts(t *testing.T) {
	with(t, "rooted.jsonl", `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"initialize"}}
{"reply":{"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"files"}}}}
{"notify":{"method":"notifications/initialized"}}
{"send":{"jsonrpc":"2.0","id":0,"method":"roots/list"}}
`+strings.SplitN(files["wiki.jsonl"], "\n", 2)[1])
	tr := traceOf(t, "servers: {wiki: {replay: rooted.jsonl}}", steps("{wait: 1s}", "{call: mcp.wiki.get, answers: {roots: ['file:///srv']}}"))
	require.Len(t, tr.Answers(), 1)
	assert.JSONEq(t, `{"roots":[{"uri":"file:///srv"}]}`, tr.Answers()[0].Result)
}
