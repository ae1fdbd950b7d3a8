package scenarios_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

// ownServer is a server with state: on stdio or, given an address, on HTTP.
func ownServer(args []string) {
	appendLine(os.Getenv("STARTS"), "started")
	fmt.Fprintln(os.Stderr, "own server is up")
	server, count := mcp.NewServer(&mcp.Implementation{Name: "own"}, nil), atomic.Int64{}
	tool := func(name string, do func(path string) string) {
		type input struct {
			Path string `json:"path,omitempty"`
		}
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: do(in.Path)}}}, nil, nil
		})
	}
	tool("count", func(string) string { return fmt.Sprint(count.Add(1)) })
	tool("read", func(path string) string { text, _ := os.ReadFile(cmp.Or(path, os.Getenv("DB"))); return string(text) })
	tool("die", func(string) string { fmt.Fprintln(os.Stderr, "panic: out of cheese"); os.Exit(3); return "" })
	if len(args) == 0 {
		_ = server.Run(context.Background(), &mcp.StdioTransport{})
		if os.Getenv("CRASH_AT_END") != "" {
			os.Exit(4)
		}
		return
	}
	_ = http.ListenAndServe(args[0], mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)) //nolint:gosec // a test's server
}

func appendLine(path, line string) {
	if f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(f, line)
		_ = f.Close()
	}
}

var statePrograms = map[string]func([]string){
	"own":  ownServer,
	"idle": func([]string) { time.Sleep(time.Hour) },
	"append": func(args []string) {
		appendLine(args[0], strings.Join(args[1:], " "))
		syscall.Exit(0) // os.Exit(0) would wait a second for the race detector
	},
	"fail": func(args []string) {
		fmt.Fprintf(os.Stderr, "Traceback:\n  File \"own.py\", line 1\nValueError: %s\n", strings.Join(args, " "))
		os.Exit(1)
	},
}

// self returns the words, in YAML, that run one of this binary's programs.
func self(words ...string) string {
	path, _ := os.Executable()
	return "'" + strings.Join(append([]string{path}, words...), "', '") + "'"
}

// only returns the lines that make an entry the scenario's one server, named own.
func only(entry string) string {
	return "servers: {docs: {enabled: false}, tracker: {enabled: false}, own: {command: " + self() + ", " + entry + "}}"
}

const (
	ownEnv   = "env: {GORACE: atexit_sleep_ms=0, STARTS: starts, DB: '${MCPBENCH_TMP}/db'}"
	onStdio  = "args: [own]"
	overHTTP = "args: [own, '127.0.0.1:${MCPBENCH_PORT}'], url: 'http://127.0.0.1:${MCPBENCH_PORT}/mcp'"
)

func linesOf(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.Fields(string(text))
}

func TestSetupAndTeardownShareAFreshFolderWithTheServer(t *testing.T) {
	for _, entry := range []string{onStdio, overHTTP} {
		passes(t, only(entry+", "+ownEnv),
			"setup: [["+self("append", "${MCPBENCH_TMP}/db", "seeded")+"]]",
			"teardown: [["+self("append", "folders", "${MCPBENCH_TMP}")+"]]",
			steps(`{call: read, expect: {equals: "seeded\n"}}`, "{call: read, args: {path: '${MCPBENCH_TMP}/db'}, expect: {contains: seeded}}"),
			expect("isolation", "no_leftovers: true"))
		assert.NoDirExists(t, linesOf(t, "folders")[0])
		assert.Len(t, linesOf(t, "starts"), 1)
	}
}

func TestAFailedSetupIsTheOneFailureAndTheTeardownStillRuns(t *testing.T) {
	t.Setenv("DB_PASSWORD", "hunter2-9f8e7d")
	s := run(t, only(onStdio+", "+ownEnv), "setup: [["+self("fail", "${DB_PASSWORD}")+"], ["+self("append", "log", "later")+"]]",
		"teardown: [["+self("append", "log", "down")+"]]", steps("{call: count}"), expect("latency", "max: 1m"))
	require.Len(t, s.Checks, 1)
	assert.Contains(t, failures(s), "exit status 1\nTraceback:\n  File \"own.py\", line 1\nValueError: REDACTED")
	assert.NotContains(t, failures(s), "hunter2")
	assert.Equal(t, []string{"down"}, linesOf(t, "log"))
	assert.NoFileExists(t, "starts")

	s = run(t, "teardown: [["+self("fail", "busy")+"], ["+self("append", "log", "next")+"]]", steps(search))
	assert.False(t, s.Passed)
	assert.Contains(t, failures(s), "ValueError: busy")
	assert.FileExists(t, "log")

	require.ErrorContains(t, refusal(t, scenarios.Options{}, "setup: [make, seed]", steps(search)), "a command is a list")
	require.ErrorContains(t, refusal(t, scenarios.Options{}, steps("{call: search, expect: {not_contains: '${MCPBENCH_TMP}'}}")), "only in")
}

func TestTheTeardownRunsAfterAnInterrupt(t *testing.T) {
	write(t, only(overHTTP), "teardown: [["+self("append", "log", "down")+"]]", steps("{call: count}", "{wait: 1h}"))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := scenarios.Run(ctx, scenarios.Options{OpenSink: func(scenarios.Session, *scenarios.Redactor) scenarios.Sink {
		return scenarios.Sink{Write: func(e scenarios.Event) {
			if e.Call != nil {
				interrupt()
			}
		}}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.FileExists(t, "log")
}

func TestAnHTTPServersDeathShowsAsAProgramsDoes(t *testing.T) {
	kept := &trace.Trace{}
	s := runAll(t, scenarios.Options{OpenSink: keepIn(kept)}, only(overHTTP), steps("{call: count}", "{call: die}")).Scenarios[0]
	assert.Contains(t, failures(s), "the server ended during the call: exit status 3")
	assert.Contains(t, strings.Join(s.Notes, "\n"), "\npanic: out of cheese")
	assert.True(t, slices.ContainsFunc(kept.Events, func(e trace.Event) bool {
		return e.IsFrame() && e.Frame.Kind == wire.End && e.Frame.Ending().Code == 3
	}))
}

func TestAStrangerOnThePortDoesNotPassForTheServer(t *testing.T) {
	_, url, _ := strings.Cut(strings.TrimSuffix(liveDocs(t), "}}"), "url: ")
	s := run(t, only("args: [own], url: '"+url+"'"), steps("{call: search}"))
	assert.Contains(t, failures(s), "another program already listens")
}

func TestAServerThatNeverListensTimesOut(t *testing.T) {
	s := run(t, only("args: [idle], url: 'http://127.0.0.1:${MCPBENCH_PORT}/', start_timeout: 200ms"), steps("{call: count}"))
	assert.Contains(t, failures(s), "own did not start")
}

func TestAServerThatCannotStartIsOneFailure(t *testing.T) {
	for _, url := range []string{"", ", url: 'http://127.0.0.1:${MCPBENCH_PORT}/'"} {
		s := run(t, only("args: [fail, oops]"+url), steps("{call: count, capture: {n: $.text}}", "{call: read, args: {path: '{{n}}'}}", "{call: count}"),
			"expect: {budget: {definitions: 100}, latency: {max: 1s}}")
		require.Len(t, s.Checks, 3)
		assert.Regexp(t, `^own did not start: [^\n]*exit status 1\nTraceback:\n  File "own.py", line 1\nValueError: oops$`, s.Checks[0].Actual)
		for _, limit := range s.Checks[1:] {
			assert.True(t, !limit.Passed && limit.Follows, limit.Name)
		}
		assert.Empty(t, s.Notes)
	}
}
