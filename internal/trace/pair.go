package trace

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Pairer turns the events of a session into calls: each request of the
// client, of any method, with its end. It holds only the calls in flight.
type Pairer struct {
	// Started, if set, is given each call as its request is seen.
	Started func(*Call)
	// Parsed, if set, is given each message, valid or not, once it is paired.
	Parsed func(*Event, *wire.Message)

	side  Side
	emit  func(*Call)
	conns map[int]*pairedConn
	index int
	// names holds the last name at each address, for a connection that has no
	// handshake, as when an HTTP client carries on a session after a crash.
	names map[string]string
}

type pairedConn struct {
	address, name, version string
	inFlight               wire.InFlight[openCall]
}

type openCall struct {
	*Call
	// status is that of the call's HTTP exchange, once it is known.
	status int
}

type pendingCall = wire.Pending[openCall]

// NewPairer returns a pairer that reads the frames seen at one side, and gives
// emit each call as it ends.
func NewPairer(side Side, emit func(*Call)) *Pairer {
	return &Pairer{side: side, emit: emit, conns: map[int]*pairedConn{}, index: -1, names: map[string]string{}}
}

// Add takes the session's next event.
func (p *Pairer) Add(e *Event) {
	p.index++
	if e.Open != nil {
		p.conns[e.Conn] = &pairedConn{address: e.Open.Address(), name: e.Open.Server}
	}
	c, f := p.conns[e.Conn], &e.Frame
	if c == nil || !e.IsFrame() || e.Side&p.side == 0 {
		return
	}
	switch {
	case f.Kind == wire.Data:
		msgs, _ := wire.Parse(f.Data)
		for i := range msgs {
			p.message(c, e, &msgs[i])
		}
	case f.Kind == wire.Head && e.From == Server && f.HTTP != nil:
		for _, pending := range c.inFlight.On(f.Exchange) {
			pending.Value.status = f.HTTP.Status
		}
	case f.Kind == wire.Done && e.From == Client:
		for _, pending := range c.inFlight.HungUp(f.Exchange) {
			p.cancel(c, pending, e.At, "the client closed the stream")
		}
	case f.Kind == wire.Done:
		p.responseEnded(c, e)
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

func (p *Pairer) message(c *pairedConn, e *Event, m *wire.Message) {
	switch {
	case e.From == Server && m.Type == wire.Response:
		p.reply(c, e, m)
	case e.From == Server:
	case m.Type == wire.Request:
		p.request(c, e, m)
	case m.Cancels() != "":
		if named := c.inFlight.Cancelled(e.Frame.Exchange, m.Cancels()); len(named) > 0 {
			p.cancel(c, named[0], e.At, cmp.Or(m.Params.Get("reason").Str, "the client cancelled the call"))
		}
	}
	if p.Parsed != nil {
		p.Parsed(e, m)
	}
}

func (p *Pairer) request(c *pairedConn, e *Event, m *wire.Message) {
	exchange := e.Frame.Exchange
	call := &Call{
		Conn: e.Conn, Method: m.Method, Target: m.Target(), RequestID: m.ID, Params: m.Params.Raw,
		Server: c.name, ServerVersion: c.version, Start: e.At, RequestEvent: p.index, ReplyEvent: -1,
	}
	if m.Ambiguous {
		call.flag(AmbiguousKeys)
	}
	if earlier := c.inFlight.Oldest(m.ID); earlier != nil {
		call.flag(ReusedID)
		if exchange == 0 {
			call.flag(AmbiguousPair)
			earlier.Value.flag(AmbiguousPair)
		}
	}
	pending := c.inFlight.Add(exchange, m.ID, openCall{Call: call})
	pending.Stateless = exchange != 0 && m.Modern() // on stdio the era changes no pairing
	if p.Started != nil {
		p.Started(call)
	}
}

func (p *Pairer) reply(c *pairedConn, e *Event, m *wire.Message) {
	pending := c.inFlight.Answered(e.Frame.Exchange, m.ID)
	if pending == nil {
		return
	}
	call := pending.Value.Call
	if pending.ID != m.ID && pending.ID == wire.RetypedID(m.ID) {
		call.flag(RetypedID)
	}
	if info := serverInfo(call.Method, m.Result, c.version == ""); info.Exists() {
		c.name, c.version = cmp.Or(c.name, info.Get("name").Str), info.Get("version").Str
	}
	call.SetReply(m)
	call.ReplyEvent, call.Fault = p.index, e.Frame.Fault
	p.end(c, pending, e.At, call.Outcome, call.Reason)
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

func (p *Pairer) cancel(c *pairedConn, pending *pendingCall, at time.Duration, reason string) {
	pending.Value.flag(Cancelled)
	p.end(c, pending, at, Timeout, reason)
}

// responseEnded ends the calls of an exchange that cannot be answered any more.
// A legacy reply may still come on another stream.
func (p *Pairer) responseEnded(c *pairedConn, e *Event) {
	for _, pending := range c.inFlight.On(e.Frame.Exchange) {
		switch call := pending.Value; {
		case call.status >= http.StatusBadRequest:
			call.Fault = e.Frame.Fault
			outcome, reason := HTTPFailure(call.status)
			p.end(c, pending, e.At, outcome, reason)
		case pending.Stateless:
			call.Fault = e.Frame.Fault
			call.flag(Unanswered)
			p.end(c, pending, e.At, Unavailable, "the stream ended before the reply")
		}
	}
}

func (p *Pairer) abandon(c *pairedConn, at time.Duration, reason, fault string) {
	for _, pending := range c.inFlight.All() {
		call := pending.Value
		if call.Method == "subscriptions/listen" { // it stays open by design
			p.end(c, pending, at, OK, "")
			continue
		}
		call.Fault = fault
		call.flag(Unanswered)
		p.end(c, pending, at, Unavailable, reason)
	}
}

func (p *Pairer) end(c *pairedConn, pending *pendingCall, at time.Duration, outcome Outcome, reason string) {
	c.inFlight.Remove(pending)
	call := pending.Value.Call
	call.Server, call.ServerVersion = cmp.Or(c.name, p.names[c.address]), c.version
	p.names[c.address] = call.Server
	call.End, call.Outcome, call.Reason = at, outcome, reason
	p.emit(call)
}

func (c *Call) flag(o Oddity) {
	if !slices.Contains(c.Oddities, o) {
		c.Oddities = append(c.Oddities, o)
	}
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
