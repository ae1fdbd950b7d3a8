package reports

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// momentRows draws a timeline a line at a time, so it cannot size its columns as a table does.
type momentRows struct {
	*term
	// serverWidth is zero where there is only one server to tell of.
	serverWidth int
}

func newMomentRows(t *term, s *recorder.Session, conns []*recorder.Connection) momentRows {
	rows := momentRows{term: t}
	if s.Origin != trace.Recorded || len(conns) > 1 {
		rows.serverWidth = 1
		for _, c := range conns {
			rows.serverWidth = min(max(rows.serverWidth, len(c.Name)), 24)
		}
	}
	return rows
}

func (r momentRows) row(m *recorder.Moment, mark string, id int64, parts ...any) {
	lead := []any{dim.ofFormat("%9.3fs  ", m.At.Seconds())}
	if r.serverWidth > 0 {
		lead = append(lead, fmt.Sprintf("%-*s  ", r.serverWidth, shorten(m.Server, longestCell)))
	}
	if lead = append(lead, mark, " "); id != 0 {
		lead = append(lead, accent.of(recorder.CallID(id)), " ")
	}
	if m.Frame.Fault != "" {
		lead = append(lead, warn.ofFormat("[fault %s] ", m.Frame.Fault))
	}
	line := r.render(lead, parts)
	if r.width > 0 {
		line = ansi.Truncate(line, r.width, "…")
	}
	r.emit(line)
}

func (r momentRows) draw(m *recorder.Moment) {
	switch {
	case m.Open != nil:
		r.row(m, "·", 0, dim.ofFormat("connection %d opened", m.Conn))
	case m.Note != nil:
		text := strings.Join(strings.Fields(string(m.Note.Kind)+" "+m.Note.Tool+" "+m.Note.Text), " ")
		if c := m.Note.Catalog; c != nil {
			text += " " + words.Count(len(c.Tools), "tool")
		}
		r.row(m, "·", 0, dim.of(shorten(text, longestCell)))
	case m.Call != nil:
		r.ended(m, "=", m.Call)
	case m.Side&trace.ClientSide != 0:
		r.frame(m)
	}
}

func (r momentRows) frame(m *recorder.Moment) {
	f, arrow := &m.Frame, map[trace.Peer]string{trace.Client: "→", trace.Server: "←"}[m.From]
	ended := m.Ended
	switch f.Kind {
	case wire.Data:
		ended = r.messages(m, arrow)
	case wire.Stderr:
		const mostLines = 20
		lines, left := head(strings.Split(strings.TrimRight(string(f.Data), "\r\n"), "\n"), mostLines)
		for _, line := range lines {
			r.row(m, "!", 0, dim.of("stderr "), shorten(strings.TrimSuffix(line, "\r"), longestCell))
		}
		if left > 0 {
			r.row(m, "!", 0, dim.ofFormat("stderr … %s", words.Count(left, "more line")))
		}
	case wire.Head:
		if h := cmp.Or(f.HTTP, &wire.HTTP{}); h.Status >= http.StatusBadRequest {
			r.row(m, arrow, 0, bad.ofFormat("HTTP %d %s", h.Status, http.StatusText(h.Status)))
		} else if h.Method != "" {
			r.row(m, arrow, 0, dim.of("HTTP "+h.Method))
		}
	case wire.End:
		switch {
		case m.From == trace.Client:
			r.row(m, arrow, 0, dim.of("the client closed the connection"))
		case f.Exit != nil && f.Exit.Code != 0:
			r.row(m, arrow, 0, bad.of("the server ended: "+f.Exit.String()))
		default:
			r.row(m, arrow, 0, dim.of("the server ended: "+f.Ending().String()))
		}
	}
	for _, c := range ended {
		r.ended(m, "×", c)
	}
}

// messages draws a frame's messages, and returns the calls that it ended without answering.
func (r momentRows) messages(m *recorder.Moment, arrow string) (ended []*trace.Call) {
	started, ended := m.Started, m.Ended
	msgs, _ := wire.Parse(m.Frame.Data)
	for _, msg := range msgs {
		switch {
		case msg.Type == wire.Invalid:
			r.row(m, arrow, 0, warn.of("not a message: "), shorten(msg.Raw, longestCell))
		case msg.Type == wire.Response && m.From == trace.Server && len(ended) > 0:
			r.ended(m, arrow, ended[0])
			ended = ended[1:]
		case msg.Type == wire.Response:
			r.row(m, arrow, 0, "reply to id ", shorten(msg.ID, longestCell), " ", dim.of(shorten(msg.Result.Raw+msg.Error.Raw, longestCell)))
		default:
			var id int64
			if msg.Type == wire.Request && len(started) > 0 {
				id, started = started[0].ID, started[1:]
			}
			name, params := msg.Method, msg.Params.Raw
			if trace.IsCall(msg.Method) {
				name, params = name+" "+msg.Target(), msg.Params.Get("arguments").Raw
			}
			r.row(m, arrow, id, shorten(name, longestCell), " ", dim.of(shorten(params, longestCell)))
		}
	}
	return ended
}

func (r momentRows) ended(m *recorder.Moment, mark string, c *trace.Call) {
	name := cmp.Or(c.Target, c.Method)
	if m.Call != nil {
		name = c.Name()
	}
	outcome, reason := c.Outcome, ""
	if outcome == trace.Miss && c.Reason == trace.WithheldResult {
		outcome = trace.OK
	}
	if c.Reason != "" {
		reason = ": " + shorten(c.Reason, longestCell)
	}
	r.row(m, mark, c.ID, shorten(name, longestCell), " ", callOutcome(outcome), " after ", result.ToMillis(c.Latency()), reason)
}

type momentJSON struct {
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

func toMomentJSON(m *recorder.Moment) momentJSON {
	f := &m.Frame
	out := momentJSON{
		Event: m.Number, At: result.ToMillis(m.At), Conn: m.Conn, Server: m.Server, Exchange: f.Exchange,
		Data: string(f.Data), Partial: f.Partial, HTTP: f.HTTP, Exit: f.Exit, Fault: f.Fault, Open: m.Open, Note: m.Note,
	}
	ended := m.Ended
	switch {
	case m.Open != nil:
		out.Kind = "open"
	case m.Note != nil:
		out.Kind = "note"
	case m.Call != nil:
		out.Kind, ended = "call", []*trace.Call{m.Call}
	default:
		out.Kind, out.From, out.Side = frameKinds[f.Kind], m.From.String(), frameSides[m.Side]
	}
	for _, c := range m.Started {
		if c.ID != 0 {
			out.Starts = append(out.Starts, recorder.CallID(c.ID))
		}
	}
	for _, c := range ended {
		if c.ID != 0 {
			out.Ends = append(out.Ends, callEndJSON{recorder.CallID(c.ID), c.Name(), c.Outcome, result.ToMillis(c.Latency()), c.Reason})
		}
	}
	return out
}
