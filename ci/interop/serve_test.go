//go:build interop && unix

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// served runs a plan through serve, on stdio or HTTP, and waits for serve to end.
func (w workspace) served(overHTTP bool, p plan) gjson.Result {
	args := []string{"serve", "--config", "serve.yaml"}
	if !overHTTP {
		p.Command = append([]string{rig.Bin("mcpbench")}, args...)
		return w.client(p)
	}
	url, stop := w.listening(append(args, "--listen", ":0")...)
	defer stop()
	p.URL = url
	return w.client(p)
}

func onEachTransportAndEra(t *testing.T, test func(t *testing.T, overHTTP bool, era string)) {
	for name, overHTTP := range map[string]bool{"stdio": false, "http": true} {
		for _, era := range []string{"legacy", "modern"} {
			t.Run(name+"/"+era, func(t *testing.T) { test(t, overHTTP, era) })
		}
	}
}

// tracked declares a server that adds its process id to the file NAME.pids.
func tracked(name string, argv []string) string {
	args, _ := json.Marshal(append([]string{"-c", `echo $$ >>` + name + `.pids; exec "$@"`, "sh"}, argv...))
	return fmt.Sprintf("  %s: {command: sh, args: %s, required: true, start_timeout: 60s, restart_backoff: 1h}\n", name, args)
}

func (w workspace) pids(server string) (pids []int) {
	text, _ := os.ReadFile(w.path(server + ".pids"))
	for field := range strings.FieldsSeq(string(text)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestTheTypeScriptClientWorksThroughServeOverThreeServers(t *testing.T) {
	onEachTransportAndEra(t, func(t *testing.T, overHTTP bool, era string) {
		w := newWorkspace(t)
		w.write("a.txt", "hello")
		w.write("serve.yaml", "servers:\n"+tracked("files", npmServer("filesystem", w.dir))+
			tracked("memory", npmServer("memory"))+tracked("demo", npmServer("everything", "stdio"))+`
policy:
  allow: [mcp.files, mcp.memory.read_graph, mcp.demo.echo, mcp.demo.trigger-long-running-operation]
  deny: [mcp.files.move_file]
  risk: {test: [mcp.files.create_directory, mcp.demo]}`)
		go func() { // the client makes a folder when it is time
			for t.Context().Err() == nil {
				time.Sleep(200 * time.Millisecond)
				if _, err := os.Stat(w.path("kill-now")); err == nil {
					pids := w.pids("demo")
					assert.NoError(t, syscall.Kill(pids[len(pids)-1], syscall.SIGKILL))
					return
				}
			}
		}()
		type args = map[string]any
		const slow = "demo__trigger-long-running-operation"
		read := clientCall{Tool: "files__read_text_file", Args: args{"path": w.path("a.txt")}}
		out := w.served(overHTTP, plan{Era: era, Calls: []clientCall{
			0: {Method: "tools/list"},
			1: {Tool: "demo__echo", Args: args{"message": "hi"}},
			2: {Tool: slow, Args: args{"duration": 0.6, "steps": 3}, Progress: true},
			3: {Tool: "files__move_file", Args: args{"source": w.path("a.txt"), "destination": w.path("b.txt")}},
			4: {Tool: "files__write_file", Args: args{"path": w.path("c.txt"), "content": "x"}},
			5: {Tool: "files__create_directory", Args: args{"path": w.path("kill-now")}},
			6: {Tool: slow, Args: args{"duration": 50, "steps": 1}},
			7: read,
			8: {Tool: "memory__read_graph"},
		}})
		assert.Equal(t, era == "modern", out.Get("protocol").Str == "2026-07-28")
		answers := out.Get("answers").Array()
		text := func(i int) string { return answers[i].Get("result.content.0.text").Str }
		assert.Contains(t, answers[0].Get("result.tools.#.name").Raw, `"memory__read_graph"`)
		assert.NotContains(t, answers[0].Get("result.tools.#.name").Raw, "move_file")
		assert.Equal(t, "Echo: hi", text(1))
		assert.Contains(t, answers[2].Get("progress").Raw, "[1,2")
		assert.Contains(t, answers[3].Get("error.message").Str, "denied")
		assert.NoFileExists(t, w.path("b.txt"))
		assert.Equal(t, `["elicitation/create"]`, answers[4].Get("asked").Raw)
		assert.Contains(t, text(4), "approval was not given")
		assert.NoFileExists(t, w.path("c.txt"))
		assert.True(t, answers[6].Get("result.isError").Bool())
		assert.Contains(t, text(6), "SIGKILL")
		assert.Equal(t, "hello", text(7))
		assert.Contains(t, text(8), "entities")

		for _, server := range []string{"files", "memory", "demo"} {
			require.NotEmpty(t, w.pids(server))
			for _, pid := range w.pids(server) {
				assert.Eventually(t, func() bool { return syscall.Kill(pid, 0) != nil }, 10*time.Second, 50*time.Millisecond, server)
			}
		}
	})
}

func TestAHiddenToolOfARemoteServerIsNeverReachedThroughServe(t *testing.T) {
	for _, kind := range []string{"http", "sse"} {
		w := newWorkspace(t)
		url, stop := w.started(rig.Command(w.dir, rig.Node(), rig.Script("server.mjs"), kind))
		w.write("serve.yaml", fmt.Sprintf("servers: {far: {url: %q, transport: %s}}\n", url, kind)+
			"policy: {deny: [mcp.far.count], approval: {write: auto}}")
		onEachTransportAndEra(t, func(t *testing.T, overHTTP bool, era string) {
			out := workspace{t, w.dir}.served(overHTTP, plan{Era: era, Calls: []clientCall{
				{Tool: "far__count"}, {Tool: "far__echo", Args: map[string]any{"message": "hi"}},
			}})
			assert.Contains(t, out.Get("answers.0.error.message").Str, "denied")
			assert.Equal(t, "hi", out.Get("answers.1.result.content.0.text").Str)
		})
		direct := w.client(plan{URL: url, SSE: kind == "sse", Calls: []clientCall{{Tool: "count"}}})
		assert.Equal(t, "1", direct.Get("answers.0.result.content.0.text").Str, "the first call that the server has counted")
		stop()
	}
}

func TestTheTypeScriptClientApprovesAWriteThroughServe(t *testing.T) {
	onEachTransportAndEra(t, func(t *testing.T, overHTTP bool, era string) {
		w := newWorkspace(t)
		w.write("serve.yaml", "servers:\n"+tracked("files", npmServer("filesystem", w.dir)))
		write := clientCall{Tool: "files__write_file", Args: map[string]any{"path": w.path("a.txt"), "content": "approved"}}
		out := w.served(overHTTP, plan{Era: era, Accept: true, Calls: []clientCall{write, write}})
		assert.JSONEq(t, `[["elicitation/create"],["elicitation/create"]]`, out.Get("answers.#.asked").Raw, "once for each call")
		assert.Equal(t, "approved", w.read("a.txt"))
	})
}
