package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/scenarios"
)

func cellOf(t *testing.T, s *result.Scenario, server, fault string) result.Cell {
	t.Helper()
	i := slices.IndexFunc(s.Sweep, func(c result.Cell) bool { return c.Server == server && c.Fault == fault })
	require.GreaterOrEqual(t, i, 0)
	return s.Sweep[i]
}

func TestEachHostGivesItsOwnMatrix(t *testing.T) {
	run := runAll(t, scenarios.Options{Sweep: true}, "matrix: {host: [neocode, claude, codex]}", steps(search, list, search))
	neocode, claude, codex := run.Scenarios[0], run.Scenarios[1], run.Scenarios[2]
	assert.Equal(t, "test [claude]", claude.Name)

	assert.False(t, neocode.Passed, "one bad server stops NeoCode from starting")
	assert.Equal(t, 1, cellOf(t, neocode, "docs", "start_fail").Lost)
	assert.True(t, claude.Passed, failures(claude))
	assert.True(t, codex.Passed, failures(codex))

	hang := func(s *result.Scenario) string { return cellOf(t, s, "docs", "hang").Surfaced.String() }
	assert.Equal(t, []string{"15s", "30m0s", "5m0s"}, []string{hang(neocode), hang(claude), hang(codex)})

	assert.NotNil(t, cellOf(t, claude, "docs", "crash").Recovered)
	assert.Nil(t, cellOf(t, codex, "docs", "crash").Recovered, "Codex does not restart a dead server")
	assert.Nil(t, cellOf(t, neocode, "docs", "crash").Recovered, "NeoCode keeps its tools hidden")
}

func TestEveryCellReproducesAsAScenarioWithTheSameVerdict(t *testing.T) {
	lines := []string{
		"servers: {docs: {required: true, call_timeout: 3s}, wiki: {replay: wiki.jsonl, transport: http}}",
		steps(login, `{call: mcp.wiki.get, args: {page: a, at: monday}}`, `{parallel: [{call: mcp.docs.search, args: {query: "{{key}}"}}, `+list+"]}"),
		expect("isolation", "unaffected: [tracker], fails_within: 5s, recovers_within: 2s"),
	}
	swept := runAll(t, scenarios.Options{Sweep: true}, lines...).Scenarios[0]
	assert.False(t, swept.Passed)
	verdicts := map[bool]int{}
	for _, c := range swept.Sweep {
		if c.Server == "tracker" {
			continue
		}
		verdicts[c.Passed]++
		t.Run(c.Server+":"+c.Fault, func(t *testing.T) {
			write(t, lines...)
			text, err := scenarios.Reproduce(t.Context(), scenarios.Options{}, c.Server+":"+c.Fault)
			require.NoError(t, err)
			s := run(t, strings.Replace(text, "config: mcpbench.yaml\n", "", 1))
			assert.Equal(t, c.Passed, s.Passed, "%s\n%s\n%s", c.Reason, failures(s), text)
		})
	}
	assert.Len(t, verdicts, 2)
}

func TestSweepAppliesEachOfItsLimits(t *testing.T) {
	const sweep = "sweep: true"
	passes(t, sweep, steps(search, list), expect("isolation", "max_restarts: 9"))
	assert.Contains(t, failures(run(t, sweep, steps(search, list), expect("isolation", "max_restarts: 0"))), "max_restarts: expected ≤ 0 restarts")
	s := run(t, sweep, wiki, steps(search, list, search), expect("isolation", "unaffected: [docs, wiki]"))
	assert.Equal(t, "sweep wiki: no evidence: 16 of 21 faults never fired, such as delay (add a step that calls a tool of wiki, or leave the server out of the scenario)\n"+
		"sweep unaffected wiki: no evidence: no fault of the sweep tested it (add steps that call the servers)", failures(s))
}

func TestSweepTriesARecoveryUnderTheProfileOfItsCall(t *testing.T) {
	s := passes(t, "sweep: true", "profile: reading", steps(search, "{profile: writing}", list), expect("isolation", "recovers_within: 5s"))
	assert.NotNil(t, cellOf(t, s, "docs", "crash").Recovered)
	assert.NotNil(t, cellOf(t, s, "tracker", "crash").Recovered)
}
