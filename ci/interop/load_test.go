//go:build interop && linux

package interop

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

const (
	window    = 500 // calls in flight
	handshake = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"load","version":"1"}}}` + "\n"
	crashCall = `{"jsonrpc":"2.0","id":"crash","method":"tools/call","params":{"name":"echo","arguments":{"exit":137}}}` + "\n"
)

// load returns the size of a load test; -short makes it a tenth.
func load(full int) int {
	if testing.Short() {
		return full / 10
	}
	return full
}

// A gauge samples what a process holds. A goroutine that leaks shows as memory.
type gauge struct {
	t                   *testing.T
	pid                 int
	mib, threads, files []int
}

func (g *gauge) sample() {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.pid))
	require.NoError(g.t, err)
	field := func(name string) (n int) {
		_, rest, _ := strings.Cut(string(status), name+":")
		_, err := fmt.Sscan(rest, &n)
		require.NoError(g.t, err, name)
		return n
	}
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", g.pid))
	require.NoError(g.t, err)
	g.mib, g.threads, g.files = append(g.mib, field("RssAnon")>>10), append(g.threads, field("Threads")), append(g.files, len(files))
}

// requireFlat holds the mean of the last quarter to that of the second, by which all is warm.
func (g *gauge) requireFlat() {
	g.t.Helper()
	flat := func(name string, samples []int, slack int) {
		var means [4]int
		size := len(samples) / len(means)
		for quarter := range means {
			for _, n := range samples[quarter*size:][:size] {
				means[quarter] += n
			}
			means[quarter] /= size
		}
		g.t.Logf("%s by quarter: %v", name, means)
		assert.LessOrEqual(g.t, means[3], means[1]+slack, name)
	}
	flat("MiB", g.mib, 12)
	flat("threads", g.threads, 4)
	flat("open files", g.files, 6)
}

// A pipelinedHost talks to mcpbench on stdio.
type pipelinedHost struct {
	gauge
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (w workspace) pipelinedHost(args ...string) *pipelinedHost {
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), args...)
	in, err := cmd.StdinPipe()
	require.NoError(w.t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Process.Kill() })
	h := &pipelinedHost{gauge{t: w.t, pid: cmd.Process.Pid}, cmd, in, bufio.NewReaderSize(out, 64<<10)}
	h.ask(handshake)
	return h
}

func (h *pipelinedHost) ask(request string) gjson.Result {
	_, _ = io.WriteString(h.in, request)
	return h.reply()
}

func (h *pipelinedHost) reply() gjson.Result {
	for {
		line, err := h.out.ReadString('\n')
		require.NoError(h.t, err)
		if reply := gjson.Parse(line); reply.Get("id").Exists() {
			return reply
		}
	}
}

// echo sends a window of calls, numbered from first, and requires each one's own answer once.
func (h *pipelinedHost) echo(tool string, first int) {
	var calls strings.Builder
	for n := range window {
		calls.WriteString(strings.Replace(echoCall(first+n), "echo", tool, 1))
	}
	go io.WriteString(h.in, calls.String()) //nolint:errcheck // a failure shows as a missing reply
	var answered [window]bool
	for range window {
		reply := h.reply()
		id := reply.Get("id")
		n := int(id.Int()) - first
		if n < 0 || n >= window || answered[n] || reply.Get("result.content.0.text").Str != "call "+id.Raw {
			require.FailNow(h.t, "wrong reply", reply.Raw)
		}
		answered[n] = true
	}
}

// requireStored checks the store's count of echoes that have their own answer, and of crashes.
func (w workspace) requireStored(echoes, crashes int) {
	w.t.Helper()
	assert.Equal(w.t, fmt.Sprint(echoes, crashes), w.queryStore(`SELECT
		sum(outcome = 'ok' AND arguments ->> 'message' = result ->> '$.content[0].text') || ' ' ||
		sum(outcome = 'unavailable' AND arguments ->> 'exit' = 137) FROM calls`))
	assert.Equal(w.t, "0", w.queryStore(`SELECT count(incomplete) FROM sessions`))
}

func TestAMillionCallsThroughRecordStayFlatAndLoseNoFrame(t *testing.T) {
	w := newWorkspace(t)
	echo, calls := w.echoServer(), load(1_000_000)
	// record ends with its server, so the last session is the long one.
	const crashes, short = 20, 2 * window
	for crash, sent := 1, 0; crash <= crashes; crash++ {
		h, until := w.pipelinedHost("record", "--", echo), crash*short
		if crash == crashes {
			until = calls
		}
		for ; sent < until; sent += window {
			h.echo("echo", sent)
			h.sample()
		}
		_, _ = io.WriteString(h.in, crashCall)
		require.EqualError(t, h.cmd.Wait(), "exit status 137")
		if crash == crashes {
			h.requireFlat()
		}
	}
	w.requireStored(calls, crashes)
	assert.Equal(t, fmt.Sprint(2*calls+crashes*len([]string{"open", "initialize", "its reply", "crash", "end"})),
		w.queryStore(`SELECT sum(events) FROM sessions`))
}

func TestAMillionCallsThroughServeStayFlatAndLoseNoCall(t *testing.T) {
	w := newWorkspace(t)
	w.write("serve.yaml", fmt.Sprintf("servers: {a: &echo {command: %q, restart_backoff: 1ms, required: true}, b: *echo}", w.echoServer()))
	h := w.pipelinedHost("serve", "--config", "serve.yaml", "--capture", "full")
	calls, crashes := load(1_000_000), 0
	for sent := 0; sent < calls; sent += 2 * window {
		h.echo("a__echo", sent)
		crashed := sent%(10*window) == 0
		if crashed {
			require.Contains(t, h.ask(strings.Replace(crashCall, "echo", "a__echo", 1)).Raw, "137")
			crashes++
		}
		h.echo("b__echo", sent+window)
		for ; crashed; time.Sleep(time.Millisecond) {
			crashed = h.ask(strings.Replace(echoCall(0), "echo", "a__echo", 1)).Get("result.isError").Bool()
		}
		h.sample()
	}
	require.NoError(t, h.in.Close())
	require.NoError(t, h.cmd.Wait())
	h.requireFlat()
	t.Log(crashes, "crashes")
	w.requireStored(calls+crashes, crashes) // one more call found each restart
}

func TestARecorderThatOutlivesItsServersStaysFlat(t *testing.T) {
	w := newWorkspace(t)
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), "record", "--listen", ":0", "--", w.echoServer())
	url, stop := w.started(cmd)
	post := func(session, body string, status int) string {
		req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(strings.TrimSpace(body)))
		require.NoError(t, err)
		req.Header.Set("Mcp-Session-Id", session)
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer resp.Body.Close()
		reply, _ := io.ReadAll(resp.Body)
		require.Equal(t, status, resp.StatusCode, "%s", reply)
		return resp.Header.Get("Mcp-Session-Id")
	}
	const callsEach = 10
	g, crashes := gauge{t: t, pid: cmd.Process.Pid}, load(500)
	for range crashes {
		session := post("", handshake, http.StatusOK)
		for n := range callsEach {
			post(session, echoCall(n), http.StatusOK)
		}
		post(session, crashCall, http.StatusBadGateway)
		g.sample()
	}
	stop()
	g.requireFlat()
	w.requireStored(crashes*callsEach, crashes)
}
