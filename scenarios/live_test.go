package scenarios_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios"
)

// liveDocs returns the line that gives a scenario a live server, named live, with the tools of docs.
func liveDocs(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "docs.yaml")
	require.NoError(t, os.WriteFile(path, []byte(files["docs.yaml"]), 0o600))
	spec, err := fakes.Load(path)
	require.NoError(t, err)
	server := httptest.NewServer(spec.Handler(t.Context()))
	t.Cleanup(server.Close)
	return "servers: {live: {url: " + server.URL + "/mcp}}"
}

func TestALiveRunSendsAWriteOnlyWithConsent(t *testing.T) {
	// The configuration has the live server, and the scenario swaps it.
	with(t, "live.yaml", strings.Replace(liveDocs(t), "}}", "}, tracker: {fake: tracker.yaml}}", 1))
	const live = "servers: {live: {fake: docs.yaml}}"
	arrivals := func(opts scenarios.Options) (names []string) {
		kept := &trace.Trace{}
		opts.Live, opts.Config, opts.OpenSink = true, "live.yaml", keepIn(kept)
		runAll(t, opts, live, steps(
			"{parallel: [{call: mcp.live.delete_page, args: {api_key: k3y-9f8e7d6c5b4a}}, {call: mcp.live.poem, answers: {sampling: lime}}]}",
			"{call: mcp.live.delete_page, approve: false}", closeIt,
		), expect("policy", "asked_first: [mcp.live.delete_page]"))
		for _, call := range kept.Requests(trace.ServerSide) {
			if call.Method == trace.CallTool && !call.Continues() {
				names = append(names, call.Name())
			}
		}
		return names
	}
	harmless := []string{"mcp.live.poem", "mcp.tracker.close"} // the second is on a stand-in
	assert.ElementsMatch(t, harmless, arrivals(scenarios.Options{}))
	assert.ElementsMatch(t, append(harmless, "mcp.live.delete_page"), arrivals(scenarios.Options{AllowWrites: true}))

	var questions []string
	assert.ElementsMatch(t, append(harmless, "mcp.live.delete_page"), arrivals(scenarios.Options{Confirm: func(question string) bool {
		questions = append(questions, question)
		return true
	}}))
	require.Len(t, questions, 1, "neither the refused call nor the probe is asked about")
	assert.Contains(t, questions[0], `mcp.live.delete_page is not read-only. Send it to the live server with {"api_key":"REDACTED`)
}

func TestTheLiveFlagLeavesAloneAServerThatIsLiveWithoutIt(t *testing.T) {
	s := runAll(t, scenarios.Options{Live: true}, liveDocs(t), steps("{call: mcp.live.delete_page}")).Scenarios[0]
	assert.True(t, s.Passed, failures(s))
}

func TestNoPlaceholderGoesToALiveServer(t *testing.T) {
	const placeholder = "REDACTED.DOCS_TOKEN.0123456789ab"
	lines := []string{liveDocs(t), steps(
		"{call: mcp.live.poem, answers: {sampling: "+placeholder+"}}",
		"{call: mcp.live.unlock, args: {auth: "+placeholder+"}}",
		"{read: 'doc://"+placeholder+"', server: live, expect: {outcome: error}}",
	)}
	s := run(t, lines...)
	assert.Empty(t, s.Steps)
	assert.Contains(t, s.Checks[0].Actual, "a redacted value among its answers cannot go to a live server")
	assert.Contains(t, s.Checks[1].Actual, "the environment lacks DOCS_TOKEN")
	assert.Contains(t, s.Checks[2].Actual, "the environment lacks DOCS_TOKEN")

	t.Setenv("DOCS_TOKEN", "s3cr3t-from-env")
	calls := traceOf(t, lines...).Calls()
	require.Len(t, calls, 2)
	assert.Equal(t, []string{`{"auth":"s3cr3t-from-env"}`, "doc://s3cr3t-from-env"}, []string{calls[0].Arguments(), calls[1].Target})
}
