package trace

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A probeEvent is an event of a probe, as a Probed note keeps it. The store
// keeps its JSON form, so the keys never change.
type probeEvent struct {
	Conn int   `json:"conn,omitempty"`
	Open *Conn `json:"open,omitempty"`
	Call *Call `json:"call,omitempty"`
	Note *Note `json:"note,omitempty"`
	// Arrived is a tool call as it reached the server.
	Arrived json.RawMessage `json:"arrived,omitempty"`
}

// ProbeNote returns the note that keeps a probe inside the session that it was
// made for. As one note, it is no call or frame of that session. It holds what
// the policy checks read: which tools were offered, tried, approved and reached.
func ProbeNote(probe *Trace) *Note {
	var events []probeEvent
	for i := range probe.Events {
		e := &probe.Events[i]
		kept := probeEvent{Conn: e.Conn, Call: e.Call}
		switch data := e.Frame.Data; {
		case e.Call != nil:
		case e.Open != nil:
			kept.Open = &Conn{Server: e.Open.Server, Backend: e.Open.Backend, Transport: e.Open.Transport}
		case e.Note != nil:
			kept.Note = withAnnotationsOnly(*e.Note)
		case e.From == Client && e.Side&ServerSide != 0 && bytes.Contains(data, []byte(CallTool)) && json.Valid(data):
			kept.Arrived = data
		default:
			continue
		}
		events = append(events, kept)
	}
	data, _ := json.Marshal(events) // its raw parts are all valid
	return &Note{Kind: Probed, Data: data}
}

func withAnnotationsOnly(n Note) *Note {
	if n.Catalog != nil {
		c := &Catalog{Server: n.Catalog.Server, Incomplete: n.Catalog.Incomplete}
		for _, t := range n.Catalog.Tools {
			hints := fmt.Appendf(nil, `{"annotations":{"readOnlyHint":%t,"destructiveHint":%t}}`, t.ReadOnly(), t.Destructive())
			c.Tools = append(c.Tools, Tool{Name: t.Name, Hidden: t.Hidden, Definition: hints})
		}
		n.Catalog = c
	}
	return &n
}

// Probes returns the probes that a session keeps in its notes.
func (t *Trace) Probes() ([]*Trace, error) {
	var probes []*Trace
	for _, n := range t.Notes(Probed) {
		var events []probeEvent
		if err := json.Unmarshal(n.Data, &events); err != nil {
			return nil, fmt.Errorf("read the session's probes: %w", err)
		}
		probe := &Trace{Session: Session{Origin: Run}}
		for _, e := range events {
			probe.Events = append(probe.Events, Event{
				Conn: e.Conn, Open: e.Open, Call: e.Call, Note: e.Note, Side: BothSides, Frame: wire.Frame{Data: e.Arrived},
			})
		}
		probes = append(probes, probe)
	}
	return probes, nil
}
