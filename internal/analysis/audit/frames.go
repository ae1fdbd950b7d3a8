package audit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// reportFrame blames the sender of a frame for what it did.
func (a *Auditor) reportFrame(c *conn, e *trace.Event, kind string, format string, args ...any) {
	a.report(c, Breach{Finding: diag.Finding{Kind: kind}, By: e.From, At: e.At, Fault: e.Frame.Fault}, "the "+e.From.String()+" "+format, args...)
}

func (a *Auditor) parsed(e *trace.Event, m *wire.Message) {
	c := a.conns[e.Conn]
	answered := c.answered
	c.answered = nil
	switch {
	case m.Type != wire.Invalid:
		if m.Ambiguous && (e.From == trace.Server || m.Type != wire.Request) { // started sees the client's requests
			a.reportFrame(c, e, AmbiguousKeys, ambiguousKeys)
		}
		if e.From == trace.Server && !a.session.Summary {
			a.checkMessage(c, e, m, answered)
		}
		a.followServerRequests(c, e, m)
	case c.overHTTP():
		// Error pages and empty events are normal there.
	case e.Frame.Partial:
		a.reportFrame(c, e, CutMessage, "stopped in the middle of a line: %s", excerpt(m.Raw))
	case e.From == trace.Server && m.Raw == "":
		a.reportFrame(c, e, StrayOutput, "wrote a stray line to stdout that is blank")
	case e.From == trace.Server:
		a.reportFrame(c, e, StrayOutput, "wrote a stray line to stdout that is not a JSON-RPC message: %s", excerpt(m.Raw))
	default:
		c.garbled = true
		a.reportFrame(c, e, StrayOutput, "sent a line that is not a JSON-RPC message: %s", excerpt(m.Raw))
	}
}

const ambiguousKeys = "gave a key twice, or in two letter cases; parsers disagree on what such a message says"

// excerpt never cuts: in a trace not yet redacted, half a secret would escape.
func excerpt(text string) string {
	const longest = 200
	if len(text) <= longest {
		return "`" + text + "`"
	}
	return strconv.Itoa(len(text)) + " bytes"
}

// followServerRequests keeps them by id alone, as the client answers each on a new exchange.
func (a *Auditor) followServerRequests(c *conn, e *trace.Event, m *wire.Message) {
	switch {
	case e.From == trace.Client && m.Type == wire.Response:
		c.asked.Remove(c.asked.Answered(0, m.ID))
	case e.From == trace.Client:
	case m.Type == wire.Request:
		if earlier := c.asked.Oldest(m.ID); earlier != nil {
			a.reportFrame(c, e, ReusedID, "reused the id %s while a request with it was in flight", m.ID)
			c.asked.Remove(earlier) // the client is not to blame for answering only one
		}
		c.asked.Add(0, m.ID, serverRequest{m.Method, e.At})
	default:
		c.asked.Remove(c.asked.Oldest(m.Cancels()))
	}
}

func (a *Auditor) started(call *trace.Call) {
	c := a.conns[call.Conn]
	has := func(o trace.Oddity) bool { return slices.Contains(call.Oddities, o) }
	if has(trace.AmbiguousKeys) {
		a.report(c, about(call, AmbiguousKeys, trace.Client), "the client "+ambiguousKeys)
	}
	reused := about(call, ReusedID, trace.Client)
	reused.Subject = ""
	switch {
	case has(trace.AmbiguousPair):
		a.report(c, reused, "the client reused the id %s while a request with it was in flight, so replies may be crossed", call.RequestID)
	case has(trace.ReusedID) && !call.Modern(): // stateless clients share a connection, but not their ids
		a.report(c, reused, "the client reused the id %s while a request with it was in flight", call.RequestID)
	case c.usedIDs[call.RequestID] && call.Method != "initialize":
		a.report(c, reused, "the client reused the id %s within one session", call.RequestID)
	}
	const mostRemembered = 1 << 16
	if call.Method == "initialize" || len(c.usedIDs) == mostRemembered {
		c.usedIDs = map[string]bool{}
	}
	if c.usedIDs != nil {
		c.usedIDs[strings.Clone(call.RequestID)] = true
	}
}

func (a *Auditor) ended(call *trace.Call) {
	c := a.conns[call.Conn]
	c.name = cmp.Or(c.name, call.Server)
	if slices.Contains(call.Oddities, trace.RetypedID) {
		f := about(call, RetypedID, trace.Server)
		f.Subject = ""
		a.report(c, f, "the server answered the id %s with %s", call.RequestID, wire.RetypedID(call.RequestID))
	}
	if slices.Contains(call.Oddities, trace.Unanswered) {
		a.report(c, about(call, Unanswered, trace.Server), "the server never answered %s (id %s): %s",
			requestName(call), call.RequestID, call.Reason)
	}
	if call.ReplyEvent >= 0 && !a.session.Summary {
		c.answered = call
		a.checkReply(c, call)
	}
}

func (a *Auditor) exited(c *conn, e *trace.Event) {
	exit := e.Frame.Ending()
	if exit.Leftover {
		a.report(c, Breach{Finding: diag.Finding{Kind: LeftoverChild}, By: trace.Server, At: e.At}, "the server left child processes behind, which were killed")
	}
	if exit.Forced {
		a.report(c, Breach{Finding: diag.Finding{Kind: IgnoredClose}, By: trace.Server, At: e.At}, "the server had to be stopped after its input closed (%s)", exit)
	}
}
