package scenarios_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

// suiteOn runs a scenario for each text, all on one server's entry.
func suiteOn(t *testing.T, opts scenarios.Options, entry string, texts ...string) *result.Run {
	t.Helper()
	t.Chdir(t.TempDir())
	for i, text := range texts {
		text = "servers: {own: {command: " + self() + ", " + entry + "}}\n" + text
		require.NoError(t, os.WriteFile(fmt.Sprintf("%d.scenario.yaml", i), []byte(text), 0o600))
	}
	run, err := scenarios.Run(t.Context(), opts)
	require.NoError(t, err)
	return run
}

func counts(n int) string { return steps(fmt.Sprintf("{call: count, expect: {equals: '%d'}}", n)) }

const countsStarts = ", env: {GORACE: atexit_sleep_ms=0, STARTS: starts}"

func TestScenariosShareAProcessUnlessTheyNeedTheirOwn(t *testing.T) {
	for _, entry := range []string{onStdio, overHTTP} {
		var traces []*trace.Trace
		opts := scenarios.Options{ReuseServers: true, OpenSink: func(scenarios.Session, *scenarios.Redactor) scenarios.Sink {
			return scenarios.Sink{Ended: func(t *trace.Trace) { traces = append(traces, t) }}
		}}
		run := suiteOn(t, opts, entry+countsStarts,
			counts(1),
			"fresh: true\n"+counts(1),
			counts(2)+"\n"+expect("budget", "definitions: 900"),
			"faults: [{server: own, do: delay, for: 1ms}]\n"+counts(1),
			steps("{call: die, expect: {outcome: unavailable}}"),
			counts(1),
			counts(2))
		for _, s := range run.Scenarios {
			assert.True(t, s.Passed, "%s: %s", s.Name, failures(s))
		}
		assert.Len(t, linesOf(t, "starts"), 4)
		ids := map[string]bool{}
		for _, shared := range traces[:2] {
			assert.Len(t, shared.Catalogs()[0].Tools, 3)
			for _, request := range shared.Requests(trace.ClientSide) {
				assert.False(t, ids[request.RequestID], "an id comes twice")
				ids[request.RequestID] = true
			}
		}
	}
}

func TestASharedServerThatCrashesAtItsEndFailsTheRun(t *testing.T) {
	run := suiteOn(t, scenarios.Options{ReuseServers: true}, onStdio+", env: {GORACE: atexit_sleep_ms=0, CRASH_AT_END: x}", counts(1), counts(2))
	assert.False(t, run.Passed)
	assert.Contains(t, failures(run.Scenarios[1]), "own crashed after this scenario: exit status 4")
}
