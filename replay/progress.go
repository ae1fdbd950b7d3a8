package replay

import "slices"

// A progress is how far one client has got.
type progress struct {
	cursors map[*queue]cursor
	// These count what is used up at the front of each group and template.
	spentTemplates map[*group]int
	spentQueues    map[*template]int
	searches       map[searchKey]search
	secrets        secrets
	// reached is the number of the furthest call served.
	reached int
	// arrivals counts the clients that share it, as stateless ones do.
	arrivals int

	// The rest are for one of many clients.

	// from is the number of the entry with which it carried on from another.
	from int
	// first is the first marked entry that it was served, and stop the furthest.
	first *entry
	stop  *stop
	// offered says that another client may carry on from the stop.
	offered bool
}

// A cursor is the place of the next entry in a queue, and how often it has
// gone back to the start.
type cursor struct{ next, laps int }

func newProgress() *progress {
	return &progress{cursors: map[*queue]cursor{}, spentTemplates: map[*group]int{}, spentQueues: map[*template]int{}, searches: map[searchKey]search{}}
}

// forgetSpent is for when what was used up may be due again.
func (p *progress) forgetSpent() {
	clear(p.spentTemplates)
	clear(p.spentQueues)
	clear(p.searches)
}

// A match is the entry that a request gets.
type match struct {
	entry *entry
	// again marks an entry that this client has had before.
	again bool
	// spent, where there is no entry, is a queue that fits and is used up.
	spent *queue
	// guess says why the entry may not be the one that is meant, if it may not.
	guess string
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
		p.forgetSpent()
	}
	// A placeholder that is handed back names its own recording.
	best := choice{place: s.peek(p, exact)}
	if exact == nil {
		best = s.chooseRedacted(p, r, key)
	}
	if best.queue != nil {
		s.resume(p, best.queue)
		best.place = s.peek(p, best.queue)
		p.secrets.bind(best.digests, best.values)
	}
	switch {
	case best.due:
		e := s.advance(p, best.place)
		return match{entry: e, guess: s.doubt(p, best, e)}
	case best.queue != nil && (s.opts.Repeat || best.entries[0].repeatable()):
		e := best.entries[best.next-1]
		return match{entry: e, again: true, guess: s.doubt(p, best, e)}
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

// peek returns a client's place in a queue, which may be nil.
func (s *Server) peek(p *progress, q *queue) place {
	if q == nil {
		return place{}
	}
	at, begun := p.cursors[q]
	if !begun && p.from > 0 {
		at.next, _ = slices.BinarySearchFunc(q.entries, p.from, func(e *entry, from int) int { return e.number - from })
		at.next %= len(q.entries)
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
		s.served(p, e)
	}
	return e
}
