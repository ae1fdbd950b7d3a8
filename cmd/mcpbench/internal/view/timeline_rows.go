package view

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// momentRows draws a timeline a line at a time, so it cannot size its columns as a table does.
type momentRows struct {
	screen
	// serverWidth is zero where there is only one server.
	serverWidth int
}

func newMomentRows(t screen, s *recorder.Session, conns []*recorder.Connection) momentRows {
	rows := momentRows{screen: t}
	if s.Origin != trace.Recorded || len(conns) > 1 {
		rows.serverWidth = 1
		for _, c := range conns {
			rows.serverWidth = min(max(rows.serverWidth, len(c.Name)), 24)
		}
	}
	return rows
}

func (r momentRows) row(m *recorder.Moment, mark string, id int64, parts ...any) {
	lead := []any{term.Dim.Sprintf("%9.3fs  ", m.At.Seconds())}
	if r.serverWidth > 0 {
		lead = append(lead, fmt.Sprintf("%-*s  ", r.serverWidth, words.Shorten(m.Server, longestCell)))
	}
	lead = append(lead, mark, " ")
	if id != 0 {
		lead = append(lead, term.Accent.Of(words.CallID(id)), " ")
	}
	if m.Frame.Fault != "" {
		lead = append(lead, term.Warn.Sprintf("[fault %s] ", m.Frame.Fault))
	}
	r.CutLine(lead, parts)
}

func (r momentRows) draw(m *recorder.Moment) {
	switch {
	case m.Open != nil:
		r.row(m, "·", 0, term.Dim.Sprintf("connection %d opened", m.Conn))
	case m.Note != nil:
		text := strings.Join(strings.Fields(string(m.Note.Kind)+" "+m.Note.Tool+" "+m.Note.Text), " ")
		if c := m.Note.Catalog; c != nil {
			text += " " + words.Count(len(c.Tools), "tool")
		}
		r.row(m, "·", 0, term.Dim.Of(words.Shorten(text, longestCell)))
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
		lines, left := ordered.Head(strings.Split(strings.TrimRight(string(f.Data), "\r\n"), "\n"), mostLines)
		for _, line := range lines {
			r.row(m, "!", 0, term.Dim.Of("stderr "), words.Shorten(strings.TrimSuffix(line, "\r"), longestCell))
		}
		if left > 0 {
			r.row(m, "!", 0, term.Dim.Sprintf("stderr … %s", words.Count(left, "more line")))
		}
	case wire.Head:
		if h := cmp.Or(f.HTTP, &wire.HTTP{}); h.Status >= http.StatusBadRequest {
			r.row(m, arrow, 0, term.Bad.Sprintf("HTTP %d %s", h.Status, http.StatusText(h.Status)))
		} else if h.Method != "" {
			r.row(m, arrow, 0, term.Dim.Of("HTTP "+h.Method))
		}
	case wire.End:
		switch {
		case m.From == trace.Client:
			r.row(m, arrow, 0, term.Dim.Of("the client closed the connection"))
		case f.Exit != nil && f.Exit.Code != 0:
			r.row(m, arrow, 0, term.Bad.Of("the server ended: "+f.Exit.String()))
		default:
			r.row(m, arrow, 0, term.Dim.Of("the server ended: "+f.Ending().String()))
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
			r.row(m, arrow, 0, term.Warn.Of("not a message: "), words.Shorten(msg.Raw, longestCell))
		case msg.Type == wire.Response && m.From == trace.Server && len(ended) > 0:
			r.ended(m, arrow, ended[0])
			ended = ended[1:]
		case msg.Type == wire.Response:
			r.row(m, arrow, 0, "reply to id ", words.Shorten(msg.ID, longestCell), " ", term.Dim.Of(words.Shorten(msg.Result.Raw+msg.Error.Raw, longestCell)))
		default:
			var id int64
			if msg.Type == wire.Request && len(started) > 0 {
				id, started = started[0].ID, started[1:]
			}
			name, params := msg.Method, msg.Params.Raw
			if trace.IsCall(msg.Method) {
				name, params = name+" "+msg.Target(), msg.Params.Get("arguments").Raw
			}
			r.row(m, arrow, id, words.Shorten(name, longestCell), " ", term.Dim.Of(words.Shorten(params, longestCell)))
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
		reason = ": " + words.Shorten(c.Reason, longestCell)
	}
	r.row(m, mark, c.ID, words.Shorten(name, longestCell), " ", callOutcome(outcome), " after ", result.ToMillis(c.Latency()), reason)
}
