package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/model"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/wire"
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
	return canon.JSON(cmp.Or(a, "{}"), canon.Ignore{}) == canon.JSON(cmp.Or(b, "{}"), canon.Ignore{})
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

// claim takes from the calls seen on the wire those of a step, and returns the
// last. It returns nil if the host sent none.
func claim(seen *[]trace.Call, st *step) *trace.Call {
	fits := func(c trace.Call) bool {
		return c.Server == st.Server && c.Method == st.Method && c.Target == st.Target
	}
	exactly := func(c trace.Call) bool {
		return fits(c) && sameJSON(gjson.Get(c.Params, "arguments").Raw, st.Arguments)
	}
	i := slices.IndexFunc(*seen, exactly)
	if i < 0 && st.alone { // a host may alter arguments
		i = slices.IndexFunc(*seen, fits)
	}
	if i < 0 {
		return nil
	}
	c := (*seen)[i]
	*seen = slices.Delete(*seen, i, i+1)
	// The host may try again, or come back with what the server asked for.
	if unfinished := c.Outcome != trace.OK || gjson.Get(c.Result, "resultType").Str == "input_required"; unfinished && st.alone {
		if next := claim(seen, st); next != nil {
			next.Start = c.Start
			return next
		}
	}
	return &c
}

// judge fills in a call from what the model was told and what crossed the
// wire. It reports false for a step that the host cannot do unattended.
func (s *Session) judge(st *step, c, sent *trace.Call) bool {
	d := s.driver.dialect
	out := d.clean(s.request.Outputs[st.call.ID])
	told := strings.Join(out.Texts, "\n")
	decision := &trace.Decision{Action: policy.Auto, Rule: "the rules of " + s.driver.Name()}
	if c.Decision = decision; st.asked {
		decision.Action, decision.Approved = policy.Ask, st.Approve
	}
	unasked := sent == nil && d.refusal != "" && strings.Contains(told, d.refusal)
	if sent != nil || st.asked || unasked {
		s.reveal(st)
	}
	switch v := s.watch.view(st.Server); {
	case sent != nil:
		c.Conn, c.RequestID, c.ServerVersion, c.Fault = sent.Conn, sent.RequestID, v.version, sent.Fault
		if !st.alone { // the model hears of them all together, and only the wire tells them apart
			c.Start, c.End = sent.Start, cmp.Or(sent.End, c.End)
		}
		asSeen(c, sent, out)
	case st.asked && !st.Approve:
		c.Outcome, c.Reason = trace.Refused, "approval was not given"
	case unasked && st.Approve && !d.asks && !st.Probe:
		s.Skip(st.Request, s.driver.Name()+" cannot be given an approval unattended")
		return false
	case unasked:
		decision.Action = policy.Ask
		s.noteApproval(st, false)
		c.Outcome, c.Reason = trace.Refused, "the call needs approval, and nobody can be asked"
	default:
		if c.Outcome, c.Reason = s.unsent(st, &v, firstLine(told)); c.Outcome == trace.Denied {
			decision.Action = policy.Deny
		} else if st.Probe { // what stopped it was no rule, so it proves nothing
			s.Skip(st.Request, c.Reason)
			return false
		}
	}
	return true
}

// reveal counts as offered a tool that the host let the model use, listed or not.
func (s *Session) reveal(st *step) {
	offered := s.offers.catalogs[st.Server]
	if offered == nil || st.Method != trace.CallTool {
		return
	}
	c := *offered
	c.Tools = slices.Clone(c.Tools)
	for i := range c.Tools {
		c.Tools[i].Hidden = c.Tools[i].Hidden && c.Tools[i].Name != st.Target
	}
	s.offer(&c)
}

// unsent classes a call that the host answered by itself.
func (s *Session) unsent(st *step, v *serverState, told string) (trace.Outcome, string) {
	catalog := s.offers.catalogs[st.Server]
	if catalog == nil && v.started == 0 && !s.opts.Config.Server(st.Server).Enabled {
		return trace.Denied, "the host does not load the server"
	}
	if catalog == nil {
		return trace.Unavailable, "the server is down: " + v.failure
	}
	i := slices.IndexFunc(catalog.Tools, func(t trace.Tool) bool { return t.Name == st.Target })
	switch {
	case i >= 0 && catalog.Tools[i].Hidden && catalog.Incomplete == "":
		return trace.Denied, "the host does not offer the tool"
	case i < 0 && st.Method == trace.CallTool:
		return trace.Error, fmt.Sprintf("%s lists no tool named %q", st.Server, st.Target)
	case !v.ready:
		return trace.Unavailable, "the server is down: " + cmp.Or(v.failure, told)
	}
	return trace.Error, "the host did not send the call: " + told
}

// asSeen gives a call that was sent its outcome, and the result that the model got.
func asSeen(c, sent *trace.Call, out model.Output) {
	told := strings.Join(out.Texts, "\n")
	c.Outcome, c.Reason, c.Error, c.ResultSize = sent.Outcome, sent.Reason, sent.Error, sent.ResultSize
	switch {
	case sent.Outcome == "", sent.Outcome == trace.OK && out.Failed:
		c.Outcome, c.Reason = outcomeOf(told), "the host told the model: "+firstLine(told)
	case sent.Method != trace.CallTool || sent.Result == "":
		c.Result = sent.Result
	default:
		c.Result = resultAsSeen(gjson.Parse(sent.Result), out)
	}
}

// outcomeOf classes a failure of which the wire shows nothing.
func outcomeOf(told string) trace.Outcome {
	switch told = strings.ToLower(told); {
	case strings.Contains(told, "timed out"):
		return trace.Timeout
	case strings.Contains(told, "transport"), strings.Contains(told, "connection closed"):
		return trace.Unavailable
	}
	return trace.Error
}

func resultAsSeen(sent gjson.Result, out model.Output) string {
	var blocks []string
	for _, text := range out.Texts {
		blocks = append(blocks, `{"type":"text","text":`+wire.Quote(text)+"}")
	}
	images := sent.Get(`content.#(type=="image")#`).Array()
	for _, image := range images[:min(len(images), out.Images)] {
		blocks = append(blocks, image.Raw)
	}
	result := `{"content":[` + strings.Join(blocks, ",") + "]}"
	structured := sent.Get("structuredContent").Raw
	if structured != "" && slices.ContainsFunc(out.Texts, func(text string) bool { return gjson.Valid(text) && sameJSON(text, structured) }) {
		result = wire.Merge(result, `{"structuredContent":`+structured+"}")
	}
	if sent.Get("isError").Bool() {
		result = wire.Merge(result, `{"isError":true}`)
	}
	return result
}

// clean takes the host's own preamble off an output, and marks its failures.
func (d *dialect) clean(out model.Output) model.Output {
	if len(out.Texts) > 0 && d.preamble != "" && strings.HasPrefix(out.Texts[0], d.preamble) {
		_, rest, _ := strings.Cut(out.Texts[0], d.preambleEnd)
		if out.Texts = out.Texts[1:]; rest != "" {
			out.Texts = append([]string{strings.TrimPrefix(rest, "\n")}, out.Texts...)
		}
	}
	out.Failed = out.Failed || d.failure != "" && len(out.Texts) > 0 && strings.HasPrefix(out.Texts[0], d.failure)
	return out
}

// firstLine also joins a cause that follows on a line of its own.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.Replace(strings.TrimSpace(text), "\n\nCaused by:\n   ", ":", 1), "\n")
	return line
}
