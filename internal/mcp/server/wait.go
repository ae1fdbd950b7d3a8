package server

import (
	"context"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// These bound the requests of one session that Go is serving.
const (
	maxRunning      = 10_000
	maxRunningBytes = wire.MaxMessage
)

type timer struct {
	request *Request
	stop    func()
	// due marks a timer of a request that was open when it was set.
	due bool
}

// After calls f after d, unless the request is cancelled or the session ends
// first. An orderly end waits for f if the request is open.
func (r *Request) After(d time.Duration, f func()) {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.cancelled || s.exit != nil {
		return
	}
	t := &timer{request: r, due: r.pending != nil}
	if t.due {
		s.due++
	}
	t.stop = s.clock.AfterFunc(d, func() {
		if !s.enter() {
			return
		}
		defer s.leave()
		s.mu.Lock()
		wanted := s.stopTimer(t)
		s.mu.Unlock()
		if wanted {
			f()
		}
	})
	s.timers[t], r.timers = true, append(r.timers, t)
}

// stopTimer reports whether the timer was still set. The caller holds s.mu.
func (s *Session) stopTimer(t *timer) bool {
	if !s.timers[t] {
		return false
	}
	delete(s.timers, t)
	t.request.timers = slices.DeleteFunc(t.request.timers, func(other *timer) bool { return other == t })
	t.stop()
	if t.due {
		s.due--
	}
	return true
}

// Go runs work that may block, and reports whether it did: with too much
// running it fails the request. The context ends when the request is cancelled,
// with a wire.Cancellation as its cause, or when the session exits. The session
// does not end before work returns.
func (r *Request) Go(work func(context.Context)) bool {
	s := r.session
	s.mu.Lock()
	if s.running >= maxRunning || s.runningBytes+len(r.Raw) > maxRunningBytes || r.cancelled || s.exit != nil {
		s.mu.Unlock()
		r.Fail(mcp.INTERNAL_ERROR, "too many requests are in flight")
		return false
	}
	ctx, stop := context.WithCancelCause(s.work)
	r.stopWork = stop
	s.running++
	s.runningBytes += len(r.Raw)
	s.active++
	s.mu.Unlock()
	s.clock.Go(func() {
		defer s.leave()
		work(ctx)
		stop(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running--
		s.runningBytes -= len(r.Raw)
	})
	return true
}

// Continue makes cancelling r stop the work that first started. A modern call
// spans several requests when the server asks for input.
func (r *Request) Continue(first *Request) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.stopWork = first.stopWork
}
