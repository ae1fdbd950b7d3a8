//go:build interop

package interop

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
)

// offline returns a command that runs in a network namespace with only loopback.
func (w workspace) offline(argv ...string) *exec.Cmd {
	return rig.Command(w.dir, "unshare", slices.Concat(
		[]string{"--map-root-user", "--net", "sh", "-c", `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`, "sh"}, argv)...)
}

func TestConformanceSuitePassesWithUsAsTheClient(t *testing.T) {
	// Extensions that mcpbench does not claim: other ways to get or prove a token, and skills.
	unclaimed := regexp.MustCompile(`^(auth/(enterprise-managed|dpop|wif-)|sep-2640-)`)
	// This one times a reconnection, which it cannot do while forty other clients start.
	const timed = "sse-retry"
	for name, run := range map[string]struct {
		choice []string
		least  int
	}{
		"each in its own revision": {[]string{"--suite", "all"}, 39},
		"the timed one, alone":     {[]string{"--scenario", timed}, 1},
		"all in 2026-07-28":        {[]string{"--requirements", "2026-07-28"}, 35},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			// The suite's servers bind every interface. Its exit status counts the unclaimed extensions.
			out, _ := w.offline(append([]string{
				rig.Node(), rig.Module("@modelcontextprotocol/conformance/dist/index.js"), "client",
				"--command", "node " + rig.Script("conformance-client.mjs"), "--timeout", "120000", "-o", "results",
			}, run.choice...)...).CombinedOutput()
			plain, _ := filepath.Glob(w.path("results/*/checks.json"))
			auth, _ := filepath.Glob(w.path("results/auth/*/checks.json"))
			passed := 0
			for _, file := range slices.Concat(plain, auth) {
				folder, _ := filepath.Rel(w.dir, filepath.Dir(file))
				scenario := strings.TrimPrefix(folder, "results/")
				if unclaimed.MatchString(scenario) || strings.HasPrefix(scenario, timed) && len(plain) > 1 {
					continue
				}
				checks, said := gjson.Parse(w.read(folder+"/checks.json")), w.read(folder+"/stderr.txt")
				bad := checks.Get(`[#(status=="FAILURE")#.description,#(status=="WARNING")#.description]|@flatten`)
				if assert.Equal(t, "[]", bad.Raw, "%s\n%s", folder, said) && assert.True(t, checks.Get(`#(status=="SUCCESS")`).Exists(), folder) {
					passed++
				}
			}
			assert.GreaterOrEqual(t, passed, run.least, "%s", out[max(len(out)-4000, 0):])
			t.Logf("scenarios passed: %d", passed)
		})
	}
}

// A stdioHost speaks to mcpbench a line at a time.
type stdioHost struct {
	t     *testing.T
	cmd   *exec.Cmd
	in    io.WriteCloser
	lines *bufio.Scanner
}

