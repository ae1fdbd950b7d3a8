package main

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

func TestFollowShowsALiveSessionAsItGrowsAndEndsWithIt(t *testing.T) {
	store, err := recorder.Open(filepath.Join(t.TempDir(), "traces.db"))
	require.NoError(t, err)
	defer store.Close()
	recording := store.Begin(trace.Session{Origin: trace.Recorded}, recorder.Options{})
	defer recording.Close()
	send := func(from trace.Peer, data []byte) {
		recording.Write(trace.Event{Conn: 1, From: from, Side: trace.BothSides, Frame: wire.Frame{Data: data}})
	}
	for change, err := range store.Watch(t.Context(), recorder.Filter{}) {
		require.NoError(t, err)
		require.True(t, change.Session.Live)
		break
	}

	follow := exec.CommandContext(t.Context(), "mcpbench", "trace", "show", "--follow", "--db", store.Path())
	follow.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	pipe, err := follow.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, follow.Start())
	out := bufio.NewReader(pipe)
	await := func(want string) {
		for line := ""; !strings.Contains(line, want); {
			line, err = out.ReadString('\n')
			require.NoError(t, err, want)
		}
	}
	await("live")
	recording.Write(trace.Event{Conn: 1, Open: &trace.Conn{Server: "docs"}})
	send(trace.Client, wire.NewRequest("1", trace.CallTool, `{"name":"search"}`))
	await("c1 tools/call search")
	send(trace.Server, wire.NewResult("1", `{}`))
	await("c1 search ok")
	require.NoError(t, recording.Close())
	rest, err := io.ReadAll(out)
	require.NoError(t, err)
	assert.Contains(t, string(rest), "The session has ended: complete")
	require.NoError(t, follow.Wait())
}
