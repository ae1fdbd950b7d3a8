//go:build interop

package interop

import (
	"bufio"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func python() string { return filepath.Join(rig.Tools(), "python", "bin", "python") }

func TestTheOwnServerGuide(t *testing.T) {
	w := newWorkspace(t)
	w.write(".bin/python", "#!/bin/sh\nexec "+python()+" \"$@\"\n")
	require.NoError(t, os.Chmod(w.path(".bin/python"), 0o700))
	w.follow("docs/guides/own-server.md")
}

// trackerSuite returns a project with the tracker and the suite that init and one recorded session give.
func trackerSuite(t *testing.T, overHTTP bool) workspace {
	t.Helper()
	w := newWorkspace(t)
	require.NoError(t, os.CopyFS(w.dir, os.DirFS("testdata/tracker")))
	declare := []string{"init", "--env", "TRACKER_BUG", "--", python(), "server.py"}
	record := []string{"session.py", rig.Bin("mcpbench"), "record", "--", python(), "server.py"}
	if overHTTP {
		declare = slices.Concat(declare[:3], []string{"--url", "http://127.0.0.1:${MCPBENCH_PORT}/mcp"}, declare[3:], []string{"--port", "${MCPBENCH_PORT}"})
	}
	w.run(0, w.withBug("", declare...))
	if overHTTP {
		w.recordOverHTTP()
	} else {
		w.run(0, rig.Command(w.dir, python(), record...))
	}
	w.run(0, w.withBug("", "trace", "export", "--scenario", "last", "-o", "scenarios"))
	return w
}

func (w workspace) recordOverHTTP() {
	w.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	address := listener.Addr().(*net.TCPAddr)
	require.NoError(w.t, listener.Close())
	server := rig.Command(w.dir, python(), "server.py", "--port", strconv.Itoa(address.Port))
	recorder := rig.Command(w.dir, rig.Bin("mcpbench"), "record", "--listen", "127.0.0.1:0", "--url", "http://"+address.String()+"/mcp")
	stderr, err := recorder.StderrPipe()
	require.NoError(w.t, err)
	for _, cmd := range []*exec.Cmd{server, recorder} {
		require.NoError(w.t, cmd.Start())
		defer func() {
			_ = cmd.Process.Signal(os.Interrupt) // one that has gone has failed the session already
			_ = cmd.Wait()                       // the status of an interrupted program says nothing
		}()
	}
	line, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(w.t, err)
	require.Eventually(w.t, func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	}, time.Minute, 20*time.Millisecond)
	w.run(0, rig.Command(w.dir, python(), "session.py", regexp.MustCompile(`http://\S+`).FindString(line)))
}

func (w workspace) withBug(bug string, args ...string) *exec.Cmd {
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), args...)
	cmd.Env = append(cmd.Env, "TRACKER_BUG="+bug)
	return cmd
}

// gate returns the first of CI's two commands that fails, or "".
func (w workspace) gate(t *testing.T, bug string) string {
	t.Helper()
	for _, args := range [][]string{{"run"}, {"fuzz", "--allow-writes", "--timeout", "5s", "-o", t.TempDir()}} {
		cmd := w.withBug(bug, append(args, "--db", filepath.Join(t.TempDir(), "traces.db"))...)
		output, _ := cmd.CombinedOutput() // the status is read below
		require.Contains(t, []int{0, 1}, cmd.ProcessState.ExitCode(), "%s", output)
		if !cmd.ProcessState.Success() {
			t.Logf("%s", output)
			return args[0]
		}
	}
	return ""
}

func TestASuiteForYourOwnServerIsSteadyAndCatchesBugs(t *testing.T) {
	for transport, overHTTP := range map[string]bool{"stdio": false, "http": true} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			w := trackerSuite(t, overHTTP)
			require.Empty(t, w.gate(t, ""), "a gate that always fails would catch every bug")
			for range 9 {
				assert.Contains(t, w.run(0, w.withBug("", "run")), "PASS 2 scenarios")
			}
			if overHTTP {
				assert.Equal(t, "run", w.gate(t, "close_not_saved"))
			} else {
				w.plantEachBug(t)
			}

			w.write("server.py", "def broken(:\n")
			assert.Equal(t, 1, strings.Count(w.run(1, w.withBug("", "run", "scenarios/tracker.scenario.yaml")), "SyntaxError"))
		})
	}
}

func (w workspace) plantEachBug(t *testing.T) {
	t.Helper()
	var mu sync.Mutex
	caughtBy := map[string]string{}
	for _, found := range regexp.MustCompile(`BUG [!=]= "(\w+)"`).FindAllStringSubmatch(w.read("server.py"), -1) {
		caughtBy[found[1]] = ""
	}
	require.Len(t, caughtBy, 20)
	t.Run("each", func(t *testing.T) {
		for _, bug := range slices.Sorted(maps.Keys(caughtBy)) {
			t.Run(bug, func(t *testing.T) {
				t.Parallel()
				by := w.gate(t, bug)
				mu.Lock()
				defer mu.Unlock()
				caughtBy[bug] = by
			})
		}
	})
	t.Logf("caught by: %q", caughtBy)
	maps.DeleteFunc(caughtBy, func(_, by string) bool { return by != "" })
	assert.LessOrEqual(t, len(caughtBy), 2, "missed: %v", slices.Sorted(maps.Keys(caughtBy)))
}
