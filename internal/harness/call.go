package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Request is a tool call, a resource read or a prompt request.
type Request struct {
	Server string
	// Method is tools/call if empty.
	Method string
	// Target is the tool, prompt or resource, as the server names it.
	Target string
	// Arguments and Meta are JSON objects, or empty.
	Arguments, Meta string
	// Params, if set, are sent in place of those that Target and Arguments make.
	Params string
	// Step numbers the scenario's step, if there is one.
	Step int
	// Unlisted sends a tool call that the policy lets through, though its server lists no such tool.
	Unlisted bool
	// AnyArguments marks a call that stands for every call of its tool, so no rule or schema judges its own.
	AnyArguments bool
	// Approve asks the person. If it is nil, nobody can be asked.
	Approve func(trace.Decision) bool
	// Withhold, if set, sees a tool call that the policy lets through, before
	// anyone is asked. If it gives a reason, the call is skipped and has no outcome.
	Withhold func(trace.Tool) (reason string)
	// Progress, Answer and Asker are as in client.Request.
	Progress func(wire.Message)
	Answer   func(method, params string) string
	Asker    any
}

// Call makes a governed call, logs it and returns it. A call that may have
// run is never sent again. If ctx ends first, the call is cancelled.
func (h *Harness) Call(ctx context.Context, r Request) trace.Call {
	r.Method = cmp.Or(r.Method, trace.CallTool)
	if h.StandsForHost && h.Config.Host.Program != nil { // its model can call only what is listed
		r.Unlisted = false
	}
	asked := h.Clock.Now()
	call := trace.Call{Server: r.Server, Method: r.Method, Target: r.Target, Params: r.Params, Step: r.Step}
	if r.Params == "" {
		call.Params = trace.Params(r.Method, r.Target, cmp.Or(r.Arguments, "{}"))
	}
	s := h.byName[r.Server]
	call.Outcome, call.Reason = h.admit(ctx, s, &r, &call)
	waited := h.Clock.Now() - asked
	if call.Outcome == "" && r.Withhold != nil && r.Method == trace.CallTool {
		call.Reason = r.Withhold(s.view().catalog.Tool(r.Target))
		if call.Reason != "" {
			return call
		}
	}
	call.Start = h.Clock.Now()
	call.Waited, call.End = waited, call.Start
	serial := 0
	if call.Outcome == "" {
		serial = h.Log.Begin(&call)
	}
	if call.Outcome == "" && call.Decision.Action == policy.Ask {
		call.Outcome, call.Reason = h.approve(&r, call.Decision)
	}
	if call.Outcome == "" {
		call.Outcome, call.Reason = h.checkLimits(&r, true)
	}
	if call.Outcome == "" {
		h.send(ctx, s, &r, &call)
	}
	if r.Meta != "" { // it may tie the call to the caller's own trace
		call.Params = wire.Merge(call.Params, wire.Object("_meta", r.Meta))
	}
	call.Serial = serial
	h.Log.Call(call)
	return call
}

// admit waits for the server and applies the policy. It returns no outcome if
// the call may go on.
func (h *Harness) admit(ctx context.Context, s *server, r *Request, call *trace.Call) (trace.Outcome, string) {
	if s == nil {
		if cfg := h.Config.Server(r.Server); cfg != nil && cfg.Skipped { // it is absent by accident, and not by a rule
			reason, _ := cfg.Off()
			return trace.Unavailable, "the server is down: " + reason
		}
		call.Decision = &trace.Decision{Action: policy.Deny, Rule: "no enabled server is named " + r.Server}
		return trace.Denied, call.Decision.Rule
	}
	// A call that is sure to be denied neither waits for a server nor restarts one.
	if d, _ := s.decide(r); d.Action != policy.Deny || s.isStale() {
		s.prepare(ctx, true)
	}
	d, listed := s.decide(r)
	call.Decision = &d
	h.mu.Lock()
	v, stopped, rules := s.state, h.stopped, h.Policy
	h.mu.Unlock()
	misfit := ""
	if r.Method == trace.CallTool && !r.AnyArguments && d.Action != policy.Deny {
		tool := trace.Tool{Name: r.Target}
		if listed {
			tool = v.catalog.Tool(r.Target)
			misfit = h.misfit(tool, cmp.Or(call.Arguments(), "{}"))
		}
		d = rules.ForArguments(d, r.Server, tool, call.Arguments())
	}
	switch {
	case misfit != "":
		return trace.Error, "the host did not send the call: its arguments break the tool's schema " + misfit
	case d.Action == policy.Deny:
		return trace.Denied, d.Source()
	case stopped != "":
		return trace.Unavailable, stopped
	case v.withdrawn:
		return trace.Unavailable, h.Config.Host.Name + " has withdrawn the server's tools after a failed call"
	case v.session == nil:
		return trace.Unavailable, "the server is down: " + cmp.Or(v.failure, "it is still starting")
	case r.Method == trace.ReadResource && h.StandsForHost && h.Config.Host.NeedsDeclared && v.session.Info.Capabilities.Resources == nil:
		return trace.Error, "the host did not send the call: the server does not declare that it has resources"
	case !listed && !v.unlisted && !r.Unlisted:
		// A lenient server might take the name for one that the policy denies.
		return s.unknownTool(v.catalog, r.Target)
	}
	return h.checkLimits(r, false)
}

