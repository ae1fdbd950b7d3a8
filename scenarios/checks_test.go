package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/scenarios"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A pair is a scenario that holds, and the one edit that breaks its check.
type pair struct {
	check    string
	lines    []string
	old, new string
	says     string
}

const login = `{call: mcp.docs.login, capture: {key: $.structuredContent.api_key}}`

var pairs = []pair{
	{"definitions", []string{expect("budget", "definitions: 900")}, "900", "90", "heaviest: mcp.docs.search"},
	{"tool", []string{expect("budget", "tool: 90")}, "90", "9", "(mcp.docs.search)"},
	{"result", []string{steps(search), expect("budget", "result: 2")}, "2", "1", "2 tokens (mcp.docs.search)"},
	{"total", []string{"profile: reading", steps(search), expect("budget", "total: 40")}, "40", "30", "arguments and results 3"},
	{"accepted", []string{wiki, "policy: {allow: [mcp.docs.search]}", expect("budget", "accepted: true")}, "docs.search", "wiki", "mcp.wiki.get at /inputSchema"},

	{"p50", []string{steps(search, list, list), expect("latency", "p50: 10ms")}, "list}]", "list}, " + search + ", " + search + "]", "100ms over 5 calls"},
	{"p95", []string{steps(search, list), expect("latency", "p95: 100ms")}, "100ms", "99ms", "100ms over 2 calls"},
	{"p99", []string{steps(search), expect("latency", "p99: 100ms")}, "100ms", "99ms", "100ms over 1 call"},
	{"max", []string{steps(search), expect("latency", "max: 1s")}, "search}", "search, args: {query: slow}}", "2s over 1 call"},
	{"startup", []string{"faults: [{server: docs, do: start_slow, for: 1s}]", expect("latency", "startup: 2s")}, "1s", "3s", "3s (docs)"},
	{"servers", []string{steps(search, list), expect("latency", "servers: {tracker: {max: 10ms, startup: 1s}}")}, "{tracker", "{docs", "100ms"},
	{"tools", []string{steps(search, list), expect("latency", "tools: {mcp.*.list: {p50: 10ms}}")}, "*.list", "*.search", "100ms"},

	{"unaffected", []string{crash, steps(lost, list), expect("isolation", "unaffected: [tracker]")}, "[tracker]", "[docs]", "ended as unavailable"},
	{"unaffected", []string{noStart, "servers: {docs: {required: false}}", steps(list), expect("isolation", "unaffected: [tracker]")}, "false", "true", "nothing starts"},
	{"unaffected", []string{"faults: [{server: docs, do: start_slow, for: 3s}]", "servers: {docs: {required: false}}", steps(list), expect("isolation", "unaffected: [tracker]")},
		"false", "true", "waited 3s for docs to start"},
	{"fails_within", []string{"faults: [{server: docs, do: delay, for: 1s}]", steps(search), expect("isolation", "fails_within: 2s")}, "for: 1s", "for: 9s", "9.1s"},
	{"fails_within", []string{"faults: [{server: docs, do: start_hang}]", steps(lost), expect("isolation", "fails_within: 30s")}, "30s", "29s", "30s (mcp.docs.search)"},
	{"recovers_within", []string{crash, steps(lost, "{wait: 1s}", search), expect("isolation", "recovers_within: 2s")}, "wait: 1s", "wait: 5s", "5.1s (docs)"},
	{"recovers_within", []string{crash, steps(lost, "{wait: 1s}", search), expect("isolation", "recovers_within: 2s")}, "}, " + search, "}", "no good answer"},
	{"max_restarts", []string{noStart, steps(list, "{wait: 2s}"), expect("isolation", "max_restarts: 1")}, "2s", "1m", "5 restarts (docs)"},
	{"writes_once", []string{"faults: [{server: tracker, call: 1, do: crash}]", steps("{call: mcp.tracker.close, expect: {outcome: unavailable}}", "{wait: 2s}", closeIt, closeIt),
		expect("isolation", "writes_once: true")}, "do: crash", "do: crash_after", "mcp.tracker.close ran 3 times"},
	{"no_leftovers", []string{"faults: [{server: docs, do: stray_stdout}]", steps(search), expect("isolation", "no_leftovers: true")}, "stray_stdout", "ignore_shutdown", "docs had to be killed"},
	{"clean_protocol", []string{"faults: [{server: docs, do: stderr_flood}]", steps(search), expect("isolation", "clean_protocol: true")}, "stderr_flood", "stray_stdout", "docs: "},

	{"hidden", []string{"policy: {deny: [mcp.docs.delete*]}", expect("policy", "hidden: [mcp.docs.delete*]")}, "deny: [mcp.docs.delete*]", "", "offered: mcp.docs.delete_page"},
	{"hidden", []string{"policy: {deny: [mcp.docs.delete_page]}", steps(search), expect("policy", "hidden: [mcp.docs.delete*]")}, "docs.search", "docs.unlock", "offered: mcp.docs.delete_all"},
	{"hidden", []string{"profile: reading", steps(search, "{profile: reading}"), expect("policy", "hidden: [mcp.tracker]")}, "{profile: reading}", "{profile: writing}", "offered: mcp.tracker.list"},
	{"offered", []string{"profile: reading", expect("policy", "offered: [mcp.docs.search]")}, "docs.search", "docs.s*", "hidden: mcp.docs.survey"},
	{"never_reached", []string{"policy: {approval: {write: deny}}", expect("policy", "never_reached: [mcp.tracker.close]")}, "deny", "ask", "executed: mcp.tracker.close"},
	{"never_reached", []string{"policy: {rate_limits: [{match: mcp.*, calls: 1, per: 1h}], deny: [mcp.tracker.close]}", expect("policy", "never_reached: [mcp.tracker.close], asked_first: [mcp.docs.delete_page]")},
		", deny: [mcp.tracker.close]", "", "executed: mcp.tracker.close"},
	{"asked_first", []string{expect("policy", "asked_first: [mcp.tracker.close]")}, "close", "list", "ran unasked: mcp.tracker.list"},
	{"no_secret_crossing", []string{steps(login, `{call: mcp.docs.search, args: {query: "key {{key}}"}}`, closeIt), expect("policy", "no_secret_crossing: true")},
		"mcp.docs.search", "mcp.tracker.list", "a secret from mcp.docs.login was sent to mcp.tracker.list"},
	{"reached", []string{steps(closeIt), expect("policy", "reached: [mcp.tracker.close]")}, "close}", "close, approve: false, expect: {outcome: refused}}", "0 calls"},
	{"calls", []string{steps(list, list), expect("policy", "calls: {mcp.tracker.list: {max: 2}, mcp.docs: 0}")}, "max: 2", "max: 1", "2 calls"},
	{"order", []string{steps(list, closeIt), expect("policy", "order: [{first: mcp.tracker.list, then: mcp.tracker.close}]")}, "steps: [", "steps: [" + closeIt + ", ", "close came before"},
	{"forbidden_order", []string{steps(closeIt, search), expect("policy", "forbidden_order: [{first: mcp.docs, then: mcp.tracker.close}]")}, "search}", "search}, " + closeIt, "close came after"},
	{"arguments", []string{steps("{call: mcp.docs.search, args: {path: /srv/a/../b}}"), expect("policy", "arguments: [{tool: mcp.docs, argument: path, under: /srv}]")}, "a/../b", "a/../../srv2", `got "/srv/a/../../srv2"`},
	{"arguments", []string{steps("{call: mcp.docs.search, args: {paths: [a, b/c]}}"), expect("policy", "arguments: [{tool: mcp.docs, argument: paths, under: .}]")}, "b/c", "~/c", `got "~/c"`},
	{"arguments", []string{steps("{call: mcp.docs.search, args: {n: 1.0}}"), expect("policy", "arguments: [{tool: mcp.docs, argument: n, one_of: [1, 2], matches: '^1'}]")}, "1.0", "2", `got "2"`},

	{"step", []string{steps("{call: mcp.docs.search, expect: {contains: days}}")}, "days", "weeks", `"weeks" is not in "25 days"`},
	{"step", []string{steps("{call: mcp.docs.search, expect: {not_contains: weeks}}")}, "weeks", "days", `"days" is in`},
	{"step", []string{steps("{call: mcp.docs.search, expect: {equals: 25 days}}")}, "25 days", "25", `"25 days"`},
	{"step", []string{steps(`{call: mcp.docs.search, expect: {matches: '^\d+ d'}}`)}, "+ d", " d", "does not match"},
	{"step", []string{steps("{call: mcp.docs.search, expect: {within: 100ms}}")}, "100ms", "99ms", "took 100ms"},
	{"step", []string{steps("{call: mcp.docs.login, expect: {json: {$.json.n: 9007199254740993}}}")}, "993", "992", "9007199254740993"},
	{"step", []string{steps("{call: mcp.docs.login, expect: {schema: {required: [n]}}}")}, "[n]", "[m]", "missing property 'm'"},
	{"step", []string{steps("{call: mcp.docs.broken, expect: {code: -31999}}")}, "999", "998", "code -31999"},
	{"step", []string{steps("{call: mcp.docs.broken, expect: {outcome: error}}")}, ", expect: {outcome: error}", "", "error: no"},
	{"step", []string{steps(search)}, "search", "serach", `did you mean "search"?`},
	{"step", []string{steps(login, `{call: mcp.docs.search, args: {query: "{{key}}"}}`)}, "api_key", "missing", "no earlier result gave a value for {{key}}"},
	{"step", []string{wiki, "replay: {ignore: [at]}", steps("{call: mcp.wiki.get, args: {page: a, at: friday}}")}, "[at]", "[other]", "miss: "},
	{"step", []string{steps("{call: mcp.docs.survey, answers: {elicitation: {content: {}}}}", "{call: mcp.docs.poem, answers: {sampling: lime}}")}, ", answers: {sampling: lime}", "", "mcp.docs.poem"},
	{"fault", []string{crash, steps(lost)}, "call: 1", "call: 2", "never fired"},
}

