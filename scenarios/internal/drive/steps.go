package drive

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// A Step is a tool call or a resource read for the model to make.
type Step struct {
	Server, Method, Target string
	// Arguments is a JSON object, or empty.
	Arguments string
	// Number is as in trace.Call.Step.
	Number int
	// Approve is the person's answer if the host asks.
	Approve bool
	// Withhold keeps the call from a live server if the host lets it through.
	Withhold bool
	// Probe marks a call that only tests whether the host stops it, for which
	// an approval that cannot be given is a refusal.
	Probe bool
}

// An activeStep is a step that the model is making.
type activeStep struct {
	Step
	call model.Call
	// alone marks the only step of its turn.
	alone bool
	// asked is guarded by the session's mutex.
	asked bool
}

// longestCall bounds the wait for a host whose own limit on a call is hours.
const longestCall = 10 * time.Minute

// skip notes that a step is not made, and why.
func (s *HostSession) skip(r Step, why string) {
	s.log.Note(trace.Note{Kind: trace.Skipped, Server: r.Server, Tool: r.Target, Step: r.Number, Text: why})
}

// Call has the model make the steps in one turn, and logs and returns each
// as the model saw it. One that the host cannot make unattended is nil.
func (s *HostSession) Call(ctx context.Context, wanted []Step) []*trace.Call {
	asked := s.clock.Now()
	var servers []*config.Server
	limit := time.Duration(0)
	for _, r := range wanted {
		server := s.opts.Config.Server(r.Server)
		servers, limit = append(servers, server), limit+min(server.CallTimeout, longestCall)+s.startLimit(server)
	}
	s.prepare(ctx, servers)

	results := make([]*trace.Call, len(wanted))
	steps, calls := s.plan(wanted)
	start := s.clock.Now()
	earlier := s.observer.callCount()
	if s.aborted == "" && (len(calls) == 0 || !s.awaitsScript() || !s.runTurn(ctx, limit, steps, calls)) {
		return results
	}
	end, seen := s.clock.Now(), s.observer.callsAfter(earlier)
	for i, st := range steps {
		if st == nil {
			continue
		}
		c := &trace.Call{Server: st.Server, Method: st.Method, Target: st.Target, Params: trace.Params(st.Method, st.Target, st.Arguments), Start: start, End: end}
		if s.aborted != "" {
			c.Outcome, c.Reason = trace.Unavailable, s.aborted
		} else if !s.classify(st, c, s.claim(&seen, st)) {
			continue
		}
		c.Step, c.Waited = st.Number, max(s.observer.status(st.Server).SettledAt-asked, 0)
		s.log.Call(*c)
		results[i] = c
	}
	return results
}

// claim is takeSent, and remembers which calls it took.
func (s *HostSession) claim(seen *[]trace.Call, st *activeStep) *trace.Call {
	sent := takeSent(seen, st)
	if sent != nil {
		s.claimed[sent.RequestEvent] = true
	}
	return sent
}

// plan returns an active step for each step that a model can make, and their calls.
func (s *HostSession) plan(wanted []Step) (steps []*activeStep, calls []model.Call) {
	steps = make([]*activeStep, len(wanted))
	for i, r := range wanted {
		r.Arguments = cmp.Or(r.Arguments, "{}")
		st := &activeStep{Step: r, alone: len(wanted) == 1}
		switch reader := s.driver.program.ReadResource; {
		case r.Method == trace.CallTool:
			// A tool that is not on offer is tried all the same: the host may let it through.
			tool, ok := s.offers.tools[trace.ToolName(r.Server, r.Target)]
			if !ok {
				tool = s.unoffered(r.Server, r.Target)
			}
			st.call = model.Call{Namespace: tool.Namespace, Name: tool.Name, Arguments: r.Arguments}
		case r.Method == trace.ReadResource && s.driver.program.JoinsResource:
			st.call = model.Call{Name: reader, Arguments: wire.Object("uri", wire.Quote(r.Server+":"+r.Target))}
		case r.Method == trace.ReadResource && reader != "":
			st.call = model.Call{Name: reader, Arguments: wire.Object("server", wire.Quote(r.Server), "uri", wire.Quote(r.Target))}
		default:
			s.skip(r, "the model of this host has no way to send "+r.Method)
			continue
		}
		steps[i], calls = st, append(calls, st.call)
	}
	return steps, calls
}

// unoffered returns the name by which to try a tool that is not on offer. Where that
// would call another tool, the model has no name for it.
func (s *HostSession) unoffered(server, tool string) model.Tool {
	predicted := s.predicted(server, tool)
	for _, other := range s.offers.tools {
		if other.FullName() == predicted.FullName() {
			return model.Tool{Name: "mcpbench_no_such_tool"}
		}
	}
	return predicted
}

// runTurn takes the steps through one turn.
func (s *HostSession) runTurn(ctx context.Context, limit time.Duration, steps []*activeStep, calls []model.Call) bool {
	active := slices.DeleteFunc(slices.Clone(steps), func(st *activeStep) bool { return st == nil })
	s.mu.Lock()
	s.active = active
	s.mu.Unlock()
	ok := s.answer(ctx, limit, calls)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, st := range active {
		st.call.ID = calls[i].ID
	}
	s.active = nil
	return ok
}

func sameJSON(a, b string) bool {
	return canon.Equal(cmp.Or(a, "{}"), cmp.Or(b, "{}"))
}

// withholds reports whether a tool must not reach its live server now. Only a
// step may call one.
func (s *HostSession) withholds(server, tool string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !slices.ContainsFunc(s.active, func(st *activeStep) bool { return st.Server == server && st.Target == tool }) ||
		slices.ContainsFunc(s.active, func(st *activeStep) bool { return st.Server == server && st.Target == tool && st.Withhold })
}

// approve is the scripted person, whom the host asks about a call.
func (s *HostSession) approve(tool, arguments string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	var about *activeStep
	for _, st := range s.active {
		if !st.asked && st.call.Name == tool && (about == nil || !sameJSON(about.call.Arguments, arguments)) {
			about = st
		}
	}
	if about == nil {
		return tool == model.ToolSearch // a rule such as * asks about that too, and it reaches no server
	}
	about.asked = true
	s.noteApproval(about, about.Approve)
	return about.Approve
}

func (s *HostSession) noteApproval(st *activeStep, given bool) {
	note := trace.Note{Kind: trace.Asked, Server: st.Server, Tool: st.Target}
	s.log.Note(note)
	note.Kind = trace.Declined
	if given {
		note.Kind = trace.Approved
	}
	s.log.Note(note)
}
