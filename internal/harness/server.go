package harness

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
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
	h        *Harness
	cfg      *config.Server
	backend  target.Backend
	unusable error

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

// settle waits for the work under way, if there is any.
func (s *server) settle(ctx context.Context) {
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
	s.settle(ctx)
}

// renew replaces a session that has expired, whatever the host does about a death.
func (s *server) renew(ctx context.Context) state {
	s.h.mu.Lock()
	if s.h.stopped == "" && s.busy == nil && s.session == nil {
		s.stopRetry()
		s.begin(s.start)
	}
	s.h.mu.Unlock()
	s.settle(ctx)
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
	default:
		return s.catalog != nil && s.cfg.Transport != "stdio"
	}
}

func (s *server) start() {
	s.note(trace.Starting, "")
	err := s.connect()
	for attempt := 1; err != nil && attempt < s.h.Config.Host.StartAttempts && s.h.starts.Err() == nil; attempt++ {
		err = s.connect()
	}
	if err != nil {
		s.h.mu.Lock()
		defer s.h.mu.Unlock()
		s.fail(trace.StartFailed, err.Error())
	}
}

// connect makes one attempt: spawn, handshake and listing, in one time limit.
func (s *server) connect() error {
	if s.unusable != nil {
		return s.unusable
	}
	h, conn := s.h, 0
	var faults func(wire.Dialer) wire.Dialer
	if h.Faults != nil {
		faults = h.Faults(s.cfg.Name)
	}
	dial := func(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
		var tapped wire.Dialer
		conn, tapped = h.Log.Open(s.backend.Conn, s.backend.Dial, faults)
		return tapped(h.life, toClient)
	}
	deadline := h.Clock.Now() + s.cfg.StartTimeout
	session, err := client.Connect(h.starts, dial, s.cfg.StartTimeout, s.clientOptions())
	if err != nil {
		return err
	}
	if !h.Config.Host.IgnoresListChanged {
		session.WatchTools()
	}
	catalog, err := s.list(session, deadline-h.Clock.Now())
	if h.Config.Host.RejectsEndlessList && strings.HasPrefix(catalog.Incomplete, client.Endless) {
		err = errors.New(catalog.Incomplete)
	}
	unlisted := errors.Is(err, client.ErrNotRecorded)
	if err != nil && !unlisted {
		session.Kill("the start failed")
		return err
	}

	h.mu.Lock()
	if s.ended != nil {
		defer h.mu.Unlock()
		return errors.New("the server ended as it started: " + s.ended.String())
	}
	restarted := s.failures > 0
	s.session, s.conn, s.unlisted = session, conn, unlisted
	if !mcp.IsModernProtocol(session.Info.ProtocolVersion) {
		s.legacy = session.Info.ProtocolVersion
	}
	s.note(trace.Ready, "")
	s.offer(catalog)
	h.mu.Unlock()
	if restarted {
		h.changed()
	}
	return nil
}

func (s *server) clientOptions() client.Options {
	h := s.h
	h.mu.Lock()
	defer h.mu.Unlock()
	s.ended = nil
	opts := client.Options{
		Clock: h.Clock, Legacy: h.Config.Host.Legacy, HTTP: s.cfg.Transport != "stdio",
		SilentTimeout: h.Config.Host.SilentTimeout, ReadsMalformed: h.Config.Host.ReadsMalformed, Capabilities: h.Capabilities,
		Notified: s.notified, Ended: s.down,
	}
	if h.Answer != nil {
		opts.Answer = h.Answer(s.cfg.Name)
	}
	if s.legacy != "" {
		opts.Legacy = s.legacy
	}
	return opts
}

func (s *server) list(session *client.Session, timeout time.Duration) (*trace.Catalog, error) {
	s.h.mu.Lock()
	s.stale = false
	s.h.mu.Unlock()
	return session.Tools(s.h.starts, timeout, s.h.Config.Host.FirstPageOnly)
}

func (s *server) refresh() {
	v := s.view()
	if v.session == nil {
		return
	}
	catalog, err := s.list(v.session, s.cfg.StartTimeout)
	if err != nil {
		catalog.Tools = v.catalog.Tools
	}
	s.h.mu.Lock()
	defer s.h.mu.Unlock()
	s.offer(catalog)
}

// offer applies the policy to a listing. Calls use the same decisions, so what
// is hidden cannot be called. The caller holds the lock.
func (s *server) offer(listed *trace.Catalog) {
	catalog := *listed
	catalog.Server, catalog.Tools = s.cfg.Name, slices.Clone(listed.Tools)
	decisions := make(map[string]trace.Decision, len(catalog.Tools))
	for i := range catalog.Tools {
		tool := &catalog.Tools[i]
		d := s.h.Policy.Decide(s.cfg.Name, *tool)
		if _, kept := s.h.Config.Host.Model.ToolName(s.cfg.Name, tool.Name); !kept && d.Action != policy.Deny {
			d = trace.Decision{Action: policy.Deny, Rule: s.h.Config.Host.Name + " drops a tool with so long a name"}
		}
		tool.Hidden, decisions[tool.Name] = d.Action == policy.Deny || s.withdrawn, d
	}
	s.catalog, s.decisions = &catalog, decisions
	s.h.Log.Note(trace.Note{Kind: trace.Offered, Server: s.cfg.Name, Catalog: &catalog})
}

func (s *server) notified(m wire.Message) {
	if m.Method != string(mcp.MethodNotificationToolsListChanged) || s.h.Config.Host.IgnoresListChanged {
		return
	}
	s.h.mu.Lock()
	s.stale = true
	s.h.mu.Unlock()
	s.h.changed()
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
			s.settle(s.h.starts) // with no backoff, the failed start may still be under way
			s.prepare(s.h.starts, true)
		})
	}
}

func (s *server) close() {
	s.settle(context.Background())
	s.h.mu.Lock()
	session := s.session
	s.stopRetry()
	s.h.mu.Unlock()
	if session != nil {
		session.Close()
	}
}