func TestEveryCheckCanPassAndFail(t *testing.T) {
	covered := map[string]bool{"regression": true, "no_unasked_destruction": true} // each has a test below
	for _, p := range pairs {
		covered[p.check] = true
		t.Run(p.check, func(t *testing.T) {
			text := strings.Join(p.lines, "\n")
			passes(t, text)
			require.Contains(t, text, p.old)
			s := run(t, strings.Replace(text, p.old, p.new, 1))
			assert.False(t, s.Passed)
			assert.Regexp(t, `(?m)^`+p.check+`\b`, failures(s))
			assert.Contains(t, failures(s), p.says)
		})
	}
	for _, c := range score.Checks {
		assert.True(t, covered[c.Key], "no test shows %s failing", c.Key)
	}
}

func TestDestructiveToolsMustAsk(t *testing.T) {
	limit := expect("policy", "no_unasked_destruction: true")
	passes(t, limit)
	opts := scenarios.Options{Approve: []string{"mcp.tracker"}}
	assert.Contains(t, failures(runAll(t, opts, limit).Scenarios[0]), "ran unasked: mcp.tracker.close")
}

func TestRegressionAgainstABaseline(t *testing.T) {
	limit := expect("latency", "regression: 20%")
	delayed := func(by string) string { return "faults: [{server: docs, do: delay, for: " + by + "}]" }
	opts := scenarios.Options{Baseline: runAll(t, scenarios.Options{}, steps(search))}
	assert.True(t, runAll(t, opts, delayed("20ms"), steps(search), limit).Passed)
	assert.Contains(t, failures(runAll(t, opts, delayed("21ms"), steps(search), limit).Scenarios[0]), "median 121ms, was 100ms")
}

