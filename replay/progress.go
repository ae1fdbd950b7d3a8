package replay

import "slices"

// A progress is how far one client has got.
type progress struct {
	cursors map[*queue]cursor
	// spent counts the queues at the front of each group that are used up.
	spent map[*group]int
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

func newProgress() *progress { return &progress{cursors: map[*queue]cursor{}, spent: map[*group]int{}} }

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
	if r.Method == methodDiscover && s.opts.ManyClients {
		p.arrivals, p.reached = p.arrivals+1, 0
		clear(p.spent)
	}
	// A placeholder that is handed back names its own recording.
	best := s.peek(p, exact)
	if !best.due {
		best = s.earliestRedacted(p, r, best)
	}
	switch {
	case best.due:
		return match{entry: s.advance(p, best)}
	case best.queue != nil && (s.opts.Repeat || best.entries[0].repeatable()):
		return match{entry: best.entries[best.next-1], again: true}
	case best.queue == nil && !isHousekeeping(r.Method):
		refusal = s.index.anyRefusal(key)
		if refusal != nil {
			s.used[refusal.number] = true
		}
	}
	return match{entry: refusal, spent: best.queue}
}

// A place is where a client stands in a queue, and whether an entry is due there.
type place struct {
	*queue
	cursor
	due bool
}

func (at place) number() int { return at.entries[at.next].number }

// earliestRedacted returns the first entry that is due among the redacted ones
// that fit a request. Failing that it returns best, or else a spent queue that fits.
func (s *Server) earliestRedacted(p *progress, r *request, best place) place {
	params, name := matchable(r.Method, r.params)
	fits := func(q *queue) bool { return len(s.index.diff(q.params, params)) == 0 }
	groups := s.index.redacted(r.Method, name, params)
	for _, g := range groups {
		for i := p.spent[g]; i < len(g.queues) && (!best.due || g.queues[i].entries[0].number < best.number()); i++ {
			switch at := s.peek(p, g.queues[i]); {
			case at.next == len(at.entries) && i == p.spent[g]:
				p.spent[g]++
			case at.due && (!best.due || at.number() < best.number()) && fits(at.queue):
				best = at
			}
		}
	}
	for _, g := range groups {
		for i := len(g.queues) - 1; i >= 0 && best.queue == nil; i-- {
			if fits(g.queues[i]) {
				best = s.peek(p, g.queues[i])
			}
		}
	}
	return best
}

// peek returns a client's place in a queue, which may be nil.
func (s *Server) peek(p *progress, q *queue) place {
	if q == nil {
		return place{}
	}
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
		return place{q, at, !begun || at.next < open}
	}
	if at.next == len(q.entries) && at.laps < p.arrivals-1 && !q.entries[0].repeatable() {
		at = cursor{laps: at.laps + 1}
	}
	return place{q, at, at.next < len(q.entries)}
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

func (s *Server) advance(p *progress, at place) *entry {
	q, e := at.queue, at.entries[at.next]
	if q.gates != nil {
		p.reached = max(p.reached, q.gates[at.next])
	}
	if s.index.moves[e.number] {
		p.reached = max(p.reached, e.number)
	}
	at.next++
	p.cursors[q], s.used[e.number] = at.cursor, true
	if s.opts.ManyClients {
		s.claims[q] = claim{at.next, p}
	}
	return e
}
