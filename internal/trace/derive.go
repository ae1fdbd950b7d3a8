package trace

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Deriver reads from a session's frames, as the client saw them and one event
// at a time, what they say of each connection's lists (lists.go) and of each
// server's life cycle (lifecycle.go). It keeps nothing of a connection that has
// ended, and is not safe for concurrent use.
type Deriver struct {
	hooks   Hooks
	pairer  *Pairer
	conns   map[int]*derivedConn
	servers map[string]*lifeCycle
	// now is the time of the latest event.
	now time.Duration
}

// Hooks are told what a Deriver finds. Any may be nil.
type Hooks struct {
	// Write gets every event, and among them the notes Starting, Ready,
	// StartFailed and Down, as a harness would have made them.
	Write func(Event)
	// Started and Ended get each request of the client, and Parsed each message.
	Started, Ended func(*Call)
	Parsed         func(*Event, *wire.Message)
	// Listed gets each list when it is first mentioned. The list then changes
	// as the session goes on.
	Listed func(*List)
	// Paged gets each page of a list.
	Paged func(*Page)
}

type derivedConn struct {
	number int
	// name is the configured one, or else the one that the server reports.
	name   string
	server *lifeCycle
	// capabilities is the server's JSON. It is empty until a handshake.
	capabilities, instructions string
	lists                      map[string]*List
	// closing marks a connection that the client has asked to end.
	closing bool
}

// NewDeriver returns a deriver that has seen no event.
func NewDeriver(hooks Hooks) *Deriver {
	d := &Deriver{hooks: hooks, conns: map[int]*derivedConn{}, servers: map[string]*lifeCycle{}}
	d.pairer = NewPairer(ClientSide, d.ended)
	d.pairer.Started, d.pairer.Parsed = d.started, d.parsed
	return d
}

// Add takes the session's next event.
func (d *Deriver) Add(e *Event) {
	d.now = e.At
	if e.Open != nil {
		server := d.server(e.Open.Server)
		d.conns[e.Conn] = &derivedConn{number: e.Conn, name: e.Open.Server, server: server, lists: map[string]*List{}}
		server.opened()
	}
	if d.hooks.Write != nil {
		d.hooks.Write(*e)
	}
	d.pairer.Add(e)
	c := d.conns[e.Conn]
	switch {
	case c == nil || !e.IsFrame() || e.Side&ClientSide == 0 || e.Frame.Kind != wire.End:
	case e.From == Client:
		c.closing = true
	default:
		c.server.closed(e.Frame.Ending(), c.closing)
		delete(d.conns, e.Conn)
	}
}

// Skip says that events are left out here. It forgets the calls in flight and
// the lists, as what they wait for may be among those events.
func (d *Deriver) Skip() {
	for number, c := range d.conns {
		d.pairer.conns[number].inFlight = wire.InFlight[openCall]{}
		clear(c.lists)
	}
}

// Flush ends, at the given time, the calls that are still in flight.
func (d *Deriver) Flush(at time.Duration) { d.pairer.Flush(at) }

func (d *Deriver) started(call *Call) {
	c := d.conns[call.Conn]
	c.server.requested(call.Method)
	if wire.IsList(call.Method) {
		d.list(c, call.Method).requested(call)
	}
	if d.hooks.Started != nil {
		d.hooks.Started(call)
	}
}

func (d *Deriver) ended(call *Call) {
	c := d.conns[call.Conn]
	c.name = cmp.Or(c.name, call.Server)
	if d.hooks.Ended != nil {
		d.hooks.Ended(call)
	}
	c.server.ended(call)
	switch {
	case call.Outcome != OK:
	case wire.IsHandshake(call.Method):
		c.capabilities = cmp.Or(gjson.Get(call.Result, "capabilities").Raw, "{}")
		c.instructions = gjson.Get(call.Result, "instructions").Str
		c.server.shookHands(call.ServerVersion, c.instructions, gjson.Get(c.capabilities, "tools").Exists())
	case wire.IsList(call.Method):
		page := d.list(c, call.Method).answered(call)
		if page.Catalog != nil {
			c.server.listed(page.Catalog, page.More)
		}
		if d.hooks.Paged != nil {
			d.hooks.Paged(page)
		}
	}
}

func (d *Deriver) parsed(e *Event, m *wire.Message) {
	method, changed := strings.CutSuffix(strings.TrimPrefix(m.Method, "notifications/"), "_changed")
	if changed && e.From == Server && m.Type == wire.Notification && wire.IsList(method) {
		d.list(d.conns[e.Conn], method).changed(&Notice{At: e.At, Fault: e.Frame.Fault})
	}
	if d.hooks.Parsed != nil {
		d.hooks.Parsed(e, m)
	}
}

func (t *Trace) derive(hooks Hooks) {
	d := NewDeriver(hooks)
	for i := range t.Events {
		d.Add(&t.Events[i])
	}
}
