package replay

import (
	"context"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Options say how a fixture is served. The zero value answers at once.
type Options struct {
	// Timing scales the recorded delays: 1 keeps them, and 0 has none.
	Timing float64
	// Ignore adds to the fixture's own ignore paths.
	Ignore []string
	// Repeat gives a call that is past its recordings the last one again, where
	// it would otherwise be a miss.
	Repeat bool
	// ManyClients gives each client its own pass through the fixture. Without
	// it, all connections are one client, which carries on where it left off.
	ManyClients bool
	// Scenario, if set, gets its own sessions of a fixture that several share.
	Scenario Scenario
	// Missed, if set, is told of each miss before the client is.
	Missed func(Miss)
	// Guessed, if set, is told of each recording that was served although its
	// secrets may not be those of the request, and why.
	Guessed func(r Recording, reason string)
}

// A Server is the recorded server, and how far its clients have got. It is safe
// for concurrent use.
type Server struct {
	fixture *Fixture
	index   *index
	err     error
	clock   clock.Clock
	opts    Options
	// redactor knows this user's key.
	redactor func() *redact.Redactor

	// mu guards the rest, and what the plays have asked their clients.
	mu     sync.Mutex
	dials  int
	shared *progress
	// stateless holds the progress of many stateless clients, by their clientInfo.
	stateless map[string]*progress
	// resumptions holds, by queue, where one of many clients could carry on.
	resumptions map[*queue][]resumption
	used        []bool
	misses      []Miss
}

// Server returns a server at the start of the fixture.
func (f *Fixture) Server(c clock.Clock, opts Options) *Server {
	f, _ = f.For(opts.Scenario)
	opts.Repeat = opts.Repeat || f.Repeat
	s := &Server{
		fixture: f, clock: c, opts: opts,
		shared: newProgress(), stateless: map[string]*progress{}, resumptions: map[*queue][]resumption{},
		used: make([]bool, len(f.entries)+1),
	}
	s.redactor = sync.OnceValue(func() *redact.Redactor { return redact.Builtin() })
	s.index, s.err = f.index(opts.Ignore)
	return s
}

// Dial opens a connection; it is a wire.Dialer. It fails only if an ignore path
// in the options is not valid.
func (s *Server) Dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	if s.err != nil {
		return nil, s.err
	}
	c := &conn{Session: server.New(ctx, s.clock, toClient), server: s, progress: s.shared}
	if s.opts.ManyClients {
		c.progress = newProgress()
	}
	s.mu.Lock()
	opening := s.fixture.sessions[min(s.dials, len(s.fixture.sessions)-1)].entry
	s.dials++
	s.mu.Unlock()
	start := func(r *server.Request) { c.start(c.newRequest(r), opening, false) }
	return c.Open(server.Handler{Start: start, Serve: c.receive, Ended: c.ended}), nil
}

// Misses returns the requests that the fixture could not answer, in order.
func (s *Server) Misses() []Miss {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.misses)
}

// A Recording is a call in a fixture.
type Recording struct {
	Pos    diag.Pos
	Method string
	// Target is the tool, prompt or resource, if the call names one.
	Target string
}

func (r Recording) String() string { return describe(r.Method, r.Target) }

func (f *Fixture) recording(e *entry) Recording { return Recording{f.pos(e), e.method, e.target()} }

// Unused returns the calls that no client has made yet. Handshakes, lists and
// other housekeeping do not count.
func (s *Server) Unused() []Recording {
	s.mu.Lock()
	defer s.mu.Unlock()
	var unused []Recording
	for _, e := range s.fixture.entries {
		if !s.used[e.number] && !e.repeatable() {
			unused = append(unused, s.fixture.recording(e))
		}
	}
	return unused
}

// miss records a miss and returns the entry that tells the client.
func (s *Server) miss(m Miss) *entry {
	m.Pos.File = s.fixture.path
	s.mu.Lock()
	s.misses = append(s.misses, m)
	s.mu.Unlock()
	if s.opts.Missed != nil {
		s.opts.Missed(m)
	}
	return errorEntry(wire.CodeMiss, m.Message)
}
