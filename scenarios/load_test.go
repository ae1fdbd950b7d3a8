package scenarios_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestMistakesInAScenarioNameTheirLine(t *testing.T) {
	for line, says := range map[string]string{
		"stpes: []":                                                `did you mean "steps"?`,
		"name: idle":                                               "checks nothing",
		steps("{call: mcp.dcos.search}"):                           `did you mean "docs"?`,
		steps("{prompt: intro}"):                                   "write mcp.<server>.<name>",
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

func TestWhatWouldCheckNothingIsRefused(t *testing.T) {
	for says, lines := range map[string][]string{
		"contains is empty":         {"steps:\n- call: mcp.docs.search\n  expect:\n    contains: #42"},
		"docs is empty":             {steps(search), expect("latency", "servers: {docs: {}}")},
		"mcp.docs is empty":         {steps(search), expect("policy", "calls: {mcp.docs: {}}")},
		"{{a.b}} could not be used": {steps("{call: mcp.docs.login, capture: {a.b: $.text}}")},
		"cannot each change":        {"repeat: {times: 4, concurrency: 2}", steps(search, "{profile: writing}")},
		"a run holds at most":       {"repeat: {times: 1000000}", steps(search, search, search)},
	} {
		err := refusal(t, scenarios.Options{}, lines...)
		require.ErrorContains(t, err, says)
	}
	err := refusal(t, scenarios.Options{Live: true}, steps(search))
	assert.ErrorContains(t, err, "nothing to run live")
}

func TestNameIsTheWholeOfTheFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("docs.yaml", []byte(files["docs.yaml"]), 0o600))
	require.NoError(t, os.WriteFile("v1.2.scenario.yaml", []byte("servers: {docs: {fake: docs.yaml}}\n"+steps(search)), 0o600))
	run, err := scenarios.Run(t.Context(), scenarios.Options{})
	require.NoError(t, err)
	assert.Equal(t, "v1.2", run.Scenarios[0].Name)
}

func TestOptionsThatContradictEachOtherAreRefused(t *testing.T) {
	for says, opts := range map[string]scenarios.Options{
		"Traces does not go with Live":  {Traces: []*trace.Trace{{}}, Live: true},
		"Drive does not go with Update": {Drive: "agent {mcp_config}", Update: true},
		"concurrency go from 0":         {Repeat: -1},
	} {
		assert.ErrorContains(t, refusal(t, opts, steps(search)), says)
	}
}

func TestAnErrorHidesASecretAndWrapsTheOriginal(t *testing.T) {
	err := refusal(t, scenarios.Options{}, "steps: [{call: mcp.docs.search, args: {api_key: k3y-9f8e7d6c5b4a}, expect: {within: soon}}]")
	require.ErrorContains(t, err, "REDACTED")
	assert.NotContains(t, err.Error(), "9f8e7d6c5b4a")
	assert.ErrorContains(t, errors.Unwrap(err), "9f8e7d6c5b4a")
}
