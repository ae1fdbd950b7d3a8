package replay

import (
	"context"
	"slices"
	"sync"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/wire"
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
	// Missed, if set, is told of each miss before the client is.
	Missed func(Miss)
}

// A Server is the recorded server, and how far its clients have got. It is safe
// for concurrent use.
type Server struct {
	fixture *Fixture
	index   *index
	err     error
	clock   clock.Clock
	opts    Options

	// mu guards the rest, and the state of every connection.
	mu     sync.Mutex
	dials  int
	shared *progress
	// claims holds where the latest of many clients stands in each queue.
	claims map[*queue]claim
	used   []bool
	misses []Miss
}

// A progress is how far one client has got.
type progress struct {
	cursors map[*queue]cursor
	// reached is the number of the furthest call served.
	reached int
	// arrivals counts the clients that share it, as stateless ones do.
	arrivals int
	ended    bool
}

// A cursor is the place of the next entry in a queue, and how often it has
// gone back to the start.
type cursor struct{ next, laps int }

type claim struct {
	next int
	by   *progress
}

func newProgress() *progress { return &progress{cursors: map[*queue]cursor{}} }

// Server returns a server at the start of the fixture.
func (f *Fixture) Server(c clock.Clock, opts Options) *Server {
	opts.Repeat = opts.Repeat || f.Repeat
	s := &Server{
		fixture: f, clock: c, opts: opts,
		shared: newProgress(), claims: map[*queue]claim{}, used: make([]bool, len(f.entries)+1),
	}
	s.index, s.err = f.index(opts.Ignore)
	return s
}

// Dial opens a connection; it is a wire.Dialer. It fails only if an ignore path
// in the options is not valid.
func (s *Server) Dial(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
	if s.err != nil {
		return nil, s.err
	}
	c := &conn{server: s, toClient: toClient, progress: s.shared, busy: 1, waiting: map[*play]func(){}}
	if s.opts.ManyClients {
		c.progress = newProgress()
	}
	s.mu.Lock()
	opening := s.fixture.openings[min(s.dials, len(s.fixture.openings)-1)]
	s.dials++
	s.mu.Unlock()
	c.start(&request{}, opening, false)
	c.leave()
	return wire.Join(c.receive), nil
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

// Unused returns the calls that no client has made yet. Handshakes, lists and
// other housekeeping do not count.
func (s *Server) Unused() []Recording {
	s.mu.Lock()
	defer s.mu.Unlock()
	var unused []Recording
	for _, e := range s.fixture.entries {
		if !s.used[e.number] && !e.repeatable() {
			unused = append(unused, Recording{s.fixture.pos(e), e.method, e.target()})
		}
	}
	return unused
}

// A match is the entry that a request gets.
type match struct {
	entry *entry
	// again marks an entry that this client has had before.
	again bool
	// spent, where there is no entry, is a queue that fits and is used up.
	spent *queue
}

// take finds the entry for a request, and moves the client past it.
func (s *Server) take(p *progress, r *request) match {
	key, exact := s.index.find(r)
	refusal := s.index.refusal(key, r)

	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal != nil {
		s.used[refusal.number] = true
		return match{entry: refusal}
	}
	if r.method == methodDiscover && s.opts.ManyClients {
		p.arrivals, p.reached = p.arrivals+1, 0
	}
	// A placeholder that is handed back names its own recording. Otherwise the
	// earliest of those that fit comes first.
	best, at, fresh := exact, cursor{}, false
	if exact != nil {
		at, fresh = s.peek(p, exact)
	}
	if !fresh {
		for _, q := range s.index.redacted(r) {
			c, ok := s.peek(p, q)
			if best == nil || ok && (!fresh || q.entries[c.next].number < best.entries[at.next].number) {
				best, at, fresh = q, c, ok
			}
		}
	}
	switch {
	case fresh:
		return match{entry: s.advance(p, best, at)}
	case best != nil && (s.opts.Repeat || best.entries[0].repeatable()):
		return match{entry: best.entries[at.next-1], again: true}
	case best == nil && !isHousekeeping(r.method):
		if refusal = s.index.anyRefusal(key); refusal != nil {
			s.used[refusal.number] = true
		}
	}
	return match{entry: refusal, spent: best}
}

// peek returns where a client stands in a queue, and whether an entry is due there.
func (s *Server) peek(p *progress, q *queue) (at cursor, due bool) {
	at, begun := p.cursors[q]
	if !begun && s.opts.ManyClients {
		at.next = s.claims[q].start(q)
	}
	if q.gates != nil {
		if begun && q.gates[at.next-1] > p.reached { // a new stateless client
			at.next, begun = 0, false
		}
		// The answers that are due are those behind the last open gate.
		open, _ := slices.BinarySearch(q.gates, p.reached+1)
		first, _ := slices.BinarySearch(q.gates, q.gates[open-1])
		at.next = max(at.next, first)
		return at, !begun || at.next < open
	}
	if at.next == len(q.entries) && at.laps < p.arrivals-1 && !q.entries[0].repeatable() {
		at = cursor{laps: at.laps + 1}
	}
	return at, at.next < len(q.entries)
}

// start returns where a new client begins in a queue: where one that has gone
// left off, or else at the next recorded session, or else at the top.
func (c claim) start(q *queue) int {
	next := c.next
	for c.by != nil && (!c.by.ended || q.gates != nil) && next < len(q.entries) && q.entries[next].session == q.entries[next-1].session {
		next++
	}
	return next % len(q.entries)
}

func (s *Server) advance(p *progress, q *queue, at cursor) *entry {
	e := q.entries[at.next]
	if q.gates != nil {
		p.reached = max(p.reached, q.gates[at.next])
	}
	if s.index.moves[e.number] {
		p.reached = max(p.reached, e.number)
	}
	at.next++
	p.cursors[q], s.used[e.number] = at, true
	if s.opts.ManyClients {
		s.claims[q] = claim{at.next, p}
	}
	return e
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
