package score

import (
	"slices"
	"sync"
	"time"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A session is a trace, arranged for the checks. Many things share an instant
// of simulated time, so before and after go by the order of events.
type session struct {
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
}

type call struct {
	*trace.Call
	order int
	// fault names the fault that acted on the call.
	fault string
}

type note struct {
	*trace.Note
	order int
}

func read(t *trace.Trace) *session {
	s := &session{trace: t, catalogs: t.Catalogs()}
	s.requests = sync.OnceValue(func() []*trace.Call { return t.Requests(trace.ClientSide) })
	s.arrivals = sync.OnceValue(func() []*trace.Call {
		return slices.DeleteFunc(t.Requests(trace.ServerSide), func(c *trace.Call) bool { return c.Method != trace.CallTool })
	})
	for i := range t.Events {
		switch e := &t.Events[i]; {
		case e.Note != nil:
			e.Note.At = e.At
			s.notes = append(s.notes, note{e.Note, i})
		case e.Call != nil:
			s.calls = append(s.calls, &call{e.Call, i, e.Call.Fault})
		}
	}
	if t.Origin == trace.Recorded {
		for _, c := range t.Calls() {
			s.calls = append(s.calls, &call{c, max(c.RequestEvent, c.ReplyEvent), c.Fault})
		}
	}
	s.attributeFaults()
	slices.SortStableFunc(s.calls, func(a, b *call) int { return a.Step - b.Step })
	return s
}

// attributeFaults gives each firing to the first call that it could have held.
// A delay or a hang alters no frame, so only the note tells of it.
func (s *session) attributeFaults() {
	slices.SortStableFunc(s.calls, func(a, b *call) int { return a.order - b.order })
	for _, n := range s.notesOf(trace.Injected) {
		first, _ := slices.BinarySearchFunc(s.calls, n.order, func(c *call, order int) int { return c.order - order })
		for _, c := range s.calls[first:] {
			held := n.Tool == c.Target && c.RequestID != "" || n.Tool == "" && c.Waited > 0
			if c.Server == n.Server && held && c.Start-c.Waited <= n.At {
				c.fault = n.Text
				break
			}
		}
	}
}

func (s *session) notesOf(kinds ...trace.NoteKind) []note {
	var found []note
	for _, n := range s.notes {
		if slices.Contains(kinds, n.Kind) {
			found = append(found, n)
		}
	}
	return found
}

// first returns a server's first note of a kind, if it has one.
func (s *session) first(kind trace.NoteKind, server string) (note, bool) {
	for _, n := range s.notes {
		if n.Kind == kind && n.Server == server {
			return n, true
		}
	}
	return note{}, false
}

// servers lists every server that the session started or used, in order.
func (s *session) servers() []string {
	var names []string
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, n := range s.notesOf(trace.Starting, trace.Offered) {
		add(n.Server)
	}
	if s.trace.Origin != trace.Run {
		for _, c := range s.requests() {
			add(c.Server)
		}
	}
	return names
}

// startFailure says why a server was never ready.
func (s *session) startFailure(server string) string {
	if n, ok := s.first(trace.StartFailed, server); ok {
		return server + " did not start: " + n.Text
	}
	return server + " was never ready"
}

// recorded reports whether the session was seen only from the servers' side,
// which shows nothing of what the host offered or asked.
func (s *session) recorded() bool { return s.trace.Origin == trace.Recorded }

// held is how long the call kept its caller, counting the wait for a start.
func (c *call) held() time.Duration { return c.Waited + c.Latency() }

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
