package view

import (
	"io"
	"iter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// Sessions draws a table of the sessions in the store at path. Unless limit is
// zero it draws only the last limit of them, and says if there were more.
func Sessions(w io.Writer, sessions iter.Seq2[*recorder.Session, error], limit int, path string) error {
	t := newScreen(w)
	n, err := drawRows(t, sessions, limit, "session", func(page []*recorder.Session) { t.sessionTable(page) })
	if err != nil {
		return err
	}
	if n == 0 {
		t.Line("No sessions in ", path, ". Record one with: mcpbench record -- COMMAND")
	}
	return t.Flush()
}

func (t screen) sessionTable(sessions []*recorder.Session) {
	tb := t.Table("SESSION", "STARTED", "ORIGIN", "NAME", "DURATION", "CALLS", "FAILED", "SIZE", "STATUS").Right(4, 5, 6, 7)
	for _, s := range sessions {
		status := []any{sessionStatus(s)}
		if s.Summary {
			status = append(status, term.Dim.Of(", summary"))
		}
		tb.Row(term.Accent.Of(words.SessionID(s.ID)), s.Started.Format(time.DateTime), string(s.Origin), words.Shorten(s.Name, longestCell),
			result.ToMillis(s.Duration), words.Commas(s.Calls), failedCount(s.Failed), humanize.Bytes(uint64(s.Bytes)), status)
	}
	tb.Draw()
}

func sessionStatus(s *recorder.Session) term.Styled { return status(s.Live, s.Incomplete != "") }

func status(live, incomplete bool) term.Styled {
	switch {
	case live:
		return term.Good.Of("live")
	case incomplete:
		return term.Warn.Of("incomplete")
	}
	return term.Dim.Of("complete")
}

func failedCount(n int) term.Styled {
	if n == 0 {
		return term.Dim.Of("0")
	}
	return term.Bad.Of(words.Commas(n))
}

func callOutcome(o trace.Outcome) term.Styled {
	switch o {
	case trace.OK:
		return term.Good.Of(string(o))
	case recorder.Running:
		return term.Warn.Of(string(o))
	}
	return term.Bad.Of(string(o))
}

// Calls draws a table of calls. The limit is as for Sessions.
func Calls(w io.Writer, calls iter.Seq2[*recorder.Call, error], limit int) error {
	t := newScreen(w)
	n, err := drawRows(t, calls, limit, "call", func(page []*recorder.Call) {
		tb := t.Table("CALL", "SESSION", "TIME", "TOOL", "OUTCOME", "LATENCY", "RESULT", "REASON").Right(5, 6)
		for _, c := range page {
			tb.Row(term.Accent.Of(words.CallID(c.ID)), words.SessionID(c.Session), c.Time.Format(time.DateTime),
				words.Shorten(c.Name(), longestCell), callOutcome(c.Outcome), result.ToMillis(c.Latency()),
				humanize.Bytes(uint64(c.ResultSize)), words.Shorten(c.Reason, longestCell))
		}
		tb.Draw()
	})
	if err != nil {
		return err
	}
	if n == 0 {
		t.Line("No calls found.")
	}
	return t.Flush()
}

// drawRows draws rows in pages, so that any number of them take little memory.
func drawRows[T any](t screen, rows iter.Seq2[T, error], limit int, noun string, draw func([]T)) (n int, err error) {
	const pageSize = 2000
	var page []T
	for row, err := range rows {
		if err != nil {
			return n, err
		}
		n++
		if limit == 0 && len(page) == pageSize {
			draw(page)
			t.Line()
			if err := t.Flush(); err != nil {
				return n, err
			}
			page = page[:0]
		}
		page = append(page, row)
	}
	if limit > 0 && n > limit {
		draw(page[n-limit:])
		t.Line(term.Dim.Sprintf("These are the newest %s. See more with --limit N, --all or --json.", words.Count(limit, noun)))
	} else if n > 0 {
		draw(page)
	}
	return n, nil
}
