//go:build interop

package interop

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestConformanceSuitePassesThroughRecordAndReplay(t *testing.T) {
	server := filepath.Join(t.TempDir(), "conformance")
	build := exec.Command("go", "build", "-o", server, "github.com/mark3labs/mcp-go/examples/conformance")
	build.Dir = rig.Root()
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			w := newWorkspace(t)
			url, stopServer := w.conformanceServer(server)
			direct := w.conformance(revision, url, "direct")
			require.GreaterOrEqual(t, len(direct.scenarios), 25, "too few scenarios pass directly to show anything")
			stopServer()

			url, stopServer = w.conformanceServer(server)
			proxy, stop := w.listening("record", "--url", url, "--listen", ":0")
			recorded := w.conformance(revision, proxy, "recorded")
			stop()
			stopServer()
			assert.Subset(t, recorded.scenarios, direct.scenarios, "through record")
			assert.Empty(t, direct.lostIn(recorded), "through record")

			w.mcpbench(0, "trace", "export", "all", "-o", "conformance.jsonl")
			replay, stop := w.listening("replay", "conformance.jsonl", "--listen", ":0")
			replayed := w.conformance(revision, replay, "replayed")
			status, stderr := stop()
			assert.Subset(t, replayed.scenarios, direct.scenarios, "against replay")
			assert.Empty(t, direct.lostIn(replayed), "against replay")
			assert.Zero(t, status, stderr)
			t.Logf("scenarios passed: %d directly, %d through record, %d against replay",
				len(direct.scenarios), len(recorded.scenarios), len(replayed.scenarios))
		})
	}
}

// conformanceServer starts mcp-go's example server on loopback.
func (w workspace) conformanceServer(program string) (url string, stop func()) {
	w.t.Helper()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	address := socket.Addr().String()
	require.NoError(w.t, socket.Close())

	cmd := rig.Command(w.dir, program)
	cmd.Env = append(cmd.Env, "CONFORMANCE_ADDR="+address)
	require.NoError(w.t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	w.t.Cleanup(stop)
	require.Eventually(w.t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 20*time.Millisecond)
	return "http://" + address + "/mcp", stop
}

// passes is what held in one run of the suite.
type passes struct {
	// scenarios are those in which some check passed and none failed.
	scenarios []string
	// checks holds each check's status and any message, by scenario and id.
	checks map[string]string
}

// lostIn returns the checks that passed here and not in other, even in a
// scenario that failed as a whole.
func (p passes) lostIn(other passes) (lost []string) {
	for name, status := range p.checks {
		if status == "SUCCESS" && other.checks[name] != status {
			lost = append(lost, name+": "+other.checks[name])
		}
	}
	return lost
}

func (w workspace) conformance(revision, url, folder string) passes {
	w.t.Helper()
	suite := rig.Command(w.dir, rig.Node(), rig.Module("@modelcontextprotocol/conformance/dist/index.js"),
		"server", "--url", url, "--requirements", revision, "--timeout", "10000", "-o", folder)
	// The example server fails some scenarios, so the exit status says nothing.
	out, _ := suite.CombinedOutput()
	files, err := filepath.Glob(w.path(folder + "/*/checks.json"))
	require.NoError(w.t, err)
	require.NotEmpty(w.t, files, "%s", out)

	p := passes{checks: map[string]string{}}
	timestamp := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(w.t, err)
		scenario := timestamp.ReplaceAllString(filepath.Base(filepath.Dir(file)), "")
		checks := gjson.ParseBytes(text)
		for _, check := range checks.Array() {
			name := scenario + " " + check.Get("id").Str + " " + check.Get("name").Str
			if earlier, ok := p.checks[name]; !ok || earlier == "SUCCESS" {
				p.checks[name] = strings.TrimSpace(check.Get("status").Str + " " + check.Get("errorMessage").Str)
			}
		}
		if checks.Get(`#(status=="SUCCESS")`).Exists() && !checks.Get(`#(status=="FAILURE")`).Exists() {
			p.scenarios = append(p.scenarios, scenario)
		}
	}
	return p
}