func (w workspace) host(args ...string) *stdioHost {
	h := &stdioHost{t: w.t, cmd: rig.Command(w.dir, rig.Bin("mcpbench"), args...)}
	h.in, _ = h.cmd.StdinPipe()
	out, _ := h.cmd.StdoutPipe()
	h.lines = bufio.NewScanner(out)
	require.NoError(w.t, h.cmd.Start())
	w.t.Cleanup(func() { _ = h.cmd.Process.Kill() })
	h.say(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}`)
	require.Equal(w.t, "private", h.next().Get("result.serverInfo.name").Str)
	h.say(mcptest.Initialized)
	return h
}

func (h *stdioHost) say(line string) {
	_, err := fmt.Fprintln(h.in, line)
	require.NoError(h.t, err)
}

func (h *stdioHost) next() gjson.Result {
	require.True(h.t, h.lines.Scan())
	return gjson.Parse(h.lines.Text())
}

func (h *stdioHost) end() {
	require.NoError(h.t, h.in.Close())
	require.NoError(h.t, h.cmd.Wait())
}

func httpText(t *testing.T, method, url string) string {
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(body)
}

func TestOneLoginServesTwoRecordersAndNoReplayNeedsIt(t *testing.T) {
	w := newWorkspace(t)
	url, stopServer := w.started(rig.Command(w.dir, rig.Node(), rig.Script("oauth-server.mjs")))
	root := strings.TrimSuffix(url, "/mcp")
	refused, _ := rig.Command(w.dir, rig.Bin("mcpbench"), "budget", url).CombinedOutput()
	assert.Contains(t, strings.Join(strings.Fields(string(refused)), " "), "run: mcpbench login --url "+url)

	login := rig.Command(w.dir, rig.Bin("mcpbench"), "login", "--url", url)
	login.Env = append(login.Env, `BROWSER=node -e "fetch(process.argv[1])"`)
	assert.Contains(t, w.run(0, login), "logged in to "+url)

	whoami := func(id int, hosts ...*stdioHost) {
		for _, h := range hosts {
			h.say(mcptest.Request(fmt.Sprint(id), "tools/call", `{"name":"whoami"}`))
		}
		for _, h := range hosts {
			answer := h.next()
			assert.Equal(t, "you are [REDACTED]", answer.Get("result.content.0.text").Str, answer.Raw)
		}
	}
	first, second := w.host("record", "--url", url), w.host("record", "--url", url)
	for round := range 3 {
		if round > 0 {
			httpText(t, http.MethodPost, root+"/expire")
		}
		whoami(round+1, first, second)
	}
	first.end()
	second.end()
	w.mcpbench(0, "trace", "export", "last", "-o", "private.jsonl")

	tokens := gjson.Parse(httpText(t, http.MethodGet, root+"/issued")).Array()
	require.Len(t, tokens, 6, "a pair for the login, and one for each expiry")
	holders := func() (paths []string) {
		require.NoError(t, filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path) // a folder holds nothing
			if slices.ContainsFunc(tokens, func(token gjson.Result) bool { return strings.Contains(string(text), token.Str) }) {
				paths = append(paths, path)
			}
			return err
		}))
		return paths
	}
	require.Len(t, holders(), 1)
	assert.Equal(t, w.path(".local/state/mcpbench/logins"), filepath.Dir(holders()[0]))
	info, err := os.Stat(holders()[0])
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())

	// A project's file gets the login only once it is pinned.
	w.write("borrows.yaml", fmt.Sprintf("servers: {private: {url: %q}}", url))
	refused, _ = rig.Command(w.dir, rig.Bin("mcpbench"), "budget", "--config", "borrows.yaml").CombinedOutput()
	assert.Contains(t, strings.Join(strings.Fields(string(refused)), " "), "run: mcpbench trust private --config")
	w.mcpbench(0, "trust", "private", "--config", "borrows.yaml")
	assert.Contains(t, w.mcpbench(0, "budget", "--config", "borrows.yaml"), "whoami")

	w.mcpbench(0, "logout", "--url", url)
	assert.Empty(t, holders())
	stopServer()
	replay := w.host("replay", "private.jsonl")
	whoami(1, replay)
	replay.end()
}

func TestRequestsGoThroughTheProxyThatTheEnvironmentNames(t *testing.T) {
	w := newWorkspace(t)
	w.write("fake.yaml", "tools: [{name: behind_the_proxy}]")
	address, _ := w.listening("fake", "fake.yaml", "--listen", ":0")
	server, err := url.Parse(strings.TrimSuffix(address, "/mcp"))
	require.NoError(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(server) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" || r.Host != "tools.invalid" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	for user, want := range map[string]string{"me:pw@": "behind_the_proxy", "": "HTTP_PROXY"} {
		budget := rig.Command(w.dir, rig.Bin("mcpbench"), "budget", "http://tools.invalid/mcp")
		budget.Env = append(budget.Env, "HTTP_PROXY=http://"+user+proxy.Listener.Addr().String())
		out, _ := budget.CombinedOutput()
		assert.Contains(t, string(out), want)
	}
}

func TestOnlyAListenerWithALiveServerAsksForATokenBeyondLoopback(t *testing.T) {
	// It prints the status of a request without the token that the listener names, if any, and of one with it.
	const probe = `
const listener = require("node:child_process").spawn("mcpbench", process.argv.slice(1));
listener.stderr.once("data", async (notice) => {
  const url = "http://127.0.0.1:" + /:(\d+)\/mcp/.exec(notice)[1] + "/mcp";
  const status = async (headers) => (await fetch(url, { method: "POST", headers, body: '` + mcptest.Initialize + `' })).status;
  console.log(await status({}), await status({ Authorization: /Bearer \S+/.exec(notice)?.[0] ?? "" }));
  listener.kill();
});`
	w := newWorkspace(t)
	w.write("fake.yaml", "tools: [{name: a}]")
	w.write("servers.yaml", "servers: {a: {command: mcpbench, args: [fake, fake.yaml]}}")
	for args, want := range map[string]string{
		"record --listen 0.0.0.0:0 -- mcpbench fake fake.yaml":           "401 200",
		"serve --listen 0.0.0.0:0 --config servers.yaml":                 "401 200",
		"record --listen 0.0.0.0:0 --no-auth -- mcpbench fake fake.yaml": "200 200",
		"record --listen :0 -- mcpbench fake fake.yaml":                  "200 200",
		"fake fake.yaml --listen 0.0.0.0:0":                              "200 200",
	} {
		assert.Equal(t, want+"\n", w.run(0, w.offline(append([]string{rig.Node(), "-e", probe}, strings.Fields(args)...)...)), args)
	}
}
