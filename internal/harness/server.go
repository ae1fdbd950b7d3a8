package harness

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	maxBackoff = 30 * time.Second
	// After this many failures in a row, only a call restarts a server.
	maxUnpromptedRestarts = 5
)

// A server is the life cycle of one configured server.
type server struct {
	// askedForRoots needs no lock.
	askedForRoots atomic.Bool

	h          *Harness
	cfg        *config.Server
	backend    target.Backend
	backendErr error

	state
	// busy is set while a start or a listing is under way, and opens after it.
	busy clock.Latch
	// stale marks a catalog that the server says has changed.
	stale bool
	// legacy is the revision that an earlier start settled on, to save the probe.
	legacy string
	// ended is how the connection being started has ended, if it has.
	ended     *wire.Exit
	failures  int
	retryAt   time.Duration
	stopRetry func()
}

// state is what a call needs to know of a server. Its values are never
// changed in place, so a copy can be read without the lock.
type state struct {
	started bool
	// session is nil while the server is down, and failure then says why.
	session *client.Session
	failure string
	conn    int
	// catalog outlives the session, as a model's list of tools does.
	catalog   *trace.Catalog
	decisions map[string]trace.Decision
	// unlisted marks a replay whose fixture has calls and no tool list.
	unlisted bool
	// withdrawn marks tools that the host has hidden after a failure.
	withdrawn bool
}

func (s *server) view() state {
	s.h.mu.Lock()
	defer s.h.mu.Unlock()
	return s.state
}

func (s *server) note(kind trace.NoteKind, text string) {
	s.h.Log.Note(trace.Note{Kind: kind, Server: s.cfg.Name, Text: text})
}

// begin runs work, and makes calls wait for it. The caller holds the lock.
func (s *server) begin(work func()) {
	busy := s.h.Clock.NewLatch()
	s.busy = busy
	s.h.Clock.Go(func() {
		work()
		s.h.mu.Lock()
		s.busy = nil
		s.h.mu.Unlock()
		busy.Open()
	})
}

// awaitWork waits for the work under way, if there is any.
func (s *server) awaitWork(ctx context.Context) {
	s.h.mu.Lock()
	busy := s.busy
	s.h.mu.Unlock()
	if busy != nil {
		_ = busy.Wait(ctx, clock.Forever) // if ctx ends, the caller finds the server not ready
	}
}

// prepare brings the server up to date. Listing again only when the list is
// needed keeps a server that always announces changes from causing a loop.
func (s *server) prepare(ctx context.Context, forCall bool) {
	s.h.mu.Lock()
	switch {
	case s.h.stopped != "":
		s.h.mu.Unlock()
		return
	case s.busy != nil:
	case s.session != nil && s.stale:
		s.begin(s.refresh)
	case s.session == nil && forCall && s.restartsOnCall():
		s.stopRetry()
		s.begin(s.start)
	}
	s.h.mu.Unlock()
	s.awaitWork(ctx)
}

// renew replaces a session that has expired, even for a host that leaves a program dead.
func (s *server) renew(ctx context.Context) state {
	s.h.mu.Lock()
	if s.h.stopped == "" && s.busy == nil && s.session == nil {
		s.stopRetry()
		s.begin(s.start)
	}
	s.h.mu.Unlock()
	s.awaitWork(ctx)
	return s.view()
}

func (s *server) restartsOnCall() bool {
	due := s.started && s.h.Clock.Now() >= s.retryAt
	switch s.h.Config.Host.Restart {
	case host.AfterBackoff:
		return due
	case host.OnCallAfterBackoff:
		return due && s.catalog != nil
	case host.OnCall:
		return s.catalog != nil
	case host.NeverAtAll:
		return false
	default:
		return s.catalog != nil && s.cfg.Transport != "stdio"
	}
}

func (s *server) down(exit wire.Exit) {
	s.h.mu.Lock()
	defer s.h.mu.Unlock()
	s.ended = &exit
	if s.session != nil {
		s.fail(trace.Down, exit.String())
	}
}

// fail marks the server down and plans its restart. The caller holds the lock.
func (s *server) fail(kind trace.NoteKind, why string) {
	s.session, s.failure = nil, why
	if s.h.stopped != "" {
		return
	}
	s.note(kind, why)
	backoff := s.cfg.RestartBackoff
	for i := 0; i < s.failures && backoff < maxBackoff; i++ {
		backoff = min(2*backoff, maxBackoff)
	}
	s.failures++
	s.retryAt = s.h.Clock.Now() + backoff
	if s.h.Config.Host.Restart == host.AfterBackoff && s.failures <= maxUnpromptedRestarts {
		s.stopRetry = s.h.Clock.AfterFunc(backoff, func() {
			s.awaitWork(s.h.startCtx) // with no backoff, the failed start may still be under way
			s.prepare(s.h.startCtx, true)
		})
	}
}

func (s *server) close() {
	s.awaitWork(context.Background())
	s.h.mu.Lock()
	session := s.session
	s.stopRetry()
	s.h.mu.Unlock()
	if session != nil {
		session.Close()
	}
}
