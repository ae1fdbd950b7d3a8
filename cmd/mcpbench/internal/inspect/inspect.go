// Package inspect gathers from the store what explains a call, and checks a
// session against the protocol, reading no more events than it must.
package inspect

import (
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/recorder"
)

// Findings returns the breaches of protocol in a session's opening and in its
// events from the one numbered from. With zero, that is all of them.
func Findings(store *recorder.Store, session *recorder.Session, from int) ([]*audit.Breach, error) {
	a := audit.New(session.Session)
	if err := feed(store, a, session, from, session.Events, func(*trace.Event) {}); err != nil {
		return nil, err
	}
	return a.Finish(), nil
}

// feed gives an auditor a range of events, which visit also sees. Before them
// it gives it the session's opening, where the capabilities and schemas are.
func feed(store *recorder.Store, a *audit.Auditor, session *recorder.Session, from, to int, visit func(*trace.Event)) error {
	const openingEvents, openingBytes = 1000, 2 << 20
	next, bytes := 0, 0
	for e, err := range store.Events(session.ID, 0, min(from, openingEvents)) {
		if err != nil {
			return err
		}
		a.Add(e)
		next++
		bytes += len(e.Frame.Data)
		if bytes > openingBytes {
			break
		}
	}
	if next < from {
		conns, err := store.Connections(session.ID)
		if err != nil {
			return err
		}
		a.Skip()
		for _, c := range conns {
			c.Server = c.Name
			a.Add(&trace.Event{Conn: c.Number, Open: &c.Conn})
		}
	}
	for e, err := range store.Events(session.ID, from, to) {
		if err != nil {
			return err
		}
		a.Add(e)
		visit(e)
	}
	return nil
}

// Details are a call with what surrounds it.
type Details struct {
	*recorder.Call
	InSession *recorder.Session
	// Connection is nil if the call never reached a server.
	Connection *recorder.Connection
	// Stderr is what the server logged from just before the call to just after it.
	Stderr   string
	Findings []*audit.Breach
}

// Call gathers what explains a call. It reads only the events near it.
func Call(store *recorder.Store, c *recorder.Call) (*Details, error) {
	const nearEvents, nearTime = 50, time.Second
	session, err := store.Session(c.Session)
	if err != nil {
		return nil, err
	}
	conn, err := Connection(store, c)
	if err != nil {
		return nil, err
	}
	d := &Details{Call: c, InSession: session, Connection: conn}
	to := min(c.LastEvent+1+nearEvents, session.Events)
	part := session.Session
	if to < session.Events {
		part.Incomplete = "only a part is read"
	}
	a := audit.New(part)
	a.Keep = func(f *audit.Breach) bool {
		return f.Conn == c.Conn && c.Start <= f.At && f.At <= c.End && (f.RequestID == "" || f.RequestID == c.RequestID)
	}
	var stderr []byte
	own := map[int]bool{c.Conn: true}
	err = feed(store, a, session, max(0, c.FirstEvent-nearEvents), to, func(e *trace.Event) {
		// A call to a server that failed to start has no connection of its own.
		if e.Open != nil && c.Conn == 0 && c.Outcome == trace.Unavailable {
			own[e.Conn] = e.Open.Server == c.Server
		}
		near := c.Start-nearTime <= e.At && e.At <= c.End+nearTime
		if near && own[e.Conn] && e.Frame.Kind == wire.Stderr && e.Side&trace.ClientSide != 0 {
			stderr = append(stderr, e.Frame.Data...)
		}
	})
	d.Stderr, d.Findings = string(stderr), a.Finish()
	return d, err
}

// Connection returns the connection that a call was made on, or nil if it never reached one.
func Connection(store *recorder.Store, c *recorder.Call) (*recorder.Connection, error) {
	conns, err := store.Connections(c.Session)
	if err != nil {
		return nil, err
	}
	for _, conn := range conns {
		if conn.Number == c.Conn {
			return conn, nil
		}
	}
	return nil, nil
}
