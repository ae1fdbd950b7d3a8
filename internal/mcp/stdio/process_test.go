//go:build unix

package stdio

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/mcptest"
	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// startGrandchild starts a grandchild that ignores SIGTERM and holds stdout, and prints its pid.
const startGrandchild = `sh -c 'trap "" TERM; echo $$; exec sleep 600' &`

func shell(script string) Process {
	return Process{Argv: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}}
}

// TestMain lets the test binary stand in for a wrapper that is killed.
func TestMain(m *testing.M) {
	if script := os.Getenv("TRANSPORT_TEST_WRAP"); script != "" {
		_, _ = Serve(context.Background(), os.Stdin, os.Stdout, os.Stderr, shell(script).Dial)
		return
	}
	goleak.VerifyTestMain(m)
}

func requireGone(t *testing.T, pid string) {
	t.Helper()
	_, err := strconv.Atoi(pid)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
			return bytes.Contains(stat, []byte(") Z ")) // dead, in a container that reaps nothing
		}
		return exec.Command("sh", "-c", "kill -0 "+pid).Run() != nil
	}, mcptest.Patience, 20*time.Millisecond)
}

func TestAnyBytesPassThroughUnchanged(t *testing.T) {
	t.Parallel()
	piece := rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.Map(rapid.SampledFrom([]string{
		"\n", "\r\n", wire.BOM, "\xe6", "\xbc\xa2", mcptest.Initialize, mcptest.InitializeResult, strings.Repeat("x", 70000),
	}), func(s string) []byte { return []byte(s) }))
	rapid.Check(t, func(rt *rapid.T) {
		pieces := rapid.SliceOfN(piece, 0, 12).Draw(rt, "pieces")
		cat := Process{Argv: []string{"cat"}, Partial: rapid.Bool().Draw(rt, "partial")}
		serve := Serve
		if cat.Partial {
			serve = Relay
		}
		var reads []io.Reader
		for _, p := range pieces {
			reads = append(reads, bytes.NewReader(p))
		}
		var out bytes.Buffer
		exit, err := serve(t.Context(), io.MultiReader(reads...), &out, io.Discard, cat.Dial)
		require.NoError(rt, err)
		require.Equal(rt, wire.Exit{}, exit)
		require.True(rt, bytes.Equal(bytes.Join(pieces, nil), out.Bytes()))
	})
}

func TestLinesArriveWholeAndAsWritten(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(`printf 'ready v1\n{"status":200}\n\357\273\277{}\r\n\346'; sleep 0.02; printf '\274\242\377\n'`).Dial)
	for _, want := range []string{"ready v1", `{"status":200}`, wire.BOM + "{}\r", "漢\xff"} {
		assert.Equal(t, want, server.Line())
	}
}

func TestLargeMessagesPassBothWays(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, Process{Argv: []string{"cat"}}.Dial)
	for _, size := range []int{70000, 5 << 20, 64 << 20} {
		line := bytes.Repeat([]byte("x"), size)
		server.Send(wire.Frame{Data: line})
		assert.True(t, bytes.Equal(line, server.Await(wire.Data).Data), "%d bytes", size)
	}
}

func TestEndlessLineEndsTheServerWithANamedError(t *testing.T) {
	server := mcptest.DialReal(t, Process{Argv: []string{"cat", "/dev/zero"}}.Dial)
	assert.Equal(t, stream.ErrTooLarge.Error(), server.Await(wire.End).Exit.Reason)
}

func TestPartialOutputIsNotHeldUp(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, Process{Argv: []string{"cat"}, Partial: true}.Dial)
	server.Send(wire.Frame{Data: []byte("no newline"), Partial: true})
	assert.Equal(t, wire.Frame{Data: []byte("no newline"), Partial: true}, server.Await(wire.Data))
}

func TestUnreadStderrDoesNotStallTheSession(t *testing.T) {
	t.Parallel()
	unread, errOut := io.Pipe()
	defer unread.Close()
	var out bytes.Buffer
	_, err := Serve(t.Context(), strings.NewReader(mcptest.Initialize+"\n"), &out, errOut, shell(`head -c 4000000 /dev/zero >&2; echo answer`).Dial)
	require.NoError(t, err)
	assert.Equal(t, "answer\n", out.String())
}

func TestStderrReachesAReaderWhole(t *testing.T) {
	t.Parallel()
	var errOut bytes.Buffer
	_, err := Serve(t.Context(), strings.NewReader(mcptest.Initialize+"\n"), io.Discard, &errOut, shell(`head -c 4000000 /dev/zero >&2`).Dial)
	require.NoError(t, err)
	assert.Equal(t, 4000000, errOut.Len())
}

func TestDeathKeepsTheFragmentAndIsNoticedDespiteAGrandchild(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(startGrandchild+`read call; printf '{"jsonrpc":"2.0","id":3,"res'; exit 137`).Dial)
	grandchild := server.Line()
	server.Say(0, mcptest.Request("3", "tools/call", ""))
	assert.Equal(t, wire.Frame{Data: []byte(`{"jsonrpc":"2.0","id":3,"res`), Partial: true}, server.Await(wire.Data))
	assert.Equal(t, &wire.Exit{Code: 137, Leftover: true}, server.Await(wire.End).Exit)
	requireGone(t, grandchild)
}

