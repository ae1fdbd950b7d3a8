//go:build interop

package interop

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func recorded(server ...string) []string {
	return append([]string{rig.Bin("mcpbench"), "record", "--"}, server...)
}

func TestOfficialServersReplayAsTheyWereRecorded(t *testing.T) {
	t.Run("filesystem", func(t *testing.T) {
		w := newWorkspace(t)
		w.write("files/note.txt", "before")
		note := map[string]any{"path": w.path("files/note.txt")}
		answers := w.recordAndReplay(npmServer("filesystem", w.path("files")), "files",
			clientCall{Tool: "read_text_file", Args: note},
			clientCall{Tool: "write_file", Args: map[string]any{"path": note["path"], "content": "after 漢"}},
			clientCall{Tool: "read_text_file", Args: note},
			clientCall{Tool: "read_text_file", Args: map[string]any{"path": w.path("files/absent.txt")}})
		assert.Equal(t, "before", answers.Get("1.result.content.0.text").Str)
		assert.Equal(t, "after 漢", answers.Get("3.result.content.0.text").Str)
		assert.True(t, answers.Get("4.result.isError").Bool())
	})
	t.Run("memory", func(t *testing.T) {
		w := newWorkspace(t)
		entity := map[string]any{"name": "handbook", "entityType": "document", "observations": []string{"25 days"}}
		answers := w.recordAndReplay(append([]string{"env", "MEMORY_FILE_PATH=" + w.path("memory.jsonl")}, npmServer("memory")...), "memory.jsonl",
			clientCall{Tool: "read_graph"},
			clientCall{Tool: "create_entities", Args: map[string]any{"entities": []any{entity}}},
			clientCall{Tool: "read_graph"},
			clientCall{Tool: "add_observations", Args: map[string]any{"observations": []any{map[string]any{"entityName": "absent", "contents": []string{"x"}}}}})
		assert.NotContains(t, answers.Get("1").Raw, "handbook")
		assert.Contains(t, answers.Get("3").Raw, "handbook")
		assert.True(t, answers.Get("4.result.isError").Bool())
	})
}

// recordAndReplay lists the tools and makes the calls through record, deletes
// the server's state, and requires the same answers from replay.
func (w workspace) recordAndReplay(server []string, state string, calls ...clientCall) gjson.Result {
	w.t.Helper()
	calls = append([]clientCall{{Method: "tools/list"}}, calls...)
	live := w.client(plan{Command: recorded(server...), Calls: calls})
	assert.Equal(w.t, `["ok","ok","ok","tool_error"]`, gjson.Get(w.mcpbench(0, "trace", "calls", "--json"), "#.outcome").Raw)
	w.mcpbench(0, "trace", "export", "last", "-o", "fixture.jsonl")
	require.NoError(w.t, os.RemoveAll(w.path(state)))
	replayed := w.client(plan{Command: []string{rig.Bin("mcpbench"), "replay", "fixture.jsonl"}, Calls: calls})
	assert.JSONEq(w.t, live.Raw, replayed.Raw)
	assert.NoFileExists(w.t, w.path(state))
	return live.Get("answers")
}

// A user is a real client. It is given a command or a URL, and returns what it got.
type user func(w workspace, p plan) string

func typeScriptClient(w workspace, p plan) string {
	p.Calls = []clientCall{
		{Method: "tools/list"}, {Tool: "count"}, {Tool: "echo", Args: map[string]any{"message": "héllo"}},
		{Tool: "count"}, {Tool: "fail"}, {Tool: "absent"},
	}
	got := w.client(p)
	assert.Equal(w.t, map[string]string{"legacy": "2025-11-25", "modern": "2026-07-28"}[p.Era], got.Get("protocol").Str)
	return got.Raw
}

func inspectorCLI(w workspace, p plan) string {
	target := []string{p.URL}
	if p.URL == "" {
		// A script keeps the command's own flags from the Inspector.
		w.write("server.sh", "exec '"+strings.Join(p.Command, "' '")+"'\n")
		target = []string{"sh", w.path("server.sh")}
	}
	return w.node(slices.Concat([]string{rig.Module(".bin/mcp-inspector"), "--cli"}, target, []string{
		"--protocol-era", p.Era, "--method", "tools/call", "--tool-name", "echo", "--tool-arg", "message=héllo", "--format", "json", "-q",
	})...)
}

