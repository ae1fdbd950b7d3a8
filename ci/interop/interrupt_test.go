//go:build interop && linux

package interop

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// running lists the live processes of a terminal session.
func running(session int) (found []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // it may have just ended
		name, rest, _ := strings.Cut(string(stat), ") ")
		if fields := strings.Fields(rest); len(fields) > 3 && fields[0] != "Z" && fields[3] == strconv.Itoa(session) {
			found = append(found, name+")")
		}
	}
	return found
}

func TestCtrlCAtAnyMomentLeavesNoProcessAndASoundStore(t *testing.T) {
	const rounds = 12
	w := newWorkspace(t)
	// The server has a child that ignores Ctrl-C, and the other never starts.
	const script = "sleep 600 & exec ./echo"
	w.echoServer()
	servers := fmt.Sprintf("servers:\n  a: {command: sh, args: [-c, %q]}\n", script)
	w.write("hangs.yaml", servers+"  b: {command: sleep, args: ['600']}")
	w.write("live.scenario.yaml", servers+"steps: [{call: mcp.a.echo, args: {message: hi}}]\nrepeat: {times: 1000000}")
	w.write("echo.jsonl", `{"format":"mcpbench-fixture","version":1,"ignore":["message"],"repeat":true}
		{"request":{"method":"tools/list"}}
		{"reply":{"result":{"tools":[{"name":"echo","annotations":{"readOnlyHint":true}}]}}}
		{"request":{"method":"tools/call","params":{"name":"echo","arguments":{"message":"hi"}}}}
		{"reply":{"result":{"content":[]}},"ms":60000}`)
	w.write("simulated.scenario.yaml", "servers: {a: {replay: echo.jsonl, call_timeout: 1h}}\n"+
		"steps: [{call: mcp.a.echo, args: {message: hi}}]\nrepeat: {times: 1000000}")
	w.mcpbench(0, "record", "--", "true")

	random := rand.New(rand.NewPCG(1, 2))
	for name, args := range map[string][]string{
		"record":        {"record", "--", "sh", "-c", script},
		"replay":        {"replay", "echo.jsonl", "--timing", "recorded"},
		"serve":         {"serve", "--config", "hangs.yaml"},
		"budget":        {"budget", "--config", "hangs.yaml"},
		"live run":      {"run", "live.scenario.yaml"},
		"simulated run": {"run", "simulated.scenario.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			var slowest time.Duration
			for round := range rounds {
				// Early moments are the varied ones.
				delay := time.Duration(random.Int64N(int64(time.Millisecond) * int64(5+3*round*round)))
				slowest = max(slowest, workspace{t, w.dir}.interrupt(delay, args))
			}
			t.Log("the slowest exit took", slowest.Round(time.Millisecond))
		})
	}
	assert.Equal(t, "ok", w.queryStore(`PRAGMA integrity_check`))
	assert.Equal(t, "0", w.queryStore(`SELECT count(incomplete) FROM sessions WHERE origin != 'run'`))
	w.mcpbench(0, "trace", "calls", "--summary")
	locks, _ := filepath.Glob(w.path(".mcpbench/*-live-*"))
	assert.Empty(t, locks)
}

// interrupt presses Ctrl-C on a busy mcpbench, and returns how long it took to exit.
func (w workspace) interrupt(delay time.Duration, args []string) time.Duration {
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), args...)
	var output strings.Builder
	cmd.Stderr, cmd.SysProcAttr = &output, &syscall.SysProcAttr{Setsid: true}
	if args[0] == "run" || args[0] == "budget" {
		cmd.Stdout = &output
	}
	in, err := cmd.StdinPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	go func() {
		_, err := io.WriteString(in, handshake)
		for n := 0; err == nil; n++ {
			time.Sleep(100 * time.Microsecond)
			call := echoCall(n)
			if args[0] == "serve" {
				call = strings.Replace(call, "echo", "a__echo", 1)
			}
			_, err = io.WriteString(in, call)
		}
	}()
	time.Sleep(delay)
	require.NoError(w.t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	pressed := time.Now()
	stuck := time.AfterFunc(15*time.Second, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	err = cmd.Wait()
	took := time.Since(pressed)
	require.True(w.t, stuck.Stop(), "Ctrl-C after %v was ignored:\n%s", delay, &output)
	require.NotContains(w.t, output.String(), "goroutine ")
	if cmd.Stdout != nil {
		require.Error(w.t, err, "an interrupted check passed after %v:\n%s", delay, &output)
	}
	require.EventuallyWithT(w.t, func(t *assert.CollectT) {
		assert.Empty(t, running(cmd.Process.Pid), "after %v", delay)
	}, 5*time.Second, 10*time.Millisecond)
	return took
}
