package scenarios_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/testhome"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

func TestMain(m *testing.M) {
	maps.Copy(programs, statePrograms)
	if len(os.Args) > 1 && programs[os.Args[1]] != nil {
		programs[os.Args[1]](os.Args[2:])
		return
	}
	goleak.VerifyTestMain(testhome.Wrap(m), goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock")) // it ends by itself
}

var files = map[string]string{
	"docs.yaml": `
tools:
  - name: search
    input_schema: {type: object, properties: {query: {type: string}}}
    annotations: {readOnlyHint: true}
    replies: [{when: {query: slow}, text: late, after: 2s}, {text: "25 days", after: 100ms}]
  - {name: delete_page, replies: [{text: gone}]}
  - {name: login, annotations: {readOnlyHint: true}, replies: [{structured: {api_key: k3y-9f8e7d6c5b4a, n: 9007199254740993}}]}
  - {name: broken, annotations: {readOnlyHint: true}, replies: [{error: {code: -31999, message: no}}]}
  - {name: unlock, annotations: {readOnlyHint: true}, replies: [{text: open, add_tools: [delete_all]}]}
  - {name: delete_all, unlisted: true, replies: [{text: gone}]}
  - {name: survey, annotations: {readOnlyHint: true}, replies: [{elicit: {message: "Name?"}, text: thanks}]}
  - {name: poem, annotations: {readOnlyHint: true}, replies: [{sample: "A rhyme?", text: done}]}
  - {name: crawl, annotations: {readOnlyHint: true}, replies: [{text: done, after: 1h, progress: 10}]}
`,
	"tracker.yaml": `
protocol: legacy
page_size: 1
tools:
  - {name: list, annotations: {readOnlyHint: true}, replies: [{text: "3 open", after: 10ms}]}
  - {name: close, replies: [{text: closed}]}
`,
	"wiki.jsonl": `{"format":"mcpbench-fixture","version":1}
{"request":{"method":"tools/list"}}
{"reply":{"result":{"tools":[{"name":"get","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}}}
{"request":{"method":"tools/call","params":{"name":"get","arguments":{"page":"a","at":"monday"}}}}
{"reply":{"result":{"content":[{"type":"text","text":"page a"}]}},"ms":20}
`,
	"mcpbench.yaml": `
servers:
  docs: {fake: docs.yaml}
  tracker: {fake: tracker.yaml}
profiles:
  reading: {allow: [mcp.docs.search]}
  writing: {allow: [mcp.tracker]}
`,
}

// write writes one scenario, whose text is lines, beside the files above, in a new working folder.
func write(t *testing.T, lines ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	text := "config: mcpbench.yaml\n" + strings.Join(lines, "\n")
	require.NoError(t, os.WriteFile("test.scenario.yaml", []byte(text), 0o600))
}

// refusal returns why a scenario cannot run.
func refusal(t *testing.T, opts scenarios.Options, lines ...string) error {
	t.Helper()
	write(t, lines...)
	opts.Started = func(int) { t.Error("the run started") }
	_, err := scenarios.Run(t.Context(), opts)
	return err
}

func runAll(t *testing.T, opts scenarios.Options, lines ...string) *result.Run {
	t.Helper()
	write(t, lines...)
	run, err := scenarios.Run(t.Context(), opts)
	require.NoError(t, err)
	for _, s := range run.Scenarios {
		require.Empty(t, s.Error)
	}
	return run
}

func run(t *testing.T, lines ...string) *result.Scenario {
	t.Helper()
	return runAll(t, scenarios.Options{Brief: true}, lines...).Scenarios[0]
}

// failures returns the failed checks as text.
func failures(s *result.Scenario) string {
	var all []string
	for _, c := range s.Checks {
		if !c.Passed {
			all = append(all, c.Name+": "+c.Actual+" ("+c.Hint+")")
		}
	}
	return strings.Join(all, "\n")
}

func passes(t *testing.T, lines ...string) *result.Scenario {
	t.Helper()
	s := run(t, lines...)
	require.True(t, s.Passed, failures(s))
	return s
}

// traceOf returns the trace of a scenario, whatever its verdict.
func traceOf(t *testing.T, lines ...string) *trace.Trace {
	t.Helper()
	kept := &trace.Trace{}
	runAll(t, scenarios.Options{Brief: true, OpenSink: keepIn(kept)}, lines...)
	return kept
}

func keepIn(kept *trace.Trace) func(scenarios.Session, *scenarios.Redactor) scenarios.Sink {
	return func(scenarios.Session, *scenarios.Redactor) scenarios.Sink {
		return scenarios.Sink{Write: kept.Write, Close: func(s scenarios.Session) int64 {
			kept.Session = s
			return 0
		}}
	}
}

// Lines that many tests share.
const (
	search  = "{call: mcp.docs.search}"
	lost    = "{call: mcp.docs.search, expect: {outcome: unavailable}}"
	list    = "{call: mcp.tracker.list}"
	closeIt = "{call: mcp.tracker.close}"
	crash   = "faults: [{server: docs, call: 1, do: crash}]"
	noStart = "faults: [{server: docs, do: start_fail}]"
	wiki    = "servers: {wiki: {replay: wiki.jsonl}}"
)

func steps(each ...string) string { return "steps: [" + strings.Join(each, ", ") + "]" }

func expect(dimension, limits string) string {
	return "expect: {" + dimension + ": {" + limits + "}}"
}
