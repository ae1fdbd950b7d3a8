//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const notesFake = `tools:
  - name: read
    annotations: {readOnlyHint: true}
    replies: [{when: {path: gone}, tool_error: no such file}, {text: "read {{args}}"}]
  - name: erase
`

// A livePage is mcpbench ui in a project of its own, as its scripts see it.
type livePage struct {
	t                *testing.T
	dir, root, token string
	env              []string
}

func startPage(t *testing.T, env ...string) *livePage {
	t.Parallel()
	p := &livePage{t: t, dir: t.TempDir(), env: env}
	require.NoError(t, os.Mkdir(p.path(".git"), 0o700))
	require.NoError(t, os.WriteFile(p.path("notes.yaml"), []byte(notesFake), 0o600))
	cmd := p.command("ui")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	notice, _ := startReading(t, cmd, cmd.StderrPipe)
	p.root, p.token, _ = strings.Cut(strings.TrimPrefix(notice, "mcpbench: open "), "?token=")
	t.Cleanup(func() {
		_ = cmd.Wait() // its error is the context's
		assert.Equal(t, 0, cmd.ProcessState.ExitCode())
	})
	return p
}

func (p *livePage) path(name string) string { return filepath.Join(p.dir, name) }

func (p *livePage) command(args ...string) *exec.Cmd {
	cmd := recordIn(p.t, p.dir)
	cmd.Args, cmd.Env = append([]string{"mcpbench", "--db", "traces.db"}, args...), append(cmd.Env, p.env...)
	return cmd
}

// agent starts the fake, after a shell script.
func (p *livePage) agent(script string) (call func(tool, arguments string), end func()) {
	return p.agentOf("sh", "-c", script+"exec mcpbench fake notes.yaml")
}

// agentOf starts a recorded server. Its calls return once they are answered.
func (p *livePage) agentOf(server ...string) (call func(tool, arguments string), end func()) {
	cmd := p.command(append([]string{"record", "--name", "notes", "--"}, server...)...)
	in, out := must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	require.NoError(p.t, cmd.Start())
	id := 0
	ask := func(method, params string) {
		id++
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		for answered := false; !answered; {
			require.True(p.t, out.Scan())
			answered = gjson.Get(out.Text(), "id").Exists()
		}
	}
	ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"agent","version":"1"}}`)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	ask("tools/list", `{}`)
	call = func(tool, arguments string) {
		ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
	}
	return call, func() {
		require.NoError(p.t, in.Close())
		require.NoError(p.t, cmd.Wait())
	}
}

func (p *livePage) record(tool, arguments string) {
	call, end := p.agent("")
	call(tool, arguments)
	end()
}

