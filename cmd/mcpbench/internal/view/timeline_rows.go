package view

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// timelineRows draws a timeline a line at a time, so it cannot size its columns as a table does.
type timelineRows struct {
	screen
	// serverWidth is zero where there is only one server.
	serverWidth int
	// offset is how long after the timeline's start the session of the event began.
	offset time.Duration
}

func newTimelineRows(t screen, s *recorder.Session, conns []*recorder.Connection) timelineRows {
	rows := timelineRows{screen: t}
	if s.Origin != trace.Recorded || len(conns) > 1 {
		rows.serverWidth = 1
		rows.fit(conns)
	}
	return rows
}

// fit makes room for the names of some servers.
func (r *timelineRows) fit(conns []*recorder.Connection) {
	for _, c := range conns {
		r.serverWidth = min(max(r.serverWidth, len(c.Name)), 24)
	}
}

func (r timelineRows) row(e *recorder.TimelineEvent, mark string, id int64, parts ...any) {
	lead := []any{term.Dim.Sprintf("%9.3fs  ", (r.offset + e.At).Seconds())}
	if r.serverWidth > 0 {
		lead = append(lead, fmt.Sprintf("%-*s  ", r.serverWidth, words.Shorten(e.Server, longestCell)))
	}
	lead = append(lead, mark, " ")
	if id != 0 {
		lead = append(lead, term.Accent.Of(words.CallID(id)), " ")
	}
	if e.Frame.Fault != "" {
		lead = append(lead, term.Warn.Sprintf("[fault %s] ", e.Frame.Fault))
	}
	r.CutLine(lead, parts)
}

func (r timelineRows) draw(e *recorder.TimelineEvent) {
	switch {
	case e.Open != nil:
		r.row(e, "·", 0, term.Dim.Sprintf("connection %d opened", e.Conn))
	case e.Note != nil && e.Note.Kind == trace.Began: // its request has a row
	case e.Note != nil:
		said := wire.JSON(e.Note.Data).Get("text").Str // in a task's trial
		text := strings.Join(strings.Fields(string(e.Note.Kind)+" "+e.Note.Tool+" "+e.Note.Text+" "+said), " ")
		if c := e.Note.Catalog; c != nil {
			text += " " + words.Count(len(c.Tools), "tool")
		}
		r.row(e, "·", 0, term.Dim.Of(words.Shorten(text, longestCell)))
	case e.Call != nil:
		r.ended(e, "=", e.Call)
	case e.Side&trace.ClientSide != 0:
		r.frame(e)
	}
}

func (r timelineRows) frame(e *recorder.TimelineEvent) {
	f, arrow := &e.Frame, map[trace.Peer]string{trace.Client: "→", trace.Server: "←"}[e.From]
	ended := e.Ended
	switch f.Kind {
	case wire.Data:
		ended = r.messages(e, arrow)
	case wire.Stderr:
		const mostLines = 20
		lines, left := ordered.Head(strings.Split(strings.TrimRight(string(f.Data), "\r\n"), "\n"), mostLines)
		for _, line := range lines {
			r.row(e, "!", 0, term.Dim.Of("stderr "), words.Shorten(strings.TrimSuffix(line, "\r"), longestCell))
		}
		if left > 0 {
			r.row(e, "!", 0, term.Dim.Sprintf("stderr … %s", words.Count(left, "more line")))
		}
	case wire.Head:
		if h := cmp.Or(f.HTTP, &wire.HTTP{}); h.Status >= http.StatusBadRequest {
			r.row(e, arrow, 0, term.Bad.Sprintf("HTTP %d %s", h.Status, http.StatusText(h.Status)))
		} else if h.Method != "" {
			r.row(e, arrow, 0, term.Dim.Of("HTTP "+h.Method))
		}
	case wire.End:
		switch {
		case e.From == trace.Client:
			r.row(e, arrow, 0, term.Dim.Of("the client closed the connection"))
		case f.Exit != nil && f.Exit.Code != 0:
			r.row(e, arrow, 0, term.Bad.Of("the server ended: "+f.Exit.String()))
		default:
			r.row(e, arrow, 0, term.Dim.Of("the server ended: "+f.Ending().String()))
		}
	}
	for _, c := range ended {
		r.ended(e, "×", c)
	}
}

// messages draws a frame's messages, and returns the calls that it ended without answering.
func (r timelineRows) messages(e *recorder.TimelineEvent, arrow string) (ended []*trace.Call) {
	started, ended := e.Started, e.Ended
	msgs, _ := wire.Parse(e.Frame.Data)
	for _, msg := range msgs {
		switch {
		case msg.Type == wire.Invalid:
			r.row(e, arrow, 0, term.Warn.Of("not a message: "), words.Shorten(msg.Raw, longestCell))
		case msg.Type == wire.Response && e.From == trace.Server && len(ended) > 0:
			r.ended(e, arrow, ended[0])
			ended = ended[1:]
		case msg.Type == wire.Response:
			r.row(e, arrow, 0, "reply to id ", words.Shorten(msg.ID, longestCell), " ", term.Dim.Of(words.Shorten(msg.Result.Raw+msg.Error.Raw, longestCell)))
		default:
			var id int64
			if msg.Type == wire.Request && len(started) > 0 {
				id, started = started[0].ID, started[1:]
			}
			name, params := msg.Method, msg.Params.Raw
			if trace.IsCall(msg.Method) {
				name, params = name+" "+msg.Target(), msg.Params.Get("arguments").Raw
			}
			r.row(e, arrow, id, words.Shorten(name, longestCell), " ", term.Dim.Of(words.Shorten(params, longestCell)))
		}
	}
	return ended
}

func (r timelineRows) ended(e *recorder.TimelineEvent, mark string, c *trace.Call) {
	name := cmp.Or(c.Target, c.Method)
	if e.Call != nil {
		name = c.Name()
	}
	outcome := c.Outcome
	if outcome == trace.Miss && c.Reason == trace.WithheldResult {
		outcome = trace.OK
	}
	r.row(e, mark, c.ID, callEnd(name, outcome, c)...)
}

// callEnd says in a line how a call ended.
func callEnd(name string, outcome trace.Outcome, c *trace.Call) []any {
	reason := ""
	if c.Reason != "" {
		reason = ": " + words.Shorten(c.Reason, longestCell)
	}
	return []any{words.Shorten(name, longestCell), " ", callOutcome(outcome), " after ", result.ToMillis(c.Latency()), reason}
}