// use has a user work with mcpbench on stdio, or with --listen added.
func (w workspace) use(u user, via, era, command string, args ...string) string {
	w.t.Helper()
	if via == "stdio" {
		return u(w, plan{Era: era, Command: append([]string{rig.Bin("mcpbench"), command}, args...)})
	}
	url, stop := w.listening(append([]string{command, "--listen", ":0"}, args...)...)
	if via == "sse" {
		url = strings.TrimSuffix(url, "mcp") + "sse"
	}
	got := u(w, plan{Era: era, URL: url, SSE: via == "sse"})
	status, stderr := stop()
	assert.Zero(w.t, status, stderr)
	return got
}

func TestRealClientsWorkThroughRecordAndReplay(t *testing.T) {
	counter := []string{rig.Node(), rig.Script("server.mjs")}
	for name, u := range map[string]user{"typescript": typeScriptClient, "inspector": inspectorCLI} {
		for era, routes := range map[string][][2]string{
			"legacy": {{"stdio", "stdio"}, {"http", "http"}, {"http", "stdio"}, {"stdio", "http"}, {"sse", "sse"}, {"stdio", "sse"}},
			"modern": {{"stdio", "stdio"}, {"http", "http"}, {"http", "stdio"}, {"stdio", "http"}},
		} {
			t.Run(name+"/"+era, func(t *testing.T) {
				t.Parallel()
				direct := u(newWorkspace(t), plan{Era: era, Command: counter})
				require.Contains(t, direct, "héllo")
				for _, route := range routes {
					t.Run(route[0]+" to "+route[1], func(t *testing.T) {
						w := newWorkspace(t)
						server := append([]string{"--"}, counter...)
						if route[1] != "stdio" {
							url, _ := w.started(rig.Command(w.dir, rig.Node(), rig.Script("server.mjs"), route[1]))
							server = []string{"--url", url}
						}
						assert.JSONEq(t, direct, w.use(u, route[0], era, "record", server...))
						w.mcpbench(0, "trace", "export", "all", "-o", "fixture.jsonl")
						assert.JSONEq(t, direct, w.use(u, route[0], era, "replay", "fixture.jsonl"))
					})
				}
			})
		}
	}
}

func TestServerRequestsAndProgressCrossTransports(t *testing.T) {
	everything := func(w workspace, p plan) string {
		p.Calls = []clientCall{
			{Tool: "trigger-long-running-operation", Args: map[string]any{"duration": 0.3, "steps": 3}, Progress: true},
			{Tool: "trigger-sampling-request", Args: map[string]any{"prompt": "a word"}},
		}
		answers := w.client(p).Get("answers")
		// The client drops progress that it reads together with the result, so none is counted.
		assert.Equal(w.t, `["sampling/createMessage"]`, answers.Get("1.asked").Raw)
		return answers.Get("#.result").Raw
	}
	for _, via := range []string{"http", "sse"} {
		w := newWorkspace(t)
		live := w.use(everything, via, "legacy", "record", append([]string{"--"}, npmServer("everything", "stdio")...)...)
		assert.Contains(t, live, "a sample")
		w.mcpbench(0, "trace", "export", "last", "-o", "fixture.jsonl")
		assert.Contains(t, w.read("fixture.jsonl"), "notifications/progress")
		for _, replayVia := range []string{"stdio", via} {
			assert.JSONEq(t, live, w.use(everything, replayVia, "legacy", "replay", "fixture.jsonl"))
		}
	}
}

func TestMessageOf64MiBRecordsAndReplays(t *testing.T) {
	w := newWorkspace(t)
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"dump"}}` + "\n"
	answer := `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"` + strings.Repeat("a line of text\\n", 4<<20) + `"}]}}` + "\n"
	w.write("answer.jsonl", answer)
	answers := func(args ...string) bool {
		cmd := rig.Command(w.dir, rig.Bin("mcpbench"), args...)
		cmd.Stdin = bytes.NewBufferString(call)
		return w.run(0, cmd) == answer
	}
	assert.True(t, answers("record", "--", "sh", "-c", "read call; cat answer.jsonl"))
	w.mcpbench(0, "trace", "export", "last", "-o", "fixture.jsonl")
	assert.True(t, answers("replay", "fixture.jsonl"))
}
