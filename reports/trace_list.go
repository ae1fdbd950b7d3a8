package reports

import (
	"io"
	"iter"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
)

// Sessions draws a table of the sessions in the store at path. Unless limit is
// zero it draws only the last limit of them, and says if there were more.
func Sessions(w io.Writer, sessions iter.Seq2[*recorder.Session, error], limit int, path string) error {
	t := newTerm(w)
	n, err := drawRows(t, sessions, limit, "session", func(page []*recorder.Session) { t.sessionTable(page) })
	if err != nil {
		return err
	}
	if n == 0 {
		t.line("No sessions in ", path, ". Record one with: mcpbench record -- COMMAND")
	}
	return t.flush()
}

func (t *term) sessionTable(sessions []*recorder.Session) {
	tb := t.table("SESSION", "STARTED", "ORIGIN", "NAME", "DURATION", "CALLS", "FAILED", "SIZE", "STATUS").right(4, 5, 6, 7)
	for _, s := range sessions {
		status := []any{sessionStatus(s)}
		if s.Summary {
			status = append(status, dim.of(", summary"))
		}
		tb.row(accent.of(recorder.SessionID(s.ID)), s.Started.Format(time.DateTime), string(s.Origin), shorten(s.Name, longestCell),
			result.ToMillis(s.Duration), words.Commas(s.Calls), failedCount(s.Failed), humanize.Bytes(uint64(s.Bytes)), status)
	}
	tb.draw()
}

// longestCell bounds the server's text in a table, which a pipe does not cut.
const longestCell = 200

func sessionStatus(s *recorder.Session) styled {
	switch {
	case s.Live:
		return good.of("live")
	case s.Incomplete != "":
		return warn.of("incomplete")
	}
	return dim.of("complete")
}

func failedCount(n int) styled {
	if n == 0 {
		return dim.of("0")
	}
	return bad.of(words.Commas(n))
}

func callOutcome(o trace.Outcome) styled {
	switch o {
	case trace.OK:
		return good.of(string(o))
	case recorder.Running:
		return warn.of(string(o))
	}
	return bad.of(string(o))
}

// Calls draws a table of calls. The limit is as for Sessions.
func Calls(w io.Writer, calls iter.Seq2[*recorder.Call, error], limit int) error {
	t := newTerm(w)
	n, err := drawRows(t, calls, limit, "call", func(page []*recorder.Call) {
		tb := t.table("CALL", "SESSION", "TIME", "TOOL", "OUTCOME", "LATENCY", "RESULT", "REASON").right(5, 6)
		for _, c := range page {
			tb.row(accent.of(recorder.CallID(c.ID)), recorder.SessionID(c.Session), c.Time.Format(time.DateTime),
				shorten(c.Name(), longestCell), callOutcome(c.Outcome), result.ToMillis(c.Latency()),
				humanize.Bytes(uint64(c.ResultSize)), shorten(c.Reason, longestCell))
		}
		tb.draw()
	})
	if err != nil {
		return err
	}
	if n == 0 {
		t.line("No calls found.")
	}
	return t.flush()
}

// drawRows draws rows in pages, so that any number of them take little memory.
func drawRows[T any](t *term, rows iter.Seq2[T, error], limit int, noun string, draw func([]T)) (n int, err error) {
	const pageSize = 2000
	var page []T
	for row, err := range rows {
		if err != nil {
			return n, err
		}
		if n++; limit == 0 && len(page) == pageSize {
			draw(page)
			t.line()
			if err := t.flush(); err != nil {
				return n, err
			}
			page = page[:0]
		}
		page = append(page, row)
	}
	if limit > 0 && n > limit {
		draw(page[n-limit:])
		t.line(dim.ofFormat("These are the newest %s. See more with --limit N, --all or --json.", words.Count(limit, noun)))
	} else if n > 0 {
		draw(page)
	}
	return n, nil
}

// Pruned reports the sessions that were deleted, or in a dry run would be.
func Pruned(w io.Writer, sessions []*recorder.Session, dryRun, asJSON bool) error {
	var calls int
	var bytes int64
	for _, s := range sessions {
		calls, bytes = calls+s.Calls, bytes+s.Bytes
	}
	if asJSON {
		return JSON(w, map[string]any{"dry_run": dryRun, "sessions": mapSlice(sessions, toSessionJSON), "calls": calls, "bytes": bytes})
	}
	t := newTerm(w)
	if len(sessions) == 0 {
		t.line("Nothing to delete.")
		return t.flush()
	}
	const mostListed = 20
	t.sessionTable(sessions[max(0, len(sessions)-mostListed):])
	if older := len(sessions) - mostListed; older > 0 {
		t.line(dim.ofFormat("and %s; --json lists them all", words.Count(older, "older session")))
	}
	verb := "Deleted "
	if dryRun {
		verb = "Would delete "
	}
	t.line(verb, words.Count(len(sessions), "session"), " with ", words.Count(calls, "call"), " (", humanize.Bytes(uint64(bytes)), ").")
	return t.flush()
}

// Scrubbed reports which of so many scrubbed sessions changed.
func Scrubbed(w io.Writer, scrubbed int, changed []*recorder.Session, asJSON bool) error {
	ids := mapSlice(changed, func(s *recorder.Session) string { return recorder.SessionID(s.ID) })
	if asJSON {
		return JSON(w, map[string]any{"scrubbed": scrubbed, "changed": ids})
	}
	t := newTerm(w)
	if len(ids) == 0 {
		t.line("Scrubbed ", words.Count(scrubbed, "session"), "; the rules found nothing new.")
		return t.flush()
	}
	t.paragraph(nil, "Scrubbed "+words.Count(scrubbed, "session")+"; "+words.Commas(len(ids))+" changed: "+strings.Join(ids, " "))
	t.line(dim.of("Fixtures exported earlier are as they were: export them again."))
	return t.flush()
}
