package replay

import (
	"github.com/mcpbench/mcpbench/internal/canon"
)

// Each of many clients starts at the top of the fixture, whatever the others
// are doing. The one exception is a client that reconnects: it is known by
// asking first for exactly what comes next where another has stopped.

// A stop is where a client left off. One other may carry on from it.
type stop struct {
	// at is the number of the last entry that the client was served.
	at    int
	taken bool
}

// A resumption is an entry with which a client could carry on from a stop.
type resumption struct {
	*stop
	number int
}

// findMarks marks the calls, and the housekeeping whose answer has changed.
func (ix *index) findMarks(f *Fixture) []bool {
	marks, gists := make([]bool, len(f.entries)+1), map[*queue]string{}
	for _, e := range f.entries {
		q := ix.queues[e.number]
		if q == nil || !e.repeatable() {
			marks[e.number] = q != nil
			continue
		}
		gist := e.gist(canon.Ignore{})
		earlier, seen := gists[q]
		marks[e.number], gists[q] = seen && earlier != gist, gist
	}
	return marks
}

// resume moves a client that has yet to begin to a stop, if a request for the
// queue is what comes next there. Like the rest, it needs s.mu held.
func (s *Server) resume(p *progress, q *queue) {
	for p.first == nil && len(s.resumptions[q]) > 0 {
		open := s.resumptions[q]
		latest := open[len(open)-1]
		s.resumptions[q] = open[:len(open)-1]
		if !latest.taken {
			latest.taken = true
			p.from, p.reached = latest.number, latest.number-1
			clear(p.cursors)
			p.forgetSpent()
			return
		}
	}
}

// served follows one of many clients. One that has done just what a recorded
// session did has stopped, though it may never say so.
func (s *Server) served(p *progress, e *entry) {
	if !s.index.marks()[e.number] || p.stop != nil && e.number <= p.stop.at {
		return
	}
	if p.first == nil {
		p.first = e
	} else {
		p.stop.taken = true // it has carried on itself
	}
	p.stop, p.offered = &stop{at: e.number}, false
	if next := s.nextMarks(e.number); len(next) > 0 && next[0].session > e.session && e.session == p.first.session {
		s.offerStop(p)
	}
}

// offerStop lets another client carry on from where this one is.
func (s *Server) offerStop(p *progress) {
	if p.stop == nil || p.offered {
		return
	}
	p.offered = true
	for _, e := range s.nextMarks(p.stop.at) {
		q := s.index.queues[e.number]
		s.resumptions[q] = append(s.resumptions[q], resumption{p.stop, e.number})
	}
}

// nextMarks returns the marked entries after a number, up to the first call.
func (s *Server) nextMarks(after int) (next []*entry) {
	for _, e := range s.fixture.entries[after:] {
		if !s.index.marks()[e.number] {
			continue
		}
		next = append(next, e)
		if !e.repeatable() {
			break
		}
	}
	return next
}
