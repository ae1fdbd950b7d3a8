package scenarios_test

import (
	"encoding/json"
	"runtime"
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

func TestAProfileStepLastsUntilTheEndOfItsRound(t *testing.T) {
	passes(t, "profile: reading", "repeat: {times: 2}",
		steps(outcome("tracker.list", trace.Denied), "{profile: writing}", list, outcome("docs.search", trace.Denied)))
}

func TestTheBudgetOfAStagedTaskIsItsLargestStage(t *testing.T) {
	definitions := func(lines ...string) string {
		return run(t, append(lines, expect("budget", "definitions: 1"))...).Checks[0].Actual
	}
	assert.Equal(t, definitions("profile: writing"), definitions("profile: reading", steps("{profile: writing}")))
	assert.Equal(t, definitions("profile: writing"), definitions("profile: writing", steps("{profile: reading}")))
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
