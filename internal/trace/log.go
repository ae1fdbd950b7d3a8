package trace

import (
	"context"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Log stamps the events of one session and passes them on. It is safe for
// concurrent use if its write function is.
type Log struct {
	clock clock.Clock
	write func(Event)
	conns atomic.Int64
	calls atomic.Int64
}

// NewLog returns a log that gives its events to write, such as Trace.Write.
func NewLog(c clock.Clock, write func(Event)) *Log { return &Log{clock: c, write: write} }

// Note logs a note.
func (l *Log) Note(n Note) {
	n.At = l.clock.Now()
	l.write(Event{At: n.At, Note: &n})
}

// Begin logs a call that is starting, so that it is on record even if the process
// is killed, and returns the Serial to end it with. A simulated call can be made
// again, and is not worth the note.
func (l *Log) Begin(c *Call) (serial int) {
	if _, simulated := l.clock.(*clock.Sim); simulated {
		return 0
	}
	serial = int(l.calls.Add(1))
	l.Note(Note{
		Kind: Began, Server: c.Server, Tool: c.Target, Text: c.Method, Data: []byte(c.Params), Step: c.Step, Serial: serial,
		Decision: &Decision{Action: c.Decision.Action, Class: c.Decision.Class},
	})
	return serial
}

// Call logs a call that has ended.
func (l *Log) Call(c Call) { l.write(Event{At: l.clock.Now(), Conn: c.Conn, Call: &c}) }

// Tap returns a dialer that logs each of its connections through Open.
func (l *Log) Tap(info Conn, dial wire.Dialer, faults func(wire.Dialer) wire.Dialer) wire.Dialer {
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		_, tapped := l.Open(info, dial, faults)
		return tapped(ctx, toClient)
	}
}

// Open logs a new connection, and returns its number and a dialer, for one
// use, that logs its frames as whole lines and passes them on unchanged.
// Unless faults is nil, it wraps the connection between two taps, so the trace
// tells what the client saw from what reached the server.
func (l *Log) Open(info Conn, dial wire.Dialer, faults func(wire.Dialer) wire.Dialer) (int, wire.Dialer) {
	conn := int(l.conns.Add(1))
	l.write(Event{At: l.clock.Now(), Conn: conn, Open: &info})
	if faults == nil {
		return conn, l.tap(conn, BothSides, dial)
	}
	return conn, l.tap(conn, ClientSide, faults(l.tap(conn, ServerSide, dial)))
}

func (l *Log) tap(conn int, side Side, dial wire.Dialer) wire.Dialer {
	// A frame is logged before it goes on, or its answer could be logged first.
	watch := func(from Peer, next wire.Sink) wire.Sink {
		log := wire.Join(func(f wire.Frame) {
			l.write(Event{At: l.clock.Now(), Conn: conn, From: from, Side: side, Frame: f})
		})
		return func(f wire.Frame) { log(f); next(f) }
	}
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		toServer, err := dial(ctx, watch(Server, toClient))
		if err != nil {
			end := wire.Frame{Kind: wire.End, Exit: &wire.Exit{Code: 127, Reason: err.Error()}}
			l.write(Event{At: l.clock.Now(), Conn: conn, From: Server, Side: side, Frame: end})
			return nil, err
		}
		return watch(Client, toServer), nil
	}
}
