package drive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/model"
)

// takeSent takes from the calls seen on the wire those of a step, and returns the
// last. It returns nil if the host sent none.
func takeSent(seen *[]trace.Call, st *activeStep) *trace.Call {
	fits := func(c trace.Call) bool {
		return c.Server == st.Server && c.Method == st.Method && c.Target == st.Target
	}
	exactly := func(c trace.Call) bool {
		return fits(c) && sameJSON(c.Arguments(), st.Arguments)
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
		if next := takeSent(seen, st); next != nil {
			next.Start, next.RequestEvent = c.Start, c.RequestEvent
			return next
		}
	}
	return &c
}

// classify fills in a call from what the model was told and what crossed the
// wire. It reports false for a step that the host cannot do unattended.
func (s *HostSession) classify(st *activeStep, c, sent *trace.Call) bool {
	program := &s.driver.program
	out := cleanOutput(program, s.turn.Outputs[st.call.ID])
	told := strings.Join(out.Texts, "\n")
	decision := &trace.Decision{Action: policy.Auto, Rule: "the rules of " + s.driver.Name()}
	c.Decision = decision
	if st.asked {
		decision.Action, decision.Approved = policy.Ask, st.Approve
	}
	denied := program.Denial != "" && (strings.HasSuffix(told, program.Denial) || strings.HasPrefix(told, program.Denial))
	unasked := sent == nil && !denied && program.Refusal != "" && strings.Contains(told, program.Refusal)
	if sent != nil || st.asked || unasked {
		s.markOffered(st)
	}
	switch v := s.observer.status(st.Server); {
	case sent != nil:
		c.Conn, c.RequestID, c.ServerVersion, c.Fault = sent.Conn, sent.RequestID, v.Version, sent.Fault
		if !st.alone { // the model hears of them all together, and only the wire tells them apart
			c.Start, c.End = sent.Start, cmp.Or(sent.End, c.End)
		}
		asSeen(c, sent, out)
		if program.Cut != "" && sent.Outcome == trace.OK && strings.Contains(told, program.Cut) {
			c.Outcome, c.Reason, c.Result = trace.OK, "", host.ResultAsTold(gjson.Parse(sent.Result), out.Texts, out.Images)
		}
	case st.asked && !st.Approve:
		c.Outcome, c.Reason = trace.Refused, "approval was not given"
	case slices.ContainsFunc(program.Undecidable, func(text string) bool { return strings.Contains(told, text) }):
		s.skip(st.Step, s.driver.Name()+" cannot decide on this call unattended: "+firstLine(told))
		return false
	case unasked && st.Approve && program.Approval == nil && !st.Probe:
		s.skip(st.Step, s.driver.Name()+" cannot be given an approval unattended")
		return false
	case unasked:
		decision.Action = policy.Ask
		s.noteApproval(st, false)
		c.Outcome, c.Reason = trace.Refused, "the call needs approval, and nobody can be asked"
	case denied:
		decision.Action, c.Outcome, c.Reason = policy.Deny, trace.Denied, told
	default:
		c.Outcome, c.Reason = s.unsent(st, &v, firstLine(told))
		if c.Outcome == trace.Denied {
			decision.Action = policy.Deny
		} else if st.Probe { // what stopped it was no rule, so it proves nothing
			s.skip(st.Step, c.Reason)
			return false
		}
	}
	keepFailureAsTold(c, told)
	s.checkDelivery(st, c, sent, out)
	return true
}

// keepFailureAsTold gives a call that has no result the text that the model got
// in its place, which is what a step's text checks read.
func keepFailureAsTold(c *trace.Call, told string) {
	switch {
	case c.Result != "":
	case c.Error != "":
		c.Error, _ = sjson.Set(c.Error, "message", told) // the path is a plain key
	default:
		c.Result = wire.ToolFailure(told)
	}
}

