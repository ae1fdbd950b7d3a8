//go:build interop

package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestAFixtureServesTheOfficialClientOfEitherEra(t *testing.T) {
	calls := []clientCall{
		{Method: "tools/list"}, {Tool: "count"}, {Tool: "echo", Args: map[string]any{"message": "漢"}}, {Tool: "count"}, {Tool: "fail"},
	}
	for recordedIn, opened := range map[string]map[string]string{
		"legacy": {"auto": "2025-11-25"},
		"modern": {"legacy": "2025-11-25", "auto": "2026-07-28"},
	} {
		t.Run(recordedIn, func(t *testing.T) {
			w := newWorkspace(t)
			record := []string{rig.Bin("mcpbench"), "record", "--", rig.Node(), rig.Script("server.mjs")}
			live := w.client(plan{Command: record, Era: recordedIn, Calls: calls})
			require.Equal(t, "2", live.Get("answers.3.result.content.0.text").Str, live.Raw)
			// A modern client starts the server twice, and the last session has no handshake.
			w.mcpbench(0, "trace", "export", "last", "-o", "counter.jsonl")

			url, stop := w.listening("replay", "counter.jsonl", "--listen", ":0")
			for era, protocol := range opened {
				for _, p := range []plan{{Command: []string{rig.Bin("mcpbench"), "replay", "counter.jsonl"}}, {URL: url}} {
					p.Era, p.Calls = era, calls
					replayed := w.client(p)
					assert.Equal(t, protocol, replayed.Get("protocol").Str)
					for _, path := range []string{"answers.0.result.tools.#.name", "answers.#.result.content", "answers.#.error"} {
						assert.Equal(t, live.Get(path).Raw, replayed.Get(path).Raw, "%s client, %s", era, path)
					}
				}
			}
			status, stderr := stop()
			assert.Zero(t, status, stderr)
		})
	}
}

func TestSamplingElicitationAndProgressOfARealServerReplay(t *testing.T) {
	w := newWorkspace(t)
	calls := []clientCall{
		{Method: "tools/list"},
		{Tool: "trigger-sampling-request", Args: map[string]any{"prompt": "hello"}},
		{Tool: "trigger-elicitation-request"},
		{Tool: "trigger-long-running-operation", Args: map[string]any{"duration": 0.3, "steps": 3}, Progress: true},
		{Method: "resources/list"},
		{Method: "prompts/get", Params: map[string]any{"name": "simple-prompt"}},
	}
	record := append([]string{rig.Bin("mcpbench"), "record", "--"}, npmServer("everything", "stdio")...)
	live := w.client(plan{Command: record, Calls: calls})
	require.JSONEq(t, `[["sampling/createMessage"],["elicitation/create"]]`, live.Get("answers.#.asked").Raw, live.Raw)
	require.NotEmpty(t, live.Get("answers.3.progress").Array())
	w.mcpbench(0, "trace", "export", "last", "-o", "everything.jsonl")

	url, stop := w.listening("replay", "everything.jsonl", "--listen", ":0")
	for _, p := range []plan{{Command: []string{rig.Bin("mcpbench"), "replay", "everything.jsonl"}}, {URL: url}} {
		p.Calls = calls
		replayed := w.client(p)
		for _, path := range []string{"answers.#.result", "answers.#.error", "answers.#.asked"} {
			assert.Equal(t, live.Get(path).Raw, replayed.Get(path).Raw, path)
		}
		assert.NotEmpty(t, replayed.Get("answers.3.progress").Array(), "%v", p.Command)
	}
	status, stderr := stop()
	assert.Zero(t, status, stderr)
}
