package view

import (
	"io"

	"github.com/dustin/go-humanize"

	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
)

// Pruned reports the sessions that were deleted, or in a dry run would be.
func Pruned(w io.Writer, sessions []*recorder.Session, dryRun, asJSON bool) error {
	var calls int
	var bytes int64
	for _, s := range sessions {
		calls, bytes = calls+s.Calls, bytes+s.Bytes
	}
	if asJSON {
		return reports.JSON(w, map[string]any{"dry_run": dryRun, "sessions": mapSlice(sessions, toSessionJSON), "calls": calls, "bytes": bytes})
	}
	t := newScreen(w)
	if len(sessions) == 0 {
		t.Line("Nothing to delete.")
		return t.Flush()
	}
	const mostListed = 20
	t.sessionTable(sessions[max(0, len(sessions)-mostListed):])
	if older := len(sessions) - mostListed; older > 0 {
		t.Line(term.Dim.Sprintf("and %s; --json lists them all", words.Count(older, "older session")))
	}
	verb := "Deleted "
	if dryRun {
		verb = "Would delete "
	}
	t.Line(verb, words.Count(len(sessions), "session"), " with ", words.Count(calls, "call"), " (", humanize.Bytes(uint64(bytes)), ").")
	return t.Flush()
}
