package trace

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Pairer turns the events of a session into calls: each request of the
// client, of any method, with its end. It holds only the calls in flight.
type Pairer struct {
	// Started, if set, is given each call as its request is seen.
	Started func(*Call)

	side  Side
	emit  func(*Call)
	conns map[int]*pairing
	index int
	// server names a connection that had no handshake, as when an HTTP client
	// carries on a session after a crash.
	server string
}

type pairing struct {
	name, version string
	pending       map[string][]*pending // by id token, oldest first
	exchanges     map[uint64]*exchange
}

type pending struct {
	*Call
	exchange uint64
}

type exchange struct {
	status int
	calls  []*pending
}

// NewPairer returns a pairer that reads the frames seen at one side, and gives
// emit each call as it ends.
func NewPairer(side Side, emit func(*Call)) *Pairer {
	return &Pairer{side: side, emit: emit, conns: map[int]*pairing{}, index: -1}
}

// Add takes the session's next event.
func (p *Pairer) Add(e *Event) {
	p.index++
	if e.Open != nil {
		p.conns[e.Conn] = &pairing{
			name: e.Open.Server, pending: map[string][]*pending{}, exchanges: map[uint64]*exchange{},
		}
	}
	c, f := p.conns[e.Conn], &e.Frame
	if c == nil || !e.IsFrame() || e.Side&p.side == 0 {
		return
	}
	switch {
	case f.Kind == wire.Data:
		msgs, _ := wire.Parse(f.Data)
		for i := range msgs {
			if e.From == Client {
				p.fromClient(c, e, &msgs[i])
			} else if msgs[i].Type == wire.Response {
				p.reply(c, e, &msgs[i])
			}
		}
	case f.Kind == wire.Head && e.From == Server && f.HTTP != nil && c.exchanges[f.Exchange] != nil:
		c.exchanges[f.Exchange].status = f.HTTP.Status
	case f.Kind == wire.Done:
		p.exchangeDone(c, e)
	case f.Kind == wire.End && e.From == Server:
		p.abandon(c, e.At, "the server ended during the call: "+f.Ending().String(), f.Fault)
		delete(p.conns, e.Conn)
	}
}

// Flush ends, at the given time, the calls that are still in flight.
func (p *Pairer) Flush(at time.Duration) {
	for _, conn := range slices.Sorted(maps.Keys(p.conns)) {
		p.abandon(p.conns[conn], at, "the session ended during the call", "")
	}
}

func (p *Pairer) fromClient(c *pairing, e *Event, m *wire.Message) {
	if m.Method == "notifications/cancelled" {
		if calls := c.pending[m.Params.Get("requestId").Raw]; len(calls) > 0 {
			calls[0].Oddities = append(calls[0].Oddities, Cancelled)
			p.end(c, calls[0], e.At, Timeout, cmp.Or(m.Params.Get("reason").Str, "the client cancelled the call"))
		}
	}
	if m.Type != wire.Request {
		return
	}
	call := &pending{exchange: e.Frame.Exchange, Call: &Call{
		Conn: e.Conn, Method: m.Method, Target: m.Target(), RequestID: m.ID, Params: m.Params.Raw,
		Server: c.name, ServerVersion: c.version, Start: e.At, RequestEvent: p.index, ReplyEvent: -1,
	}}
	if m.Ambiguous {
		call.Oddities = append(call.Oddities, AmbiguousKeys)
	}
	if twins := c.pending[m.ID]; len(twins) > 0 {
		call.Oddities = append(call.Oddities, ReusedID)
		if call.exchange == 0 {
			call.Oddities = append(call.Oddities, AmbiguousPair)
			if !slices.Contains(twins[0].Oddities, AmbiguousPair) {
				twins[0].Oddities = append(twins[0].Oddities, AmbiguousPair)
			}
		}
	}
	c.pending[m.ID] = append(c.pending[m.ID], call)
	if call.exchange != 0 {
		x := cmp.Or(c.exchanges[call.exchange], &exchange{})
		x.calls = append(x.calls, call)
		c.exchanges[call.exchange] = x
	}
	if p.Started != nil {
		p.Started(call.Call)
	}
}

func (p *Pairer) reply(c *pairing, e *Event, m *wire.Message) {
	call := c.match(m.ID, e.Frame.Exchange)
	if call == nil {
		return
	}
	if info := serverInfo(call.Method, m.Result, c.version == ""); info.Exists() {
		c.name, c.version = cmp.Or(c.name, info.Get("name").Str), info.Get("version").Str
	}
	call.SetReply(m)
	call.ReplyEvent, call.Fault = p.index, e.Frame.Fault
	p.end(c, call, e.At, call.Outcome, call.Reason)
}

func serverInfo(method string, result gjson.Result, unknown bool) gjson.Result {
	switch {
	case method == "initialize":
		return result.Get("serverInfo")
	case unknown:
		return result.Get(wire.ServerInfoPath)
	}
	return gjson.Result{}
}

// match finds the call that a reply answers: by exchange and id, then by id
// alone, since a resumed stream is a new exchange, then by the id in the other
// JSON type.
func (c *pairing) match(id string, exchange uint64) *pending {
	if x := c.exchanges[exchange]; x != nil {
		for _, call := range x.calls {
			if call.RequestID == id || id == "null" || id == "" {
				return call
			}
		}
	}
	if calls := c.pending[id]; len(calls) > 0 {
		return calls[0]
	}
	if calls := c.pending[wire.RetypedID(id)]; len(calls) > 0 {
		calls[0].Oddities = append(calls[0].Oddities, RetypedID)
		return calls[0]
	}
	return nil
}

