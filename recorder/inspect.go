package recorder

import (
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Findings returns the breaches of protocol in a session's opening and in its
// events from the one numbered from. With zero, that is all of them.
func (s *Store) Findings(session *Session, from int) ([]*audit.Finding, error) {
	a := audit.New(session.Session)
	if err := s.audit(a, session, from, session.Events, func(*trace.Event) {}); err != nil {
		return nil, err
	}
	return a.Finish(), nil
}

// audit gives an auditor a range of events, which visit also sees. Before them
// it gives it the session's opening, where the capabilities and schemas are.
func (s *Store) audit(a *audit.Auditor, session *Session, from, to int, visit func(*trace.Event)) error {
	const openingEvents, openingBytes = 1000, 2 << 20
	next, bytes := 0, 0
	for e, err := range s.Events(session.ID, 0, min(from, openingEvents)) {
		if err != nil {
			return err
		}
		a.Add(e)
		next++
		if bytes += len(e.Frame.Data); bytes > openingBytes {
			break
		}
	}
	if next < from {
		conns, err := s.Connections(session.ID)
		if err != nil {
			return err
		}
		a.Skip()
		for _, c := range conns {
			c.Server = c.Name
			a.Add(&trace.Event{Conn: c.Number, Open: &c.Conn})
		}
	}
	for e, err := range s.Events(session.ID, from, to) {
		if err != nil {
			return err
		}
		a.Add(e)
		visit(e)
	}
	return nil
}

// An Inspection is a call with what surrounds it.
type Inspection struct {
	*Call
	In *Session
	// Connection is nil if the call never reached a server.
	Connection *Connection
	// Stderr is what the server logged from just before the call to just after it.
	Stderr   string
	Findings []*audit.Finding
}

// Inspect gathers what explains a call. It reads only the events near it.
func (s *Store) Inspect(c *Call) (*Inspection, error) {
	const nearEvents, nearTime = 50, time.Second
	in := &Inspection{Call: c}
	var err error
	if in.In, err = s.Session(c.Session); err != nil {
		return nil, err
	}
	if in.Connection, err = s.Connection(c); err != nil {
		return nil, err
	}
	to := min(c.LastEvent+1+nearEvents, in.In.Events)
	part := in.In.Session
	if to < in.In.Events {
		part.Incomplete = "only a part is read"
	}
	a := audit.New(part)
	a.Keep = func(f *audit.Finding) bool {
		return f.Conn == c.Conn && c.Start <= f.At && f.At <= c.End && (f.RequestID == "" || f.RequestID == c.RequestID)
	}
	var stderr []byte
	own := map[int]bool{c.Conn: true}
	err = s.audit(a, in.In, max(0, c.FirstEvent-nearEvents), to, func(e *trace.Event) {
		// A call to a server that failed to start has no connection of its own.
		if e.Open != nil && c.Conn == 0 && c.Outcome == trace.Unavailable {
			own[e.Conn] = e.Open.Server == c.Server
		}
		near := c.Start-nearTime <= e.At && e.At <= c.End+nearTime
		if near && own[e.Conn] && e.Frame.Kind == wire.Stderr && e.Side&trace.ClientSide != 0 {
			stderr = append(stderr, e.Frame.Data...)
		}
	})
	in.Stderr, in.Findings = string(stderr), a.Finish()
	return in, err
}
