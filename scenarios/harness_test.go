package scenarios_test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

func outcome(tool string, o trace.Outcome) string {
	return "{call: mcp." + tool + ", expect: {outcome: " + string(o) + "}}"
}

func TestASimulatedRunIsTheSameEveryTime(t *testing.T) {
	write(t,
		"servers: {docs: {call_timeout: 30s}}",
		"faults: [{server: docs, call: 2, do: hang}, {server: tracker, do: delay, for: 5ms, jitter: 50ms}]",
		steps(search, "{parallel: ["+outcome("docs.search", trace.Timeout)+", "+list+", "+closeIt+"]}", search),
		"expect: {budget: {total: 900}, latency: {max: 30s}, isolation: {fails_within: 30s}, policy: {asked_first: [mcp.tracker.close]}}")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	seen := map[string]bool{}
	for i := range 100 {
		runtime.GOMAXPROCS(1 + i%2*3)
		run, err := scenarios.Run(t.Context(), scenarios.Options{})
		require.NoError(t, err)
		require.True(t, run.Passed, failures(run.Scenarios[0]))
		require.Equal(t, 30*time.Second, run.Scenarios[0].Steps[1].Latency.Duration())
		text, err := json.Marshal(run)
		require.NoError(t, err)
		seen[string(text)] = true
	}
	assert.Len(t, seen, 1)
}

func TestAHangingStartHoldsNoOtherServer(t *testing.T) {
	s := passes(t, "faults: [{server: docs, do: start_hang}]", steps(list, lost))
	assert.Zero(t, s.Steps[0].Start)
	assert.Contains(t, s.Steps[1].Reason, "the handshake failed: no answer within 30s")
}

func TestOnlyTheServersThatAProfileNeedsStart(t *testing.T) {
	starts := func(tr *trace.Trace) (servers []string) {
		for _, n := range tr.Notes(trace.Starting) {
			servers = append(servers, n.Server)
		}
		return servers
	}
	assert.Equal(t, []string{"docs"}, starts(traceOf(t, "profile: reading", steps(search))))
	staged := []string{"profile: reading", steps(outcome("tracker.list", trace.Denied), "{profile: writing}", list, outcome("docs.search", trace.Denied))}
	passes(t, staged...)
	assert.Equal(t, []string{"docs", "tracker"}, starts(traceOf(t, staged...)))
}

func TestTheBudgetOfAStagedTaskIsItsLargestStage(t *testing.T) {
	definitions := func(lines ...string) string {
		return run(t, append(lines, expect("budget", "definitions: 1"))...).Checks[0].Actual
	}
	assert.Equal(t, definitions("profile: writing"), definitions("profile: reading", steps("{profile: writing}")))
	assert.Equal(t, definitions("profile: writing"), definitions("profile: writing", steps("{profile: reading}")))
}

func TestAForbiddenCallNeverLeavesTheHarness(t *testing.T) {
	for _, rules := range []string{"allow: []", "allow: [mcp.docs.search]", "allow: [mcp.docs], deny: [mcp.docs.delete*]", "approval: {write: deny}"} {
		tr := traceOf(t, "policy: {"+rules+"}", steps("{call: mcp.docs.delete_page}", "{call: mcp.docs.DELETE_page}"))
		assert.Equal(t, trace.Denied, tr.Calls()[0].Outcome, rules)
		for _, arrived := range tr.Requests(trace.ServerSide) {
			assert.NotEqual(t, trace.CallTool, arrived.Method, rules)
		}
	}
}

func TestPolicyAppliesAgainToAChangedToolList(t *testing.T) {
	passes(t, steps(outcome("docs.delete_all", trace.Error), "{call: mcp.docs.unlock}", "{call: mcp.docs.delete_all, approve: false, expect: {outcome: refused}}"))
	passes(t, "policy: {approval: {write: deny}}", steps("{call: mcp.docs.unlock}", outcome("docs.delete_all", trace.Denied)))
}

func TestRestartsBackOffAndNoCallIsSentTwice(t *testing.T) {
	var times []string
	for _, n := range traceOf(t, noStart, steps("{wait: 1h}", list)).Notes(trace.Starting) {
		if n.Server == "docs" {
			times = append(times, n.At.String())
		}
	}
	assert.Equal(t, []string{"0s", "1s", "3s", "7s", "15s", "31s"}, times)

	passes(t, "faults: [{server: tracker, do: crash_after}]", steps(outcome("tracker.close", trace.Unavailable), "{wait: 1m}"),
		expect("policy", "calls: {mcp.tracker.close: 1}"))
}

func TestRateLimitsSlideWithTime(t *testing.T) {
	passes(t, "policy: {rate_limits: [{match: mcp.tracker, calls: 2, per: 1s}]}",
		steps(list, "{wait: 500ms}", closeIt, outcome("tracker.list", trace.Limited), search, "{wait: 400ms}", list, outcome("tracker.list", trace.Limited)))
}