// exchangeDone ends the calls of an exchange that can no longer be answered.
func (p *Pairer) exchangeDone(c *pairing, e *Event) {
	x := c.exchanges[e.Frame.Exchange]
	if x == nil {
		return
	}
	for _, call := range slices.Clone(x.calls) {
		switch {
		case e.From == Server && x.status >= http.StatusBadRequest:
			call.Fault = e.Frame.Fault
			outcome, reason := HTTPFailure(x.status)
			p.end(c, call, e.At, outcome, reason)
		case !call.Modern():
			// A legacy reply may still come on another stream.
		case e.From == Client:
			call.Oddities = append(call.Oddities, Cancelled)
			p.end(c, call, e.At, Timeout, "the client closed the stream")
		default:
			call.Fault, call.Oddities = e.Frame.Fault, append(call.Oddities, Unanswered)
			p.end(c, call, e.At, Unavailable, "the stream ended before the reply")
		}
	}
}

func (p *Pairer) abandon(c *pairing, at time.Duration, reason, fault string) {
	calls := slices.Concat(slices.Collect(maps.Values(c.pending))...)
	slices.SortFunc(calls, func(a, b *pending) int {
		return cmp.Or(a.RequestEvent-b.RequestEvent, strings.Compare(a.RequestID, b.RequestID))
	})
	for _, call := range calls {
		if call.Method == "subscriptions/listen" { // it stays open by design
			p.end(c, call, at, OK, "")
			continue
		}
		call.Fault, call.Oddities = fault, append(call.Oddities, Unanswered)
		p.end(c, call, at, Unavailable, reason)
	}
}

func (p *Pairer) end(c *pairing, call *pending, at time.Duration, outcome Outcome, reason string) {
	if c.pending[call.RequestID] = without(c.pending[call.RequestID], call); len(c.pending[call.RequestID]) == 0 {
		delete(c.pending, call.RequestID)
	}
	if x := c.exchanges[call.exchange]; x != nil {
		if x.calls = without(x.calls, call); len(x.calls) == 0 {
			delete(c.exchanges, call.exchange)
		}
	}
	p.server = cmp.Or(c.name, p.server)
	call.Server, call.ServerVersion = p.server, c.version
	call.End, call.Outcome, call.Reason = at, outcome, reason
	p.emit(call.Call)
}

func without(calls []*pending, call *pending) []*pending {
	if calls[0] == call { // the usual case, and constant time when every id is the same
		return calls[1:]
	}
	return slices.DeleteFunc(calls, func(c *pending) bool { return c == call })
}

// HTTPFailure classes an HTTP error status that came without a JSON-RPC reply.
func HTTPFailure(status int) (Outcome, string) {
	reason := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusTooManyRequests:
		return Limited, reason
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return Unavailable, reason
	}
	return Error, reason
}

// SetReply fills in the call's result or error, and the outcome that it means.
func (c *Call) SetReply(m *wire.Message) {
	c.Result, c.Error, c.ResultSize = m.Result.Raw, m.Error.Raw, len(m.Result.Raw)+len(m.Error.Raw)
	c.Outcome, c.Reason = OK, ""
	switch {
	case m.Error.Get("code").Int() == wire.CodeMiss:
		c.Outcome, c.Reason = Miss, m.Error.Get("message").Str
	case m.Error.Exists():
		c.Outcome = Error
		c.Reason = fmt.Sprintf("%s (code %s)", firstLine(m.Error.Get("message").Str), m.Error.Get("code").Raw)
	case c.Method == CallTool && m.IsError:
		c.Outcome = ToolError
		c.Reason = cmp.Or(firstLine(m.Result.Get(`content.#(type=="text").text`).Str), "the result has isError set")
	}
}

// firstLine cuts only at a line end: a cut elsewhere could halve a secret, and
// redaction would miss the half.
func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return line
}

// Requests pairs the frames seen at one side, and returns the calls of every
// method in the order of their requests. At ServerSide they are what really
// reached the servers.
func (t *Trace) Requests(side Side) []*Call {
	var calls []*Call
	p := NewPairer(side, func(*Call) {})
	p.Started = func(c *Call) { calls = append(calls, c) }
	end := t.Duration
	for i := range t.Events {
		p.Add(&t.Events[i])
		end = max(end, t.Events[i].At)
	}
	p.Flush(end)
	return calls
}

// Calls returns the tool calls, resource reads and prompt requests as their
// caller saw them, in the order in which they started.
func (t *Trace) Calls() []*Call {
	if t.Origin == Recorded {
		return slices.DeleteFunc(t.Requests(ClientSide), func(c *Call) bool { return !IsCall(c.Method) })
	}
	var calls []*Call
	for i := range t.Events {
		if c := t.Events[i].Call; c != nil {
			calls = append(calls, c)
		}
	}
	slices.SortStableFunc(calls, func(a, b *Call) int { return cmp.Compare(a.Start, b.Start) })
	return calls
}

// IsCall reports whether a method does work for the model, as against the
// protocol's own housekeeping.
func IsCall(method string) bool {
	return method == CallTool || method == "resources/read" || method == "prompts/get"
}