// markOffered counts as offered a tool that the host let the model use, listed or
// not. A real model would not have called it, so the step shows nothing.
func (s *HostSession) markOffered(st *activeStep) {
	offered := s.offers.catalogs[st.Server]
	if offered == nil || st.Method != trace.CallTool {
		return
	}
	if offered.Tool(st.Target).Hidden && offered.Incomplete == "" {
		s.fail(st.Number, "%s takes a call of %s, which it never offered to the model", s.driver.Name(), trace.ToolName(st.Server, st.Target))
	}
	c := *offered
	c.Tools = slices.Clone(c.Tools)
	for i := range c.Tools {
		c.Tools[i].Hidden = c.Tools[i].Hidden && c.Tools[i].Name != st.Target
	}
	s.offer(&c)
}

// unsent classes a call that the host answered by itself.
func (s *HostSession) unsent(st *activeStep, v *trace.ServerStatus, told string) (trace.Outcome, string) {
	catalog := s.offers.catalogs[st.Server]
	if server := s.opts.Config.Server(st.Server); catalog == nil && !v.Connected && !server.Enabled && !server.Skipped {
		return trace.Denied, "the host does not load the server"
	}
	if catalog == nil {
		return trace.Unavailable, "the server is down: " + v.Failure
	}
	i := slices.IndexFunc(catalog.Tools, func(t trace.Tool) bool { return t.Name == st.Target })
	switch {
	case i >= 0 && catalog.Tools[i].Hidden && catalog.Incomplete == "":
		return trace.Denied, "the host does not offer the tool"
	case i < 0 && st.Method == trace.CallTool:
		return trace.Error, fmt.Sprintf("%s lists no tool named %q", st.Server, st.Target)
	case !v.Ready:
		return trace.Unavailable, "the server is down: " + cmp.Or(v.Failure, told)
	}
	return trace.Error, "the host did not send the call: " + told
}

// asSeen gives a call that was sent its outcome, and the result that the model got.
func asSeen(c, sent *trace.Call, out model.Output) {
	told := strings.Join(out.Texts, "\n")
	c.Outcome, c.Reason, c.Error, c.ResultSize = sent.Outcome, sent.Reason, sent.Error, sent.ResultSize
	said := serverText(sent)
	toldOfFailure := out.Failed || said != "" && failureOpening().MatchString(told) && !repeats(told, said)
	switch {
	case sent.Outcome == "", sent.Outcome == trace.OK && toldOfFailure:
		c.Outcome, c.Reason = outcomeOf(told), "the host told the model: "+firstLine(told)
	case sent.Method != trace.CallTool || sent.Result == "":
		c.Result = sent.Result
	default:
		c.Result = host.ResultAsTold(gjson.Parse(sent.Result), out.Texts, out.Images)
	}
}

// outcomeOf classes a failure of which the wire shows nothing.
func outcomeOf(told string) trace.Outcome {
	told = strings.ToLower(told)
	switch {
	case strings.Contains(told, "timed out"):
		return trace.Timeout
	case strings.Contains(told, "transport"), strings.Contains(told, "connection closed"):
		return trace.Unavailable
	}
	return trace.Error
}

// cleanOutput takes the host's own preamble off an output, and marks its failures.
func cleanOutput(program *host.Program, out model.Output) model.Output {
	if len(out.Texts) > 0 && program.Preamble != "" && strings.HasPrefix(out.Texts[0], program.Preamble) {
		_, rest, _ := strings.Cut(out.Texts[0], program.PreambleEnd)
		out.Texts = out.Texts[1:]
		if rest != "" {
			out.Texts = append([]string{strings.TrimPrefix(rest, "\n")}, out.Texts...)
		}
	}
	if before, after := program.Wrapper[0], program.Wrapper[1]; before != "" && len(out.Texts) == 1 && strings.HasPrefix(out.Texts[0], before) {
		out.Texts = strings.Split(strings.TrimSuffix(strings.TrimPrefix(out.Texts[0], before), after), after+"\n"+before)
	}
	out.Failed = out.Failed || program.Failure != "" && len(out.Texts) > 0 && strings.HasPrefix(out.Texts[0], program.Failure)
	return out
}

// firstLine also joins a cause that follows on a line of its own.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.Replace(strings.TrimSpace(text), "\n\nCaused by:\n   ", ":", 1), "\n")
	return line
}
