// Package client is one MCP client session over the seam, on either clock.
// mcp-go negotiates the protocol; requests and replies stay raw JSON.
package client

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Options say how a session behaves. Only Clock is required.
type Options struct {
	Clock clock.Clock
	// Legacy, if set, is the revision to open with, without probing first.
	Legacy string
	// HTTP numbers each request's exchange, so that a status can be tied to it.
	HTTP bool
	// SilentTimeout sends no cancellation when a request is given up.
	SilentTimeout bool
	// ReadsMalformed fails a request on a line that has its id and is not valid JSON.
	ReadsMalformed bool
	Capabilities   mcp.ClientCapabilities
	// Answer is as in Request, for what the server asks between requests.
	Answer func(method, params string) string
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

	opts Options
	send wire.Sink
	// meta is the members of _meta that a modern request must carry.
	meta    string
	ended   clock.Latch
	expired atomic.Bool

	mu      sync.Mutex
	lastID  uint64
	pending map[string]*pending
	ready   bool
	exit    *wire.Exit
	// abandoned is why we ended the session ourselves.
	abandoned string
}

func dialSession(ctx context.Context, dial wire.Dialer, opts Options) (*Session, error) {
	s := &Session{opts: opts, ended: opts.Clock.NewLatch(), pending: map[string]*pending{}}
	send, err := dial(ctx, wire.Join(s.receive))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.send = send
	return s, err
}

func (s *Session) receive(f wire.Frame) {
	switch f.Kind {
	case wire.Data:
		msgs, _ := wire.Parse(f.Data)
		for i := range msgs {
			s.dispatch(&msgs[i], &f)
		}
	case wire.Head:
		s.mu.Lock()
		if p := s.pending[idOf(f.Exchange)]; p != nil && f.HTTP != nil {
			p.status = f.HTTP.Status
		}
		s.mu.Unlock()
	case wire.Done:
		s.exchangeDone(&f)
	case wire.End:
		s.end(*f.Ending(), f.Fault)
	}
}

func (s *Session) dispatch(m *wire.Message, f *wire.Frame) {
	switch {
	case m.Type == wire.Response:
		s.replied(m, f)
	case m.Type == wire.Request:
		p := s.asker(f.Exchange)
		s.opts.Clock.Go(func() { s.answer(m, p) })
	case m.Type == wire.Invalid && s.opts.ReadsMalformed && !f.Partial && f.Exchange == 0:
		if p := s.take(gjson.Get(m.Raw, "id").Raw); p != nil {
			p.call.Outcome, p.call.Reason, p.call.Fault = trace.Error, "the reply is not a valid message", f.Fault
			p.done.Open()
		}
	case m.Method == "notifications/progress":
		s.progressed(m)
	case m.Type == wire.Notification && s.opts.Notified != nil:
		s.opts.Notified(*m)
	}
}

func (s *Session) replied(m *wire.Message, f *wire.Frame) {
	p := s.take(m.ID)
	if p == nil {
		p = s.take(wire.RetypedID(m.ID))
	}
	anonymous := m.ID == "null" || m.ID == ""
	if p == nil && anonymous {
		p = s.take(idOf(f.Exchange))
	}
	if p == nil {
		return
	}
	p.call.SetReply(m)
	if p.status >= http.StatusBadRequest && anonymous {
		detail := p.call.Reason
		s.httpFailed(p)
		p.call.Reason += ": " + detail
	}
	p.call.Fault = f.Fault
	s.release(p)
}

func (s *Session) exchangeDone(f *wire.Frame) {
	s.mu.Lock()
	p := s.pending[idOf(f.Exchange)]
	accepted := p != nil && p.status == http.StatusAccepted // the reply comes on another stream
	s.mu.Unlock()
	if p == nil || accepted || s.take(p.call.RequestID) == nil {
		return
	}
	p.call.Outcome, p.call.Reason, p.call.Fault = trace.Unavailable, "the stream ended before the reply", f.Fault
	if p.status >= http.StatusBadRequest {
		s.httpFailed(p)
	}
	s.release(p)
}

// release lets a request's caller go on. If the session is being ended, that
// waits for its end, or the caller's next request would be lost on it.
func (s *Session) release(p *pending) {
	s.mu.Lock()
	ending := s.abandoned != ""
	s.mu.Unlock()
	if !ending {
		p.done.Open()
		return
	}
	s.opts.Clock.Go(func() {
		_ = s.ended.Wait(context.Background(), closeGrace) // the request has failed either way
		p.done.Open()
	})
}

// httpFailed classes a request that the HTTP layer turned down. A legacy
// session that the server no longer knows is over: only a new handshake helps.
func (s *Session) httpFailed(p *pending) {
	p.call.Outcome, p.call.Reason = trace.HTTPFailure(p.status)
	s.mu.Lock()
	established := s.ready && s.meta == ""
	s.mu.Unlock()
	if established && (p.status == http.StatusNotFound || p.status == http.StatusBadRequest) {
		p.call.Outcome, p.call.Reason = trace.Unavailable, "the session expired ("+p.call.Reason+")"
		s.expired.Store(p.status == http.StatusNotFound)
		s.abandon(p.call.Reason)
	}
}

// Expired reports whether the server said that it no longer knows the session.
func (s *Session) Expired() bool { return s.expired.Load() }

// take removes a request from those in flight. Whoever takes it ends it.
func (s *Session) take(id string) *pending {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pending[id]
	delete(s.pending, id)
	return p
}

// inFlight returns the requests in flight, oldest first. The caller holds s.mu.
func (s *Session) inFlight() []*pending {
	all := make([]*pending, 0, len(s.pending))
	for _, p := range s.pending {
		all = append(all, p)
	}
	slices.SortFunc(all, func(a, b *pending) int { return cmp.Compare(a.number, b.number) })
	return all
}

func (s *Session) end(exit wire.Exit, fault string) {
	s.mu.Lock()
	if s.exit != nil {
		s.mu.Unlock()
		return
	}
	exit.Reason = cmp.Or(s.abandoned, exit.Reason)
	s.exit = &exit
	lost, ready := s.inFlight(), s.ready
	clear(s.pending)
	s.mu.Unlock()

	if ready && s.opts.Ended != nil {
		s.opts.Ended(exit)
	}
	for _, p := range lost {
		p.call.Outcome, p.call.Fault = trace.Unavailable, fault
		p.call.Reason = "the server ended during the call: " + exit.String()
		p.done.Open()
	}
	s.ended.Open()
}

// abandon ends the server at once.
func (s *Session) abandon(why string) {
	s.mu.Lock()
	s.abandoned = cmp.Or(s.abandoned, why)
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
	open := s.inFlight()
	s.mu.Unlock()
	// Sends can block on a server that does not read, and the wait must not.
	s.opts.Clock.Go(func() {
		for _, p := range open {
			s.giveUp(p, "the session closed")
		}
		s.send(wire.Frame{Kind: wire.End})
	})
	if s.ended.Wait(context.Background(), closeGrace) != nil {
		s.Kill("the server ignored the request to shut down")
	}
}

// Kill ends the server at once and waits until it has gone.
func (s *Session) Kill(why string) {
	s.abandon(why)
	_ = s.ended.Wait(context.Background(), closeGrace) // nothing stronger is left to try
}
