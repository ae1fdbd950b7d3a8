//go:build interop

package interop

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// echoServer builds the benchmarks' server, which is fast enough to press the recorder.
func (w workspace) echoServer() string {
	w.t.Helper()
	build := exec.Command("go", "build", "-o", w.path("echo"), "./ci/bench/echo")
	build.Dir = rig.Root()
	w.run(0, build)
	return w.path("echo")
}

func echoCall(n int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"echo","arguments":{"message":"call %[1]d"}}}`+"\n", n)
}

func echoCalls(count int) io.Reader {
	var calls strings.Builder
	for n := range count {
		calls.WriteString(echoCall(n))
	}
	return strings.NewReader(calls.String())
}

// queryStore returns the one value of a query, asked as a user's own SQLite would.
func (w workspace) queryStore(query string) (value string) {
	w.t.Helper()
	db, err := sql.Open("sqlite", w.path(".mcpbench/traces.db"))
	require.NoError(w.t, err)
	defer db.Close()
	require.NoError(w.t, db.QueryRow(query).Scan(&value), query)
	return value
}

// requireEchoes checks that a session has each call once, in order, with its own answer.
func (w workspace) requireEchoes(session string, count int) {
	w.t.Helper()
	n := 0
	gjson.Parse(w.mcpbench(0, "trace", "calls", session, "--json")).ForEach(func(_, call gjson.Result) bool {
		want := fmt.Sprint("call ", n)
		if call.Get("arguments.message").Str != want || call.Get("result.content.0.text").Str != want {
			require.FailNow(w.t, "wrong call", "%s, call %d: %s", session, n, call.Raw)
		}
		n++
		return true
	})
	require.Equal(w.t, count, n)
	frames := 0
	gjson.Get(w.mcpbench(0, "trace", "show", session, "--json"), "timeline").ForEach(func(_, e gjson.Result) bool {
		if e.Get("kind").Str == "data" {
			frames++
		}
		return true
	})
	require.Equal(w.t, 2*count, frames)
}

func TestABurstOfPipelinedCallsLosesNoFrame(t *testing.T) {
	const calls = 100_000
	w := newWorkspace(t)
	record := rig.Command(w.dir, rig.Bin("mcpbench"), "record", "--", w.echoServer())
	record.Stdin = echoCalls(calls)
	require.Equal(t, calls, strings.Count(w.run(0, record), "\n"))
	w.requireEchoes("last", calls)
}

func TestSixteenRecordersAtOnceLoseNoFrame(t *testing.T) {
	const recorders, calls = 16, 3000
	w := newWorkspace(t)
	echo := w.echoServer()
	var wg sync.WaitGroup
	for range recorders {
		wg.Go(func() {
			record := rig.Command(w.dir, rig.Bin("mcpbench"), "record", "--", echo)
			record.Stdin = echoCalls(calls)
			out, err := record.CombinedOutput()
			assert.NotContains(t, string(out), "mcpbench:")
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	sessions := gjson.Parse(w.mcpbench(0, "trace", "list", "--json")).Array()
	require.Len(t, sessions, recorders)
	for _, s := range sessions {
		assert.Equal(t, "complete", s.Get("status").Str)
		w.requireEchoes(s.Get("id").Str, calls)
	}
}

func TestKillsAtRandomMomentsLeaveASoundDatabase(t *testing.T) {
	const kills = 50
	w := newWorkspace(t)
	echo, random := w.echoServer(), rand.New(rand.NewPCG(1, 2))
	var losses []time.Duration
	for i := range kills {
		name := fmt.Sprint("run", i)
		// The first kills come while the database is being made.
		answered := w.killAfter(time.Duration(random.IntN(min(30+10*i, 300)))*time.Millisecond, "record", "--name", name, "--", echo)
		stored := gjson.Get(w.mcpbench(0, "trace", "calls", "--json", "--server", name), `#(outcome=="ok")#`).Array()
		for n, call := range stored {
			require.Equal(t, fmt.Sprint("call ", n), call.Get("result.content.0.text").Str)
		}
		if last := len(answered) - 1; len(stored) <= last {
			losses = append(losses, answered[last].Sub(answered[len(stored)]))
		}
	}
	assert.Equal(t, "ok", w.queryStore(`PRAGMA integrity_check`))
	sessions := gjson.Parse(w.mcpbench(0, "trace", "list", "--json")).Array()
	assert.Greater(t, len(sessions), kills/2)
	for _, s := range sessions {
		assert.Equal(t, "incomplete", s.Get("status").Str)
		w.mcpbench(0, "trace", "show", s.Get("id").Str, "--all")
	}
	// The bound holds under ordinary load, which a test machine is not always under.
	late := 0
	for _, lost := range losses {
		if lost > 50*time.Millisecond {
			late++
		}
	}
	assert.LessOrEqual(t, late, kills/5, "lost: %v", losses)
}

// killAfter makes calls through mcpbench until it kills it, and returns when each was answered.
func (w workspace) killAfter(delay time.Duration, args ...string) (answered []time.Time) {
	w.t.Helper()
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), args...)
	in, err := cmd.StdinPipe()
	require.NoError(w.t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
	for lines := bufio.NewReader(out); ; time.Sleep(200 * time.Microsecond) {
		_, _ = io.WriteString(in, echoCall(len(answered)))
		if _, err := lines.ReadString('\n'); err != nil {
			require.Error(w.t, cmd.Wait())
			return answered
		}
		answered = append(answered, time.Now())
	}
}

func TestADiskThatFillsNeverBreaksTheSession(t *testing.T) {
	const calls = 20_000
	w := newWorkspace(t)
	var stderr strings.Builder
	record := rig.Command(w.dir, "sh", "-c", `ulimit -f 1024 && exec mcpbench record -- "$0"`, w.echoServer())
	record.Stdin, record.Stderr = echoCalls(calls), &stderr
	out, err := record.Output()
	require.NoError(t, err, stderr.String())
	assert.Equal(t, calls, strings.Count(string(out), `"result"`))
	assert.Equal(t, 1, strings.Count(stderr.String(), "recording stopped"), stderr.String())
	assert.Equal(t, "incomplete", gjson.Get(w.mcpbench(0, "trace", "list", "--json"), "0.status").Str)
	assert.Equal(t, "ok", w.queryStore(`PRAGMA integrity_check`))
}