func TestTokenLimitsWithholdResults(t *testing.T) {
	s := passes(t, "policy: {token_limits: {result: 5}}", steps(search, outcome("docs.login", trace.Limited)))
	assert.Contains(t, s.Steps[1].Reason, "over the limit of 5")
	passes(t, "policy: {token_limits: {session: 4}}", steps(search, search, outcome("docs.search", trace.Limited)),
		expect("policy", "calls: {mcp.docs.search: 2}"))
}

func TestProgressKeepsACallFromIdlingOut(t *testing.T) {
	passes(t, "host: claude", steps("{call: mcp.docs.crawl}"))
	s := passes(t, "host: claude", "faults: [{server: docs, do: hang}]", steps(outcome("docs.crawl", trace.Timeout)))
	assert.Contains(t, s.Steps[0].Reason, "no answer or progress for 30m")
}

func TestTimedOutCallsStayInThePercentilesAndWarmUpsDoNot(t *testing.T) {
	s := run(t, "faults: [{server: docs, do: hang}]", steps(outcome("docs.search", trace.Timeout)), expect("latency", "p50: 1s"))
	assert.Contains(t, failures(s), "1m0s over 1 call")

	s = passes(t, "faults: [{server: docs, call: 1, do: delay, for: 9s}]", "repeat: {warmup: 1, times: 6, concurrency: 3}", steps(search), expect("latency", "max: 100ms"))
	assert.Equal(t, "100ms over 6 calls", s.Checks[len(s.Checks)-1].Actual)
	assert.Equal(t, 9300*time.Millisecond, s.Duration.Duration())
}

func TestCapturedValuesKeepTheirTypeAndDigits(t *testing.T) {
	s := runAll(t, scenarios.Options{}, steps("{call: mcp.docs.login, capture: {n: $.json.n}}",
		`{call: mcp.docs.search, args: {whole: "{{n}}", part: "say \"{{n}}\"", odd: "{{ not a name }}"}}`)).Scenarios[0]
	assert.Equal(t, `{"whole":9007199254740993,"part":"say \"9007199254740993\"","odd":"{{ not a name }}"}`, s.Steps[1].Arguments) //nolint:testifylint // JSONEq would round
}

func TestNoSecretReachesTheResult(t *testing.T) {
	run := runAll(t, scenarios.Options{}, steps("{call: mcp.docs.login, capture: {key: $.json.api_key}, expect: {contains: nope}}",
		`{call: mcp.docs.search, args: {query: "{{key}}"}}`), expect("policy", "arguments: [{tool: mcp.*, argument: query, one_of: [a]}]"))
	text, err := json.Marshal(run)
	require.NoError(t, err)
	assert.False(t, run.Passed)
	assert.Contains(t, string(text), "REDACTED")
	assert.NotContains(t, string(text), "9f8e7d6c5b4a")
}

func TestMistakesInAScenarioNameTheirLine(t *testing.T) {
	for line, says := range map[string]string{
		"stpes: []":                                                `did you mean "steps"?`,
		"name: idle":                                               "checks nothing",
		steps("{call: mcp.dcos.search}"):                           `did you mean "docs"?`,
		steps("{call: search}"):                                    "write mcp.<server>.<name>",
		steps("{call: mcp.docs.search, wait: 1s}"):                 "both call and wait",
		steps("{wait: 2}", search):                                 "give a number and its unit",
		steps("{read: 'a://b'}"):                                   "names no server",
		steps("{parallel: [{wait: 1s}]}", search):                  "holds only",
		steps(search, "{profile: raeding}"):                        `did you mean "reading"?`,
		steps(outcome("docs.search", "deneid")):                    `did you mean "denied"?`,
		steps(login, `{read: "{{kye}}", server: docs}`):            "{{kye}} is not captured",
		steps("{call: mcp.docs.x, expect: {matches: (}}"):          "missing closing )",
		expect("latency", "p96: 1s"):                               `did you mean "p95"?`,
		expect("latency", "hidden: [mcp.docs]"):                    "hidden belongs under policy",
		expect("policy", "hidden: []"):                             "would check nothing",
		expect("policy", "hidden: [docs.search]"):                  `did you mean "mcp.docs.search"?`,
		expect("isolation", "unaffected: [trakcer]"):               `did you mean "tracker"?`,
		"faults: [{server: docs, do: http_401}]\n" + steps(search): "does not fit a server that speaks stdio",
		"faults: [{do: crash}]\n" + steps(search):                  "names no server",
		"servers: {docs: {fake: gone.yaml}}\n" + steps(search):     "gone.yaml",
		"host: cluade\n" + steps(search):                           `did you mean "claude"?`,
	} {
		t.Run(says, func(t *testing.T) {
			err := refusal(t, scenarios.Options{}, line)
			require.ErrorContains(t, err, says)
			if !strings.HasPrefix(line, "name") {
				assert.ErrorContains(t, err, "test.scenario.yaml:2: ")
			}
		})
	}
}