func TestDeathIsNoticedWhenAProcessOutsideTheGroupHoldsStdout(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("needs setsid")
	}
	server := mcptest.DialReal(t, shell(`setsid sh -c 'echo $$; exec sleep 60' & read go; echo last`).Dial)
	pid, err := strconv.Atoi(server.Line())
	require.NoError(t, err)
	escaped, _ := os.FindProcess(pid)
	defer escaped.Kill() //nolint:errcheck // it is only tidying
	server.Say(0, "")
	assert.Equal(t, "last", server.Line())
	assert.Equal(t, &wire.Exit{}, server.Await(wire.End).Exit)
}

func TestCloseEscalatesUntilTheWholeGroupIsGone(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(`trap "" TERM; `+startGrandchild+` while :; do echo chatter >&2; sleep 0.2; done`).Dial)
	grandchild := server.Line()
	exit := server.Close()
	assert.Equal(t, "SIGKILL", exit.Signal)
	assert.True(t, exit.Forced)
	requireGone(t, grandchild)
}

func TestAServerThatItsClientGaveUpOnWasForced(t *testing.T) {
	t.Parallel()
	process := shell(`cat >/dev/null; echo closed; exec sleep 600`)
	process.Grace = time.Hour
	server := mcptest.DialReal(t, process.Dial)
	server.Send(wire.Frame{Kind: wire.End})
	assert.Equal(t, "closed", server.Line())
	server.Send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: stream.SIGKILL}})
	assert.True(t, server.Await(wire.End).Exit.Forced)
}

func TestCloseWaitsForPendingReplies(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(`cat >/dev/null; sleep 3; echo '`+mcptest.Result("1", "{}")+`'`).Dial)
	server.Say(0, mcptest.Request("1", "tools/call", ""))
	server.Send(wire.Frame{Kind: wire.End})
	assert.Equal(t, mcptest.Result("1", "{}"), server.Line())
	assert.Equal(t, &wire.Exit{}, server.Await(wire.End).Exit)
}

func TestCloseWaitsForTheReplyToARequestWithoutALineEnd(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	server := shell(`cat >/dev/null; sleep 3; echo answer`)
	server.Partial = true
	exit, err := Relay(t.Context(), strings.NewReader(mcptest.Initialize), &out, io.Discard, server.Dial)
	require.NoError(t, err)
	assert.Equal(t, []any{wire.Exit{}, "answer\n"}, []any{exit, out.String()})
}

func TestServerThatClosesItsOutputIsEnded(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(`read call; exec >&-; cat >/dev/null; exit 3`).Dial)
	server.Say(0, mcptest.Request("1", "tools/call", ""))
	assert.Equal(t, 3, server.Await(wire.End).Exit.Code)
}

func TestSignalReleasesASendToAServerThatDoesNotRead(t *testing.T) {
	t.Parallel()
	server := mcptest.DialReal(t, shell(`head -c 1 >/dev/null; echo full; exec sleep 600`).Dial)
	sent := make(chan bool)
	go func() {
		server.Say(0, strings.Repeat("x", 4<<20))
		close(sent)
	}()
	server.Line()
	server.Send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGKILL"}})
	mcptest.Take(t, sent)
	assert.Equal(t, &wire.Exit{Code: 137, Signal: "SIGKILL"}, server.Await(wire.End).Exit)
}

func TestContextEndSendsItsSignal(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	server := mcptest.NewPeer(t, clock.Real())
	_, err := shell(`echo up; exec sleep 600`).Dial(ctx, server.Receive)
	require.NoError(t, err)
	server.Line()
	cancel(stream.Signal("SIGUSR1"))
	assert.Equal(t, "SIGUSR1", server.Await(wire.End).Exit.Signal)
}

func TestNothingSurvivesAKilledWrapper(t *testing.T) {
	t.Parallel()
	wrapper := exec.Command(os.Args[0])
	wrapper.Env = []string{"TRANSPORT_TEST_WRAP=" + startGrandchild + " wait"}
	_, err := wrapper.StdinPipe()
	require.NoError(t, err)
	out, err := wrapper.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, wrapper.Start())
	grandchild, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, wrapper.Process.Kill())
	require.Error(t, wrapper.Wait())
	requireGone(t, strings.TrimSpace(grandchild))
}

func TestServerGetsOnlyItsOwnEnvironmentAndPath(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "own"), []byte("#!/bin/sh\necho \"[$OUTER]\"\n"), 0o700))
	t.Setenv("OUTER", "leaked")
	assert.Equal(t, "[]", mcptest.DialReal(t, Process{Argv: []string{"own"}, Env: []string{"PATH=" + dir}}.Dial).Line())
	assert.Equal(t, "[]", mcptest.DialReal(t, Process{Argv: []string{"./own"}, Dir: dir}.Dial).Line())
}

func TestStartFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	for want, p := range map[string]Process{
		"/no/such/file: no such file or directory":           {Argv: []string{"/no/such/file"}},
		"no-such-server: executable file not found in $PATH": {Argv: []string{"no-such-server"}},
		"working folder /no/such: no such file or directory": {Argv: []string{"cat"}, Dir: "/no/such"},
		"the server has no command":                          {},
	} {
		_, err := p.Dial(t.Context(), nil)
		assert.EqualError(t, err, want)
	}
}
