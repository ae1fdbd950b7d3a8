package client_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// overHTTP runs a test on the simulated clock against a server of either era.
// Handle answers what follows the handshake, in the request's exchange.
func overHTTP(t *testing.T, opts client.Options, handle func(m wire.Message, send wire.Sink), test func(*client.Session, clock.Clock)) {
	t.Helper()
	var dial wire.Dialer = func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		return func(f wire.Frame) {
			send := func(out wire.Frame) { out.Exchange = f.Exchange; toClient(out) }
			msgs, _ := wire.Parse(f.Data)
			switch m := msgs[0]; {
			case f.Kind == wire.End:
				toClient(wire.Frame{Kind: wire.End, Exit: &wire.Exit{}})
			case wire.IsHandshake(m.Method) && m.Type == wire.Request:
				send(wire.Frame{Data: wire.NewResult(m.ID,
					`{"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}}`)})
			case m.Type == wire.Request:
				handle(m, send)
			}
		}, nil
	}
	sim := new(clock.Sim)
	opts.Clock, opts.HTTP = sim, true
	require.NoError(t, sim.Run(func() {
		s, err := client.Connect(t.Context(), dial, time.Minute, opts)
		if assert.NoError(t, err) {
			test(s, sim)
			s.Close()
		}
	}))
}

func refuseWith(status int, body string, send wire.Sink) {
	send(wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: status}})
	send(wire.Frame{Data: []byte(body)})
	send(wire.Frame{Kind: wire.Done})
}

func TestOnlyARefusalThatBlamesTheSessionEndsIt(t *testing.T) {
	for message, ends := range map[string]bool{
		"Bad Request: No valid session ID provided": true, "Invalid or missing session ID": true, "Session 7f has expired": true,
		"argument too long": false, "session_name is invalid": false, "the session title is too long": false,
	} {
		for _, body := range []string{message, string(wire.NewError("null", -32000, message, ""))} {
			overHTTP(t, client.Options{Legacy: "2025-11-25"}, func(_ wire.Message, send wire.Sink) { refuseWith(400, body, send) },
				func(s *client.Session, _ clock.Clock) {
					call := s.Do(t.Context(), client.Request{Method: trace.CallTool, Timeout: time.Minute})
					assert.Equal(t, ends, call.Outcome == trace.Unavailable, body)
				})
		}
	}
}

func TestACallThatAnExpiryCutOffIsNotTakenForRefused(t *testing.T) {
	overHTTP(t, client.Options{Legacy: "2025-11-25"}, func(m wire.Message, send wire.Sink) {
		if m.Method == "refused" {
			refuseWith(404, "", send)
		}
	}, func(s *client.Session, c clock.Clock) {
		c.AfterFunc(time.Second, func() {
			refused := s.Do(t.Context(), client.Request{Method: "refused", Timeout: time.Minute})
			assert.True(t, client.FoundExpired(&refused) && client.TurnedDown(&refused))
		})
		running := s.Do(t.Context(), client.Request{Method: "running", Timeout: time.Minute})
		assert.Equal(t, trace.Unavailable, running.Outcome)
		assert.False(t, client.TurnedDown(&running))
		_ = clock.Sleep(t.Context(), c, time.Second)
	})
}

func TestAFailureCarriesTheTransportsAdvice(t *testing.T) {
	overHTTP(t, client.Options{}, func(_ wire.Message, send wire.Sink) {
		send(wire.Frame{Kind: wire.Stderr, Data: []byte("mcpbench: log in\n")})
		refuseWith(403, `{"error":"insufficient_scope"}`, send)
	}, func(s *client.Session, _ clock.Clock) {
		call := s.Do(t.Context(), client.Request{Method: trace.CallTool, Timeout: time.Minute})
		assert.Equal(t, "HTTP 403 Forbidden: log in", call.Reason)
		assert.True(t, client.TurnedDown(&call))
	})
}

func TestAListGoesStaleUnlessASubscriptionIsOpen(t *testing.T) {
	var endSubscription func()
	changes := 0
	overHTTP(t, client.Options{Notified: func(wire.Message) { changes++ }}, func(m wire.Message, send wire.Sink) {
		if m.Method == "tools/list" {
			send(wire.Frame{Data: wire.NewResult(m.ID, `{"ttlMs":5000,"tools":[{"name":"good"},`+
				`{"name":"bad","inputSchema":{"properties":{"a":{"type":"object","x-mcp-header":"A"}}}}]}`)})
			return
		}
		send(wire.Frame{Data: wire.NewRequest("", "notifications/subscriptions/acknowledged", m.Params.Raw)})
		endSubscription = func() { send(wire.Frame{Kind: wire.Done}) }
	}, func(s *client.Session, c clock.Clock) {
		staleAfter := func(d time.Duration) bool {
			_ = clock.Sleep(t.Context(), c, d)
			return s.ToolsStale()
		}
		catalog, _ := s.Tools(t.Context(), time.Minute, false)
		assert.Len(t, catalog.Tools, 1, "the tool with a bad header mark is dropped")
		assert.False(t, staleAfter(4*time.Second))
		assert.True(t, staleAfter(time.Second))
		s.WatchTools()
		assert.False(t, staleAfter(time.Hour))
		assert.Zero(t, changes)
		endSubscription()
		assert.True(t, staleAfter(time.Millisecond))
		assert.False(t, staleAfter(time.Second))
		assert.Equal(t, 1, changes, "a change may have been missed")
	})
}
