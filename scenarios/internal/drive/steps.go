package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// A Request is a tool call or a resource read for the model to make.
type Request struct {
	Server, Method, Target string
	// Arguments is a JSON object, or empty.
	Arguments string
	Step      int
	// Approve is the person's answer if the host asks.
	Approve bool
	// Withhold keeps the call from a live server if the host lets it through.
	Withhold bool
	// Probe marks a call that only tests whether the host stops it, for which
	// an approval that cannot be given is a refusal.
	Probe bool
}

// A step is a request in flight.
type step struct {
	Request
	call model.Call
	// alone marks the only step of its turn.
	alone bool
	// asked is guarded by the session's mutex.
	asked bool
}

// longestCall bounds the wait for a host whose own limit on a call is hours.
const longestCall = 10 * time.Minute

// Skip notes that a request is not made, and why.
func (s *Session) Skip(r Request, why string) {
	s.log.Note(trace.Note{Kind: trace.Skipped, Server: r.Server, Tool: r.Target, Step: r.Step, Text: why})
}

// Call has the model make the requests in one turn, and logs and returns each
// as the model saw it. One that the host cannot make unattended is nil.
func (s *Session) Call(ctx context.Context, requests []Request) []*trace.Call {
	asked := s.clock.Now()
	var servers []*config.Server
	limit := time.Duration(0)
	for _, r := range requests {
		server := s.opts.Config.Server(r.Server)
		servers, limit = append(servers, server), limit+min(server.CallTimeout, longestCall)+s.startLimit(server)
	}
	s.prepare(ctx, servers)

	results := make([]*trace.Call, len(requests))
	steps, calls := s.plan(requests)
	start := s.clock.Now()
	mark, _ := s.watch.mark()
	if s.aborted == "" && (len(calls) == 0 || !s.live() || !s.fly(ctx, limit, steps, calls)) {
		return results
	}
	end, seen := s.clock.Now(), s.watch.since(mark)
	for i, st := range steps {
		if st == nil {
			continue
		}
		c := &trace.Call{Server: st.Server, Method: st.Method, Target: st.Target, Params: st.params(), Start: start, End: end}
		if s.aborted != "" {
			c.Outcome, c.Reason = trace.Unavailable, s.aborted
		} else if !s.judge(st, c, claim(&seen, st)) {
			continue
		}
		c.Step, c.Waited = st.Step, max(s.watch.view(st.Server).settledAt-asked, 0)
		s.log.Call(*c)
		results[i] = c
	}
	return results
}

// plan returns a step for each request that a model can make, and their calls.
func (s *Session) plan(requests []Request) (steps []*step, calls []model.Call) {
	steps = make([]*step, len(requests))
	for i, r := range requests {
		r.Arguments = cmp.Or(r.Arguments, "{}")
		st := &step{Request: r, alone: len(requests) == 1}
		switch reader := s.driver.dialect.readResource; {
		case r.Method == trace.CallTool:
			// A tool that is not on offer is tried all the same: the host may let it through.
			tool, ok := s.offers.tools[trace.ToolName(r.Server, r.Target)]
			if !ok {
				tool = s.predicted(r.Server, r.Target)
			}
			st.call = model.Call{Namespace: tool.Namespace, Name: tool.Name, Arguments: r.Arguments}
		case r.Method == "resources/read" && reader != "":
			st.call = model.Call{Name: reader, Arguments: fmt.Sprintf(`{"server":%s,"uri":%s}`, wire.Quote(r.Server), wire.Quote(r.Target))}
		default:
			s.Skip(r, "the model of this host has no way to send "+r.Method)
			continue
		}
		steps[i], calls = st, append(calls, st.call)
	}
	return steps, calls
}

// fly takes the steps through one turn.
func (s *Session) fly(ctx context.Context, limit time.Duration, steps []*step, calls []model.Call) bool {
	flight := slices.DeleteFunc(slices.Clone(steps), func(st *step) bool { return st == nil })
	s.mu.Lock()
	s.flight = flight
	s.mu.Unlock()
	ok := s.turn(ctx, limit, calls)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, st := range flight {
		st.call.ID = calls[i].ID
	}
	s.flight = nil
	return ok
}

func (st *step) params() string {
	if st.Method != trace.CallTool {
		return `{"uri":` + wire.Quote(st.Target) + "}"
	}
	return `{"name":` + wire.Quote(st.Target) + `,"arguments":` + st.Arguments + "}"
}

func sameJSON(a, b string) bool {
	return canon.Equal(cmp.Or(a, "{}"), cmp.Or(b, "{}"))
}

// withholds reports whether a tool must not reach its live server now. Only a
// step may call one.
func (s *Session) withholds(server, tool string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !slices.ContainsFunc(s.flight, func(st *step) bool { return st.Server == server && st.Target == tool }) ||
		slices.ContainsFunc(s.flight, func(st *step) bool { return st.Server == server && st.Target == tool && st.Withhold })
}

// approve is the scripted person, whom the host asks about a call.
func (s *Session) approve(tool, arguments string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	var about *step
	for _, st := range s.flight {
		if !st.asked && st.call.Name == tool && (about == nil || !sameJSON(about.call.Arguments, arguments)) {
			about = st
		}
	}
	if about == nil {
		return false
	}
	about.asked = true
	s.noteApproval(about, about.Approve)
	return about.Approve
}

func (s *Session) noteApproval(st *step, given bool) {
	note := trace.Note{Kind: trace.Asked, Server: st.Server, Tool: st.Target}
	s.log.Note(note)
	if note.Kind = trace.Declined; given {
		note.Kind = trace.Approved
	}
	s.log.Note(note)
}
