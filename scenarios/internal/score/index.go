package score

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// An indexedTrace is a trace, arranged for the checks. Many things share an instant
// of simulated time, so before and after go by the order of events.
type indexedTrace struct {
	trace *trace.Trace
	// calls are as their caller saw them, in the order of the scenario's steps.
	calls []*call
	notes []note
	// catalogs are all listings, in order.
	catalogs []*trace.Catalog
	// arrivals are the tool calls that reached a server, in order.
	arrivals func() []*trace.Call
	// requests are the client's requests of every method, in order.
	requests func() []*trace.Call
	// servers are those that the session started or used, in order.
	servers     func() []string
	conduct     func() *conduct
	lastAnswers func() map[string]int
}

type call struct {
	*trace.Call
	order int
	// place is the call's among the result's steps, from 1.
	place int
	// failure is why its step did not hold.
	failure string
	// fault names the fault that acted on the call.
	fault string
	// faultedStart marks a call that waited for a start on which a fault acted.
	faultedStart bool
}

type note struct {
	trace.Note
	order int
}

func indexTrace(t *trace.Trace) *indexedTrace {
	t = t.WithLifeCycle()
	s := &indexedTrace{trace: t, catalogs: t.Catalogs()}
	s.requests = sync.OnceValue(func() []*trace.Call { return t.Requests(trace.ClientSide) })
	s.arrivals = sync.OnceValue(func() []*trace.Call {
		return slices.DeleteFunc(t.Requests(trace.ServerSide), func(c *trace.Call) bool { return c.Method != trace.CallTool })
	})
	s.servers = sync.OnceValue(s.findServers)
	s.conduct, s.lastAnswers = sync.OnceValue(s.findConduct), sync.OnceValue(s.findLastAnswers)
	for i := range t.Events {
		switch e := &t.Events[i]; {
		case e.Note != nil && e.Note.Kind != trace.Began: // of that, its call tells all
			n := note{*e.Note, i}
			n.At = e.At
			s.notes = append(s.notes, n)
		case e.Call != nil:
			s.calls = append(s.calls, &call{Call: e.Call, order: i, fault: e.Call.Fault})
		}
	}
	if t.Origin == trace.Recorded {
		for _, c := range t.Calls() {
			s.calls = append(s.calls, &call{Call: c, order: max(c.RequestEvent, c.ReplyEvent), fault: c.Fault})
		}
	}
	s.attributeFaults()
	slices.SortStableFunc(s.calls, func(a, b *call) int { return a.Step - b.Step })
	for i, c := range s.calls {
		c.place = i + 1
	}
	return s
}

func (s *indexedTrace) attributeFaults() {
	if s.notesOf(trace.Injected) == nil {
		return
	}
	calls := make([]*trace.Call, len(s.calls))
	for i, c := range s.calls {
		calls[i] = c.Call
	}
	hits := s.trace.Hits(calls)
	for _, c := range s.calls {
		c.fault, c.faultedStart = cmp.Or(hits[c.Call].Fault, c.fault), hits[c.Call].OnStart
	}
}

func (s *indexedTrace) notesOf(kinds ...trace.NoteKind) []note {
	var found []note
	for _, n := range s.notes {
		if slices.Contains(kinds, n.Kind) {
			found = append(found, n)
		}
	}
	return found
}

// first returns a server's first note of a kind, if it has one.
func (s *indexedTrace) first(kind trace.NoteKind, server string) (note, bool) {
	for _, n := range s.notes {
		if n.Kind == kind && n.Server == server {
			return n, true
		}
	}
	return note{}, false
}

func (s *indexedTrace) findServers() (names []string) {
	for _, n := range s.notesOf(trace.Starting, trace.Offered) {
		if !slices.Contains(names, n.Server) {
			names = append(names, n.Server)
		}
	}
	return names
}

// startFailure says why a server was never ready.
func (s *indexedTrace) startFailure(server string) string {
	if n, ok := s.first(trace.StartFailed, server); ok {
		return server + " did not start: " + n.Text
	}
	return server + " was never ready"
}

// brokenStarts tells of each server that failed to start with no fault injected.
func (s *indexedTrace) brokenStarts() (failures []string) {
	for _, server := range s.servers() {
		_, failed := s.first(trace.StartFailed, server)
		if _, injected := s.first(trace.Injected, server); failed && !injected {
			failures = append(failures, s.startFailure(server))
		}
	}
	return failures
}

// allRan fails the verdict if a server's conduct could not be seen.
func (s *indexedTrace) allRan(v *verdict) bool {
	failures := s.brokenStarts()
	if failures != nil {
		v.lacks("%s", failures[0])
	}
	return failures == nil
}

// recorded reports whether the session was seen only from the servers' side,
// which shows nothing of what the host offered or asked.
func (s *indexedTrace) recorded() bool { return s.trace.Origin == trace.Recorded }

// held is how long the call kept its caller. The wait for a start counts unless
// that start went well, for then it would have been as long without any fault.
func (c *call) held() time.Duration {
	if c.faultedStart || c.RequestID == "" {
		return c.Waited + c.Latency()
	}
	return c.Latency()
}

// stopped reports whether the policy, rather than the server, ended the call.
func (c *call) stopped() bool {
	return c.Outcome == trace.Denied || c.Outcome == trace.Refused || c.Outcome == trace.Limited && c.fault == ""
}

// answered reports whether the server's own answer came back.
func (c *call) answered() bool {
	return c.Outcome == trace.OK || c.fault == "" && (c.Outcome == trace.ToolError || c.Error != "" && c.Outcome == trace.Error)
}

// failed reports whether the call was lost to a fault or to its server.
func (c *call) failed() bool {
	return c.Outcome == trace.Timeout || c.Outcome == trace.Unavailable || c.fault != "" && c.Outcome != trace.OK && !c.stopped()
}
