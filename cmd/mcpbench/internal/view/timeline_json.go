package view

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

type eventJSON struct {
	// Session is set on the timeline of a conversation.
	Session  string        `json:"session,omitempty"`
	Event    int           `json:"event"`
	At       result.Millis `json:"at_ms"`
	Kind     string        `json:"kind"`
	Conn     int           `json:"conn,omitempty"`
	Server   string        `json:"server,omitempty"`
	From     string        `json:"from,omitempty"`
	Side     string        `json:"side,omitempty"`
	Exchange uint64        `json:"exchange,omitempty"`
	// Data is the bytes as text, whether they are JSON or not.
	Data    string        `json:"data,omitempty"`
	Partial bool          `json:"partial,omitempty"`
	HTTP    *wire.HTTP    `json:"http,omitempty"`
	Exit    *wire.Exit    `json:"exit,omitempty"`
	Fault   string        `json:"fault,omitempty"`
	Open    *trace.Conn   `json:"open,omitempty"`
	Note    *trace.Note   `json:"note,omitempty"`
	Starts  []string      `json:"starts,omitempty"`
	Ends    []callEndJSON `json:"ends,omitempty"`
}

type callEndJSON struct {
	ID      string        `json:"id"`
	Tool    string        `json:"tool"`
	Outcome trace.Outcome `json:"outcome"`
	Latency result.Millis `json:"latency_ms"`
	Reason  string        `json:"reason,omitempty"`
}

var (
	frameKinds = map[wire.Kind]string{
		wire.Data: "data", wire.Stderr: "stderr", wire.Head: "head", wire.Aside: "aside", wire.Done: "done", wire.End: "end",
	}
	frameSides = map[trace.Side]string{trace.ClientSide: "client", trace.ServerSide: "server", trace.BothSides: "both"}
)

func toEventJSON(e *recorder.TimelineEvent) eventJSON {
	f := &e.Frame
	out := eventJSON{
		Event: e.Number, At: result.ToMillis(e.At), Conn: e.Conn, Server: e.Server, Exchange: f.Exchange,
		Data: string(f.Data), Partial: f.Partial, HTTP: f.HTTP, Exit: f.Exit, Fault: f.Fault, Open: e.Open, Note: e.Note,
	}
	ended := e.Ended
	switch {
	case e.Open != nil:
		out.Kind = "open"
	case e.Note != nil:
		out.Kind = "note"
	case e.Call != nil:
		out.Kind, ended = "call", []*trace.Call{e.Call}
	default:
		out.Kind, out.From, out.Side = frameKinds[f.Kind], e.From.String(), frameSides[e.Side]
	}
	for _, c := range e.Started {
		if c.ID != 0 {
			out.Starts = append(out.Starts, words.CallID(c.ID))
		}
	}
	for _, c := range ended {
		if c.ID != 0 {
			out.Ends = append(out.Ends, callEndJSON{words.CallID(c.ID), c.Name(), c.Outcome, result.ToMillis(c.Latency()), c.Reason})
		}
	}
	return out
}