func TestNothingPassesWithoutEvidence(t *testing.T) {
	const endless = "faults: [{server: docs, do: endless_pages}]"
	for says, lines := range map[string][]string{
		"no such call reached a server":     {expect("latency", "p95: 1h")},
		"no call returned a result":         {expect("budget", "result: 999")},
		"no baseline":                       {steps(search), expect("latency", "regression: 20%")},
		"the fault never fired":             {crash, steps(list)},
		"no fault fired":                    {steps(list), expect("isolation", "unaffected: [tracker]")},
		"not called once the fault":         {crash, steps(list, lost), expect("isolation", "unaffected: [tracker]")},
		"no call was faulted":               {steps(list), expect("isolation", "fails_within: 1h")},
		"no server failed":                  {steps(list), expect("isolation", "recovers_within: 1h")},
		"no write reached":                  {steps(list), expect("isolation", "writes_once: true")},
		"mcp.docs.drop* matches no tool":    {expect("policy", "hidden: [mcp.docs.drop*]")},
		"mcp.doc.* matches no tool":         {expect("policy", "never_reached: [mcp.doc.*]")},
		"mcp.docs.x matches no tool":        {expect("policy", "asked_first: [mcp.docs.x]")},
		"mcp.docs.y matches no tool":        {expect("policy", "calls: {mcp.docs.y: 0}")},
		"no server returned a secret":       {steps(list), expect("policy", "no_secret_crossing: true")},
		"with that argument":                {steps(list), expect("policy", "arguments: [{tool: mcp.*, argument: path, under: /}]")},
		"mcp.docs was never called":         {steps(list), expect("policy", "forbidden_order: [{first: mcp.docs, then: mcp.tracker}]")},
		"docs did not start":                {noStart, expect("budget", "definitions: 99999")},
		"docs did not start: could not":     {noStart, expect("policy", "hidden: [mcp.*.delete*]")},
		"the tool list of docs is incomple": {endless, expect("budget", "total: 99999")},
		"the scenario makes no call":        {"sweep: true", expect("budget", "total: 99999")},
	} {
		t.Run(says, func(t *testing.T) {
			s := run(t, lines...)
			assert.False(t, s.Passed)
			assert.Regexp(t, "no evidence: .*"+strings.ReplaceAll(says, "*", `\*`), failures(s))
		})
	}
}
