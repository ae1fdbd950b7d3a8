//go:build interop

package interop

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// aimockReplies has the model of one API meet a rate limit, make two calls at once and then answer.
func aimockReplies(api string) string {
	return strings.ReplaceAll(`
{"match":{"model":"API","userMessage":"Remember","sequenceIndex":0},"response":{"error":{"message":"slow down","type":"rate_limit_error"},"status":429,"retryAfter":1}},
{"match":{"model":"API","userMessage":"Remember","hasToolResult":false},"response":{"toolCalls":[
  {"name":"mcp__memory__search_nodes","arguments":"{\"query\":\"nobody\"}"},
  {"name":"mcp__memory__create_entities","arguments":"{\"entities\":[{\"name\":\"API\",\"entityType\":\"api\",\"observations\":[]}]}"}]}},
{"match":{"model":"API","userMessage":"Remember","toolResultContains":"entityType"},"response":{"content":"It is stored."}},
{"match":{"model":"API","userMessage":"Ramble"},"response":{"content":"It is stored, and","finishReason":"length"}},
{"match":{"model":"API","userMessage":"Hang up","sequenceIndex":0},"response":{"content":"never sent"},"chaos":{"disconnectRate":1}},
{"match":{"model":"API","userMessage":"Hang up"},"response":{"content":"It is stored."}},
{"match":{"model":"API","userMessage":"Insist"},"response":{"error":{"message":"still too fast"},"status":429,"retryAfter":0}}`, "API", api)
}

// startAimock returns the address of aimock's model endpoint, and what ends it.
func startAimock(w workspace, fixtures string) (url string, stop func()) {
	w.write("aimock.json", `{"fixtures":[`+fixtures+`]}`)
	cmd := rig.Command(w.dir, rig.Node(), rig.Module(".bin/llmock"), "--host", "127.0.0.1", "--port", "0", "--fixtures", "aimock.json")
	out, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	w.t.Cleanup(stop)
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(out); url == "" && lines.Scan(); {
		url = address.FindString(lines.Text())
	}
	require.NotEmpty(w.t, url)
	go func() { _, _ = io.Copy(io.Discard, out) }()
	return url, stop
}

func TestTasksOverBothAPIsOfAimock(t *testing.T) {
	for api, base := range map[string]string{"openai": "/v1", "anthropic": ""} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			url, stopModel := startAimock(w, aimockReplies(api))
			server := npmServer("memory")
			w.write("mcpbench.yaml", fmt.Sprintf("model: {api: %s, name: %[1]s, url: %q, key: made-up-0f1e2d3c4b5a}\nservers: {memory: {command: %q, args: [%q], env: {MEMORY_FILE_PATH: %q}}}",
				api, url+base, server[0], server[1], w.path("memory.jsonl")))
			scenario := func(name, task, expect string) {
				w.write(name+".scenario.yaml", "config: mcpbench.yaml\nservers: {memory: {replay: memory.fixture.jsonl}}\ntask: "+task+
					"\nexpect: {task: {answer: {contains: stored}"+expect+"}}")
			}
			scenario("1", "Remember this.", ", calls: [{call: mcp.memory.search_nodes}, {call: mcp.memory.create_entities, args: {entities: [{name: "+api+"}]}}], no_other_writes: true")
			scenario("2", "Ramble on.", "")
			scenario("3", "Hang up once.", "")

			recorded := w.mcpbench(1, "run", "--update", "--allow-writes", "--json")
			assert.Contains(t, w.read("memory.jsonl"), api)
			w.write("insist.yaml", strings.Replace(w.read("2.scenario.yaml"), "Ramble", "Insist", 1))
			assert.Contains(t, w.mcpbench(2, "run", "--live", "insist.yaml"), "still too fast")

			stopModel()
			for _, out := range []string{recorded, w.mcpbench(1, "run", "--json")} {
				assert.JSONEq(t, `["passed","failed","passed"]`, gjson.Get(out, "scenarios.#.task.runs.0.verdict").Raw, out)
				assert.Contains(t, gjson.Get(out, "scenarios.1.task.runs.0.reason").Str, "cut off")
				assert.Positive(t, gjson.Get(out, "scenarios.0.task.input_tokens").Int())
			}
		})
	}
}

func TestAFailedTrialOpensAsATranscriptOnThePage(t *testing.T) {
	w := newWorkspace(t)
	require.NoError(t, os.CopyFS(w.dir, os.DirFS(filepath.Join(rig.Root(), "docs", "guides", "cut-tokens"))))
	w.mcpbench(1, "run", "--profile", "tiny", "--repeat", "4", "--html", "report.html")
	page := openReport(w, "report.html")
	assert.Equal(t, "4", page.eval(`document.querySelectorAll("details.trial").length`))
	assert.Contains(t, page.eval(`document.querySelector("details.trial[open]").innerText`), "I have no way to close tickets.")
	assert.Contains(t, page.eval(`document.body.innerText`), "0-49%")
}