func (s *server) isStale() bool {
	s.h.mu.Lock()
	defer s.h.mu.Unlock()
	return s.stale
}

// decide returns the decision on a request, and whether its target is known.
func (s *server) decide(r *Request) (d trace.Decision, listed bool) {
	s.h.mu.Lock()
	defer s.h.mu.Unlock()
	p := s.h.Policy
	if r.Method != trace.CallTool {
		if rule, pos := p.Hides(r.Server); rule != "" {
			return trace.Decision{Action: policy.Deny, Rule: rule, Pos: pos}, true
		}
		return trace.Decision{Action: policy.Auto, Class: policy.Read}, true
	}
	if d, ok := s.decisions[r.Target]; ok {
		return d, true
	}
	if r.Unlisted {
		return s.decideUnlisted(r.Target), false
	}
	d = p.Decide(r.Server, trace.Tool{Name: r.Target, Definition: json.RawMessage("{}")})
	if d.Action == policy.Deny && !s.unlisted {
		// With no annotations to go by, only a rule on the name is a denial.
		d = p.Decide(r.Server, trace.Tool{Name: r.Target, Definition: json.RawMessage(`{"annotations":{"readOnlyHint":true}}`)})
	}
	return d, false
}

func (s *server) unknownTool(catalog *trace.Catalog, name string) (trace.Outcome, string) {
	var names []string
	for _, tool := range catalog.Tools {
		if !tool.Hidden {
			names = append(names, tool.Name)
		}
	}
	reason := fmt.Sprintf("%s lists no tool named %q", s.cfg.Name, name)
	if near := diag.Nearest(name, names); near != "" {
		reason += fmt.Sprintf("; did you mean %q?", near)
	}
	if len(catalog.Tools) == 0 && catalog.Incomplete != "" {
		reason += "; " + catalog.Incomplete
	}
	if s.backend.Conn.Backend == trace.Replay {
		return trace.Miss, reason
	}
	return trace.Error, reason
}

func (h *Harness) approve(r *Request, d *trace.Decision) (trace.Outcome, string) {
	h.mu.Lock()
	unattended := h.Policy.Unattended
	h.mu.Unlock()
	if r.Approve == nil || unattended {
		return trace.Refused, "the call needs approval, and nobody can be asked"
	}
	note := trace.Note{Kind: trace.Asked, Server: r.Server, Tool: r.Target, Text: d.Rule}
	h.Log.Note(note)
	d.Approved = r.Approve(*d)
	if !d.Approved {
		note.Kind = trace.Declined
		h.Log.Note(note)
		return trace.Refused, "approval was not given"
	}
	note.Kind = trace.Approved
	h.Log.Note(note)
	return "", ""
}

func (h *Harness) send(ctx context.Context, s *server, r *Request, call *trace.Call) {
	v := s.view()
	if v.session == nil { // it went down while the person was deciding
		call.Outcome, call.Reason = trace.Unavailable, "the server is down: "+v.failure
		return
	}
	request := client.Request{
		Method: r.Method, Params: call.Params, Meta: r.Meta, Progress: r.Progress, Answer: r.Answer, Asker: r.Asker,
		Timeout: s.cfg.CallTimeout, IdleTimeout: s.cfg.IdleTimeout(h.Config.Host),
	}
	sent := v.session.Do(ctx, request)
	if client.FoundExpired(&sent) && h.Config.Host.Restart == host.NeverAtAll {
		sent.Outcome = trace.Error // to such a host it is a failure like any other
	} else if client.FoundExpired(&sent) {
		if renewed := s.renew(ctx); renewed.session != nil && h.Config.Host.RenewsSession {
			first := sent
			v, sent = renewed, renewed.session.Do(ctx, request)
			sent.Start, sent.Fault = first.Start, cmp.Or(sent.Fault, first.Fault)
		}
	}
	sent.Conn, sent.Server, sent.ServerVersion, sent.Target = v.conn, r.Server, v.catalog.Version, r.Target
	sent.Step, sent.Decision, sent.Waited = r.Step, call.Decision, call.Waited
	*call = sent

	h.mu.Lock()
	if call.Outcome == trace.OK || call.Outcome == trace.ToolError {
		s.failures = 0
	} else if h.Config.Host.HideAfterError && call.Outcome != trace.Miss {
		s.withdrawn = true
		s.offer(s.catalog)
	}
	h.mu.Unlock()
	h.countTokens(r, call)
}
