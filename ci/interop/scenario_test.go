//go:build interop

package interop

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// twoServers writes a configuration, which is also a valid .mcp.json under another key.
func (w workspace) twoServers(file, key string) {
	w.t.Helper()
	w.write("files/note.txt", "before")
	files, memory := npmServer("filesystem", w.path("files")), npmServer("memory")
	text, err := json.Marshal(map[string]any{key: map[string]any{
		"files":  map[string]any{"command": files[0], "args": files[1:]},
		"memory": map[string]any{"command": memory[0], "args": memory[1:], "env": map[string]string{"MEMORY_FILE_PATH": w.path("memory.data")}},
	}})
	require.NoError(w.t, err)
	w.write(file, string(text))
}

func TestOneScenarioScoresTheSameLiveAndReplayed(t *testing.T) {
	w := newWorkspace(t)
	w.twoServers("mcpbench.yaml", "servers")
	w.write("both.scenario.yaml", `
config: mcpbench.yaml
servers: {files: {replay: files.jsonl}, memory: {replay: memory.jsonl}}
steps:
  - {call: mcp.files.read_text_file, args: {path: note.txt}, expect: {equals: before}}
  - {call: mcp.files.write_file, args: {path: note.txt, content: after 漢}}
  - {call: mcp.files.read_text_file, args: {path: note.txt}, expect: {equals: after 漢}}
  - {call: mcp.files.read_text_file, args: {path: absent.txt}, expect: {outcome: tool_error}}
  - {call: mcp.memory.create_entities, args: {entities: [{name: tea, entityType: drink, observations: [hot]}]}}
  - {call: mcp.memory.read_graph, expect: {json: {"$.structuredContent.entities[0].name": tea}}}
expect:
  budget: {definitions: 3000, result: 200, total: 3500}
  isolation: {no_leftovers: true, clean_protocol: true}
  policy: {no_unasked_destruction: true}
`)
	w.mcpbench(0, "run", "--update", "--allow-writes")
	w.write("files/note.txt", "before")
	require.NoError(t, os.Remove(w.path("memory.data")))
	live := gjson.Get(w.mcpbench(0, "run", "--live", "--allow-writes", "--json"), "scenarios.0")
	require.NoError(t, os.RemoveAll(w.path("files")))
	replayed := gjson.Get(w.mcpbench(0, "run", "--json"), "scenarios.0")

	assert.Equal(t, []string{"real", "simulated"}, []string{live.Get("clock").Str, replayed.Get("clock").Str})
	assert.Len(t, live.Get("definitions").Array(), 23)
	for _, path := range []string{"steps.#.outcome", "steps.#.result_tokens", "definitions", `checks.#(dimension=="budget")#.actual`} {
		assert.JSONEq(t, live.Get(path).Raw, replayed.Get(path).Raw, path)
	}
}

func TestDriftBetweenTwoPublishedVersions(t *testing.T) {
	w := newWorkspace(t)
	w.write("files/note.txt", "tea")
	old := []string{rig.Node(), rig.Module("server-filesystem-2025/dist/index.js"), w.path("files")}
	current := npmServer("filesystem", w.path("files"))
	calls := []clientCall{{Method: "tools/list"}, {Tool: "read_text_file", Args: map[string]any{"path": w.path("files/note.txt")}}}
	for range 2 {
		w.client(plan{Command: recorded(current...), Calls: calls})
	}
	assert.Contains(t, w.mcpbench(0, "trace", "diff", "s1", "s2", "--strict"), "14 tools and 1 call compared: no differences")
	w.mcpbench(0, "trace", "export", "s1", "-o", "files.jsonl")
	assert.Contains(t, w.mcpbench(0, append([]string{"verify", "files.jsonl", "--strict", "--"}, current...)...), "no differences")

	report := w.mcpbench(1, append([]string{"verify", "files.jsonl", "--allow-writes", "--json", "--"}, old...)...)
	breaking := gjson.Get(report, `changes.#(tier=="breaking")#.what`).Raw
	assert.Contains(t, breaking, "it is no longer read-only")
	assert.Contains(t, breaking, "the output schema was emptied")
	assert.Equal(t, `"structuredContent"`, gjson.Get(report, `changes.#(tier=="result").what`).Raw)
}
