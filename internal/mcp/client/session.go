// Package client is one MCP client session over the seam, on either clock.
// mcp-go negotiates the protocol; requests and replies stay raw JSON.
package client

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Options say how a session behaves. Only Clock is required.
type Options struct {
	Clock clock.Clock
	// Legacy, if set, is the revision to open with, without probing first.
	Legacy string
	// LastID is the request id after which the session counts on.
	LastID uint64
	// HTTP numbers each request's exchange, so that a status can be tied to it.
	HTTP bool
	// SilentTimeout sends no cancellation when a request is given up.
	SilentTimeout bool
	// ReadsMalformed fails a request on a line that has its id and is not valid JSON.
	ReadsMalformed bool
	// RejectsPage, if set, returns why a page of tools costs the whole list, or "".
	RejectsPage func(result string) string
	// WaitsOnBrokenStream leaves a request waiting when its response ends without the reply.
	WaitsOnBrokenStream bool
	Capabilities        mcp.ClientCapabilities
	// Answer is as in Request, for what the server asks between requests.
	Answer func(method, params string) string
	// DefaultAnswer, if set, answers what no other Answer does.
	DefaultAnswer func(method, params string) string
	// Notified gets each notification but progress. It must not wait.
	Notified func(wire.Message)
	// Ended is told when a session that Connect returned ends, for any reason,
	// before the requests in flight fail. It must not wait.
	Ended func(wire.Exit)
}

// A Session is a connection whose handshake is done. It is safe for concurrent use.
type Session struct {
	// Info is what the server said of itself.
	Info *mcp.InitializeResult
	// Greeting is the result of initialize as it was sent. It is empty in the stateless protocol.
	Greeting string

	opts Options
	send wire.Sink
	// meta is the members of _meta that a modern request must carry.
	meta  string
	ended clock.Latch
	// unauthorized is set by a 401 or a 403.
	unauthorized atomic.Bool

	mu       sync.Mutex
	lastID   uint64
	requests wire.InFlight[*roundTrip]
	// gaveUp holds when each Asker last gave a request up.
	gaveUp map[any]time.Duration
	ready  bool
	exit   *wire.Exit
	// killReason is why we ended the session ourselves.
	killReason string
	tools      toolsFreshness
}

func dialSession(ctx context.Context, dial wire.Dialer, opts Options) (*Session, error) {
	s := &Session{opts: opts, lastID: opts.LastID, ended: opts.Clock.NewLatch(), gaveUp: map[any]time.Duration{}}
	send, err := dial(ctx, wire.Join(s.receive))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send = send
	return s, err
}

func (s *Session) end(exit wire.Exit, fault string) {
	s.mu.Lock()
	if s.exit != nil {
		s.mu.Unlock()
		return
	}
	exit.Reason = cmp.Or(s.killReason, exit.Reason)
	s.exit = &exit
	lost, ready := s.requests.All(), s.ready
	for _, request := range lost {
		s.requests.Remove(request)
	}
	s.mu.Unlock()

	if ready && s.opts.Ended != nil {
		s.opts.Ended(exit)
	}
	for _, request := range lost {
		t := request.Value
		t.call.Outcome, t.call.Fault = trace.Unavailable, fault
		t.call.Reason = "the server ended during the call: " + exit.String()
		t.done.Open()
	}
	s.ended.Open()
}

// sendKill ends the server at once, and does not wait.
func (s *Session) sendKill(why string) {
	s.mu.Lock()
	s.killReason = cmp.Or(s.killReason, why)
	s.mu.Unlock()
	s.send(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: "SIGKILL"}})
}

// closeGrace is longer than a live transport takes over its own escalation, so
// it runs out only for a stand-in that ignores a close.
const closeGrace = 10 * time.Second

// Close ends the session in order, or by force if the server ignores that, and
// waits until the server has gone.
func (s *Session) Close() {
	s.mu.Lock()
	open := s.requests.All()
	s.mu.Unlock()
	// Sends can block on a server that does not read, and the wait must not.
	s.opts.Clock.Go(func() {
		for _, request := range open {
			s.giveUp(request.Value, "the session closed")
		}
		s.send(wire.Frame{Kind: wire.End})
	})
	if err := s.ended.Wait(context.Background(), closeGrace); err != nil {
		s.Kill("the server ignored the request to shut down")
	}
}

// Kill ends the server at once and waits until it has gone.
func (s *Session) Kill(why string) {
	s.sendKill(why)
	_ = s.ended.Wait(context.Background(), closeGrace) // nothing stronger is left to try
}