// open makes a POST if there is a body.
func (p *livePage) open(path, body string) io.Reader {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	r := must(http.NewRequestWithContext(p.t.Context(), method, p.root+"api/"+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(r)
	require.NoError(p.t, err)
	p.t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

func (p *livePage) text(path, body string) string {
	return string(must(io.ReadAll(p.open(path, body))))
}

func (p *livePage) json(path, body, pick string) string {
	return gjson.Get(p.text(path, body), pick).Raw
}

// changes returns a function that waits for a line of the stream in which a path exists.
func (p *livePage) changes(query string) func(path string) gjson.Result {
	lines := bufio.NewScanner(p.open("changes?"+query, ""))
	return func(path string) gjson.Result {
		for {
			require.True(p.t, lines.Scan(), "the stream ended before %s", path)
			if found := gjson.Get(lines.Text(), path); found.Exists() {
				return found
			}
		}
	}
}

func TestThePageWaitsForAStoreAndOutlivesIt(t *testing.T) {
	p := startPage(t)
	await := p.changes("failed=true")
	assert.Equal(t, "[]", await("conversations").Raw)
	assert.Equal(t, "[]", p.json("calls", "", "calls"))
	assert.NoFileExists(t, p.path("traces.db"))

	p.record("read", `{"path":"fine"}`)
	p.record("read", `{"path":"gone"}`)
	assert.JSONEq(t, `[2,"tool_error"]`, await("calls.0").Get("[id,outcome]").Raw)
	assert.JSONEq(t, `[["agent","notes",2,1]]`, p.changes("")("conversations.#.[title,about,calls,failed]").Raw)

	for _, file := range must(filepath.Glob(p.path("traces.db*"))) {
		require.NoError(t, os.Remove(file))
	}
	assert.Contains(t, await("error").Str, "deleted")
	p.record("erase", `{}`)
	assert.Equal(t, `["mcp.notes.erase"]`, p.json("calls", "", "calls.#.tool"))
}

func TestThePageGivesLogsFindingsAndTokens(t *testing.T) {
	p := startPage(t)
	call, end := p.agent("echo warming up >&2; echo stray; ")
	call("read", `{"id":9007199254740993}`)
	call("erase", `{}`)
	end()
	assert.JSONEq(t, `[["notes","exit status 0",["warming up"]]]`, p.json("logs?conversation=1", "", "servers.#.[name,status,stderr.#.text]"))
	assert.Contains(t, p.json("logs", "", "findings.0.message"), "stray")
	assert.Equal(t, `["mcp.notes.read"]`, p.json("tokens?text=READ", "", "tools.#(result_tokens>0)#.tool"))
	assert.Equal(t, `["mcp.notes.read","mcp.notes.erase"]`, p.json("tokens", "", "definitions.#(tokens>0)#.name"))
	assert.Equal(t, "[]", p.json("calls?conversation=2", "", "calls"))
	assert.Equal(t, `"{\"id\":9007199254740993}"`, p.json("calls/1", "", "arguments"))
	assert.Equal(t, inStore(t, p.dir, "", "trace", "show", "c1", "--json"), p.text("calls/1/json", ""))
}

func TestThePageSendsAWriteOnlyWithConsent(t *testing.T) {
	p := startPage(t)
	call, end := p.agent("")
	call("erase", `{}`)
	call("read", `{}`)
	end()
	assert.JSONEq(t, `["not sent",true,0]`, p.json("calls/1/retry", `{}`, "[verdict,skipped.0.write,stored]"))
	assert.JSONEq(t, `["not sent",true,0]`, p.json("calls/2/retry", `{"history":true}`, "[verdict,skipped.0.write,stored]"))
	assert.Equal(t, "2", p.json("calls", "", "calls.#"))
	assert.JSONEq(t, `["still works",4]`, p.json("calls/2/retry", `{"history":true,"allow_writes":true}`, "[verdict,stored]"))
}

func TestThePageRunsNoCommandOfSomeoneElsesStore(t *testing.T) {
	p := startPage(t)
	p.env = []string{"HOME=" + t.TempDir()}
	call, end := p.agent("touch started; ")
	call("read", `{}`)
	end()
	require.NoError(t, os.Remove(p.path("started")))
	assert.Contains(t, p.text("calls/1/retry", `{"allow_writes":true}`), "not recorded by you")
	assert.NoFileExists(t, p.path("started"))
}

func TestThePageShowsAndStoresNoSecret(t *testing.T) {
	const known, typed = "correct-horse-battery-staple", "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	p := startPage(t, "NOTES_TOKEN="+known)
	call, end := p.agent("echo $NOTES_TOKEN >&2; ")
	call("read", `{"path":"`+known+`"}`)
	end()
	shown := p.text("calls/1/retry", `{}`) + p.text("calls/1/retry", `{"arguments":"{\"path\":\"`+typed+`\"}"}`) + p.text("calls/3/keep", `{"file":"a.scenario.yaml"}`)
	assert.Equal(t, 2, strings.Count(shown, `"still works"`))
	for _, path := range []string{"calls", "calls/1", "calls/2/json", "calls/3", "logs", "tokens"} {
		shown += p.text(path, "")
	}
	for _, file := range append(must(filepath.Glob(p.path("traces.db*"))), must(filepath.Glob(p.path("a.*")))...) {
		content, _ := os.ReadFile(file) // the WAL may have gone since
		shown += string(content)
	}
	assert.Contains(t, shown, "REDACTED")
	assert.NotContains(t, shown, known)
	assert.NotContains(t, shown, typed)
}

func TestThePageKeepsACallOfALiveSessionAndOverwritesNothing(t *testing.T) {
	p := startPage(t)
	await := p.changes("")
	call, end := p.agent("")
	defer end()
	call("read", `{"path":"fine"}`)
	await(`calls.#(outcome=="ok")`)

	assert.Equal(t, `"mcpbench run 'my tests/a.scenario.yaml'"`, p.json("calls/1/keep", `{"file":"my tests/a.scenario.yaml"}`, "run"))
	assert.Contains(t, inStore(t, p.dir, "", "run", "my tests/a.scenario.yaml"), "PASS")

	outside := t.TempDir()
	require.NoError(t, os.Symlink(outside, p.path("link")))
	for file, why := range map[string]string{
		"my tests/a.scenario.yaml":   "already there",
		"notes.yaml":                 "does not end in .scenario.yaml",
		"../a.scenario.yaml":         "not a place",
		"link/a.scenario.yaml":       "not a place",
		outside + "/a.scenario.yaml": "not a place",
	} {
		assert.Contains(t, p.text("calls/1/keep", fmt.Sprintf(`{"file":%q}`, file)), why)
	}
	assert.Empty(t, must(os.ReadDir(outside)))
}

func TestALargeSuiteLeavesAConversationOnThePage(t *testing.T) {
	p := startPage(t)
	p.record("read", `{}`)
	for n := range 30 {
		scenario := "{servers: {notes: {fake: notes.yaml}}, steps: [{call: mcp.notes.read}]}"
		require.NoError(t, os.WriteFile(p.path(fmt.Sprint(n, ".scenario.yaml")), []byte(scenario), 0o600))
	}
	inStore(t, p.dir, "", "run")
	assert.JSONEq(t, `[21,"agent",true]`, p.changes("")("conversations").Get("[#,0.title,1.simulated]").Raw)
}

func TestThePageWarnsOfATestThatWritesToYourOwnServer(t *testing.T) {
	p := startPage(t)
	require.NoError(t, os.WriteFile(p.path("server.sh"), []byte("exec mcpbench fake notes.yaml\n"), 0o600))
	call, end := p.agentOf("sh", "server.sh")
	call("erase", `{}`)
	end()
	kept := gjson.Parse(p.text("calls/1/keep", `{"file":"a.scenario.yaml"}`))
	assert.True(t, kept.Get("live").Bool(), kept.Raw)
	assert.Contains(t, kept.Get("warnings.0").Str, "not read-only")
	assert.Contains(t, inStore(t, p.dir, "", "run"), "PASS")
}

func TestThePageKeepsTheEditedRetryOfAScenariosCall(t *testing.T) {
	p := startPage(t, "OF_THE_SHELL=leaked")
	for name, text := range map[string]string{
		"mcpbench.yaml":   `servers: {notes: {command: sh, args: [-c, 'echo "shell=$OF_THE_SHELL" >>seen; exec mcpbench fake notes.yaml']}}`,
		"a.scenario.yaml": "{config: mcpbench.yaml, steps: [{call: mcp.notes.read, args: {path: first}}]}",
	} {
		require.NoError(t, os.WriteFile(p.path(name), []byte(text), 0o600))
	}
	inStore(t, p.dir, "", "run")
	assert.Equal(t, "2", p.json("calls/1/retry", `{"arguments":"{\"path\":\"edited\"}"}`, "stored"))
	p.text("calls/2/keep", `{"file":"b.scenario.yaml"}`)
	assert.Contains(t, string(must(os.ReadFile(p.path("b.scenario.yaml")))), "path: edited")
	assert.Equal(t, "3", p.json("calls/2/retry", `{}`, "stored"))
	assert.NotContains(t, string(must(os.ReadFile(p.path("seen")))), "leaked")
}

func TestAFifthTabPausesTheFirst(t *testing.T) {
	p := startPage(t)
	first := p.changes("")
	for range 4 {
		p.changes("")("conversations")
	}
	assert.True(t, first("paused").Bool())
}

func TestThePageWarnsOfATestThatLacksASecretForYourOwnServer(t *testing.T) {
	p := startPage(t)
	require.NoError(t, os.WriteFile(p.path("server.sh"), []byte("exec mcpbench fake notes.yaml\n"), 0o600))
	call, end := p.agentOf("sh", "server.sh")
	call("read", `{"password":"Tr0ub4dor-3"}`)
	end()
	assert.Contains(t, p.json("calls/1/keep", `{"file":"a.scenario.yaml"}`, "warnings"), "a secret that was not stored: REDACTED-")
}
