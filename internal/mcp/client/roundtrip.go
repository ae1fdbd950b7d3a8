package client

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A roundTrip is one JSON-RPC request of a Request. Whoever takes it out of the
// session's requests fills in call, and opens done.
type roundTrip struct {
	req   *Request
	entry *wire.Pending[*roundTrip]
	call  trace.Call
	done  clock.Latch
	sent  atomic.Bool
	// The rest are guarded by the session's mutex.
	status int
	// advice is what the transport said of the request's failure.
	advice string
	// sessionLost marks a refusal that blames the session.
	sessionLost bool
	lastActive  time.Duration
	stopTimer   func()
}

func (s *Session) roundTrip(ctx context.Context, req *Request, params string, deadline time.Duration) trace.Call {
	if ctx.Err() != nil { // a write must not go out after an interrupt
		return trace.Call{Method: req.Method, Outcome: trace.Timeout, Reason: cancelReason(context.Cause(ctx))}
	}
	t := s.begin(req, params, deadline)
	if err := t.done.Wait(ctx, clock.Forever); err != nil {
		s.giveUp(t, cancelReason(err))
		// Whoever took the request first is about to end it.
		_ = t.done.Wait(context.Background(), clock.Forever)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t.stopTimer()
	return t.call
}

// begin sends a request, which is given up at the deadline unless that is negative.
func (s *Session) begin(req *Request, params string, deadline time.Duration) *roundTrip {
	t := &roundTrip{req: req, done: s.opts.Clock.NewLatch(), call: trace.Call{Method: req.Method}, stopTimer: func() {}}
	s.mu.Lock()
	if s.exit != nil {
		t.call.Outcome, t.call.Reason = trace.Unavailable, "the server has ended: "+s.exit.String()
		s.mu.Unlock()
		t.done.Open()
		return t
	}
	s.lastID++
	id, exchange := strconv.FormatUint(s.lastID, 10), uint64(0)
	if s.opts.HTTP {
		exchange = s.lastID
	}
	t.entry, t.call.RequestID, t.lastActive = s.requests.Add(exchange, id, t), id, s.opts.Clock.Now()
	if deadline >= 0 {
		s.setTimer(t, deadline)
	}
	s.mu.Unlock()

	meta := wire.Merge(s.meta, req.Meta)
	if req.Progress != nil || req.IdleTimeout > 0 {
		meta = wire.Merge(meta, wire.Object("progressToken", id))
	}
	if meta != "" {
		params = wire.Merge(params, wire.Object("_meta", meta))
	}
	s.send(wire.Frame{Data: wire.NewRequest(id, req.Method, params), Exchange: exchange})
	t.sent.Store(true)
	return t
}

// setTimer sets the timer that gives a request up. The caller holds s.mu.
func (s *Session) setTimer(t *roundTrip, deadline time.Duration) {
	due, reason := deadline, func() string { return fmt.Sprintf("no answer within %v", t.req.Timeout) }
	if idle := t.req.IdleTimeout; idle > 0 && t.lastActive+idle < deadline {
		due, reason = t.lastActive+idle, func() string { return fmt.Sprintf("no answer or progress for %v", idle) }
	}
	active := t.lastActive
	t.stopTimer = s.opts.Clock.AfterFunc(due-s.opts.Clock.Now(), func() {
		s.mu.Lock()
		extended := due < deadline && t.lastActive != active && s.requests.Oldest(t.entry.ID) != nil
		if extended {
			s.setTimer(t, deadline)
		}
		s.mu.Unlock()
		if !extended {
			s.giveUp(t, reason())
		}
	})
}

// take removes the request that find returns, if it is in flight. The caller
// then ends it. Find runs with s.mu held, and may return nil.
func (s *Session) take(find func() *wire.Pending[*roundTrip]) *roundTrip {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := find()
	wasInFlight := s.requests.Remove(request)
	if !wasInFlight {
		return nil
	}
	return request.Value
}

// giveUp ends a request that is still in flight as timed out, and tells the server.
func (s *Session) giveUp(t *roundTrip, reason string) {
	taken := s.take(func() *wire.Pending[*roundTrip] { return t.entry })
	if taken == nil {
		return
	}
	if t.req.Asker != nil {
		s.mu.Lock()
		s.forgetOldAskers()
		s.gaveUp[t.req.Asker] = s.opts.Clock.Now()
		s.mu.Unlock()
	}
	t.call.Outcome, t.call.Reason = trace.Timeout, reason
	t.done.Open()
	switch {
	case !t.sent.Load():
		// The caller is stuck in its write, and half a message has spoilt the stream.
		s.sendKill("the server stopped reading its input")
	case !s.opts.SilentTimeout && !wire.IsHandshake(t.req.Method):
		params := wire.Object("requestId", t.entry.ID, "reason", wire.Quote(reason))
		s.send(wire.Frame{Data: wire.NewRequest("", "notifications/cancelled", params)})
	}
}
