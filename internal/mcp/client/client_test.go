package client_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestADelayAndATimeoutOnBothClocks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fake.yaml")
	require.NoError(t, os.WriteFile(path, []byte(
		"tools: [{name: quick, replies: [{text: hi, after: 20ms}]}, {name: stuck, replies: [{text: no, after: 1h}]}]"), 0o600))
	spec, err := fakes.Load(path)
	require.NoError(t, err)
	test := func(c clock.Clock) {
		s, err := client.Connect(t.Context(), spec.Server(c).Dial, time.Minute, client.Options{Clock: c})
		require.NoError(t, err)
		defer s.Close()
		assert.Equal(t, "2026-07-28", s.Info.ProtocolVersion)
		quick := s.Do(t.Context(), client.Request{Method: trace.CallTool, Params: `{"name":"quick"}`, Timeout: time.Minute})
		assert.Equal(t, trace.OK, quick.Outcome)
		assert.GreaterOrEqual(t, quick.Latency(), 20*time.Millisecond)
		stuck := s.Do(t.Context(), client.Request{Method: trace.CallTool, Params: `{"name":"stuck"}`, Timeout: 30 * time.Millisecond})
		assert.Equal(t, trace.Timeout, stuck.Outcome)
	}
	test(clock.Real())
	sim := new(clock.Sim)
	require.NoError(t, sim.Run(func() { test(sim) }))
	assert.Equal(t, 50*time.Millisecond, sim.Now())
}

// legacy is an old server. Odd may take a message over by returning true.
func legacy(odd func(m wire.Message, toClient wire.Sink) bool) wire.Dialer {
	return func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		return func(f wire.Frame) {
			msgs, _ := wire.Parse(f.Data)
			switch m := msgs[0]; {
			case f.Kind == wire.End:
				toClient(wire.Frame{Kind: wire.End, Exit: &wire.Exit{}})
			case m.Type != wire.Request || odd(m, toClient):
			case m.Method == "initialize":
				toClient(wire.Frame{Data: wire.NewResult(m.ID, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"old"}}`)})
			default:
				toClient(wire.Frame{Data: wire.NewError(m.ID, -32601, "unknown", "")})
			}
		}, nil
	}
}

func connected(t *testing.T, dial wire.Dialer, test func(*client.Session, clock.Clock)) {
	t.Helper()
	sim := new(clock.Sim)
	var connectErr error
	require.NoError(t, sim.Run(func() {
		var s *client.Session
		s, connectErr = client.Connect(t.Context(), dial, 30*time.Second, client.Options{Clock: sim})
		if connectErr == nil {
			test(s, sim)
		}
	}))
	require.NoError(t, connectErr)
}

func TestAnOldServerThatDiesOnTheProbeIsStartedAgain(t *testing.T) {
	connected(t, legacy(func(m wire.Message, toClient wire.Sink) bool {
		if m.Method == "server/discover" {
			toClient(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 1}})
		}
		return m.Method == "server/discover"
	}), func(s *client.Session, _ clock.Clock) { assert.Equal(t, "2025-06-18", s.Info.ProtocolVersion) })
}

func TestAnOldServerThatIgnoresTheProbeCostsOnlyItsBound(t *testing.T) {
	connected(t, legacy(func(m wire.Message, _ wire.Sink) bool { return m.Method == "server/discover" }),
		func(_ *client.Session, c clock.Clock) { assert.Equal(t, 5*time.Second, c.Now()) })
}

func TestAListThatNeverEndsIsCutAndCountsEachToolOnce(t *testing.T) {
	for name, next := range map[string]func(id string) string{
		"came twice":          func(string) string { return `"x"` },
		`cursor "" came`:      func(string) string { return `""` },
		"limit of 1000 pages": wire.Quote,
	} {
		connected(t, legacy(func(m wire.Message, toClient wire.Sink) bool {
			if m.Method == "tools/list" {
				toClient(wire.Frame{Data: wire.NewResult(m.ID, `{"tools":[{"name":"a"}],"nextCursor":`+next(m.ID)+"}")})
			}
			return m.Method == "tools/list"
		}), func(s *client.Session, _ clock.Clock) {
			catalog, err := s.Tools(t.Context(), time.Second, false)
			require.NoError(t, err)
			assert.Len(t, catalog.Tools, 1)
			assert.Contains(t, catalog.Incomplete, name)
		})
	}
}

func TestAReplyIsFoundAmongNoiseAndUnderARetypedID(t *testing.T) {
	const result = `{"content":[{"type":"hologram"}],"n":9007199254740993}`
	connected(t, legacy(func(m wire.Message, toClient wire.Sink) bool {
		if m.Method == trace.CallTool {
			toClient(wire.Frame{Data: []byte("ready v1")})
			toClient(wire.Frame{Data: append(wire.NewResult(wire.RetypedID(m.ID), result), '\r')})
		}
		return m.Method == trace.CallTool
	}), func(s *client.Session, _ clock.Clock) {
		assert.Equal(t, result, s.Do(t.Context(), client.Request{Method: trace.CallTool, Timeout: time.Second}).Result) //nolint:testifylint // JSONEq would round
	})
}

func TestAServerThatStopsReadingCannotHoldACallPastItsTimeout(t *testing.T) {
	killed := make(chan struct{})
	dial := func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		toServer, err := legacy(func(wire.Message, wire.Sink) bool { return false })(ctx, toClient)
		return func(f wire.Frame) {
			if strings.Contains(string(f.Data), trace.CallTool) {
				<-killed
				return
			}
			toServer(f)
			if f.Kind == wire.End {
				close(killed)
			}
		}, err
	}
	s, err := client.Connect(t.Context(), dial, time.Minute, client.Options{Clock: clock.Real()})
	require.NoError(t, err)
	assert.Equal(t, trace.Timeout, s.Do(t.Context(), client.Request{Method: trace.CallTool, Timeout: 10 * time.Millisecond}).Outcome)
}

func TestNothingIsSentAfterAnInterrupt(t *testing.T) {
	calls := 0
	server := legacy(func(m wire.Message, _ wire.Sink) bool {
		if m.Method == trace.CallTool {
			calls++
		}
		return false
	})
	connected(t, server, func(s *client.Session, _ clock.Clock) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		assert.Equal(t, trace.Timeout, s.Do(ctx, client.Request{Method: trace.CallTool, Timeout: time.Second}).Outcome)
	})
	assert.Zero(t, calls)
}
