package audit

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (a *Auditor) data(c *conn, e *trace.Event) {
	found := func(kind Kind, format string, args ...any) {
		a.report(c, Finding{Kind: kind, By: e.From, At: e.At, Fault: e.Frame.Fault}, "the "+e.From.String()+" "+format, args...)
	}
	if bytes.HasPrefix(e.Frame.Data, []byte(wire.BOM)) {
		found(ByteOrderMark, "put a byte order mark (BOM) before a message; real peers drop the line or close the session")
	}
	msgs, _ := wire.Parse(e.Frame.Data)
	for i := range msgs {
		m := &msgs[i]
		switch {
		case m.Type != wire.Invalid:
			if m.Ambiguous && (e.From == trace.Server || m.Type != wire.Request) { // requests come through the pairer
				found(AmbiguousKeys, ambiguousKeys)
			}
			a.message(c, e, m)
		case c.info.Transport == "http" || c.info.Transport == "sse":
			// Error pages and empty events are normal there.
		case e.Frame.Partial:
			found(CutMessage, "stopped in the middle of a line: %s", excerpt(m.Raw))
		case e.From == trace.Server:
			found(StrayOutput, "wrote a stray line to stdout that is not a JSON-RPC message: %s", excerpt(m.Raw))
		default:
			found(StrayOutput, "sent a line that is not a JSON-RPC message: %s", excerpt(m.Raw))
		}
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

func (a *Auditor) message(c *conn, e *trace.Event, m *wire.Message) {
	switch list, changed := strings.CutSuffix(strings.TrimPrefix(m.Method, "notifications/"), "_changed"); {
	case e.From == trace.Client:
		if m.Type == wire.Response {
			if _, exact := c.asked[m.ID]; !exact {
				delete(c.asked, wire.RetypedID(m.ID))
			}
			delete(c.asked, m.ID)
		}
	case m.Type == wire.Request:
		if _, inFlight := c.asked[m.ID]; inFlight {
			a.report(c, Finding{Kind: ReusedID, By: trace.Server, At: e.At, Fault: e.Frame.Fault},
				"the server reused the id %s while a request with it was in flight", m.ID)
		}
		c.asked[m.ID] = request{m.Method, e.At}
	case m.Method == "notifications/cancelled":
		delete(c.asked, m.Params.Get("requestId").Raw)
	case changed && wire.IsList(list):
		c.listing(list).changed(e)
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
	if wire.IsList(call.Method) {
		c.listing(call.Method).requested(call)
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
			strings.TrimSpace(call.Method+" "+call.Target), call.RequestID, call.Reason)
	}
	if call.Outcome != trace.OK || a.session.Summary {
		return
	}
	switch {
	case wire.IsHandshake(call.Method):
		c.capabilities = cmp.Or(gjson.Get(call.Result, "capabilities").Raw, "{}")
	case call.Method == trace.CallTool:
		a.checkOutput(c, call)
	case wire.IsList(call.Method):
		a.listed(c, call)
	}
}

func (a *Auditor) exited(c *conn, e *trace.Event) {
	exit := e.Frame.Ending()
	if exit.Leftover {
		a.report(c, Finding{Kind: LeftoverChild, By: trace.Server, At: e.At}, "the server left child processes behind, which were killed")
	}
	if exit.Forced {
		a.report(c, Finding{Kind: IgnoredClose, By: trace.Server, At: e.At}, "the server had to be stopped after its input closed (%s)", exit)
	}
}
