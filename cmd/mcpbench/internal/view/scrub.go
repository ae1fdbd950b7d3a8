package view

import (
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
	"github.com/mcpbench/mcpbench/recorder"
	"github.com/mcpbench/mcpbench/reports"
)

// Scrubbed reports which of so many scrubbed sessions changed.
func Scrubbed(w io.Writer, scrubbed int, changed []*recorder.Session, asJSON bool) error {
	ids := mapSlice(changed, func(s *recorder.Session) string { return words.SessionID(s.ID) })
	if asJSON {
		return reports.JSON(w, map[string]any{"scrubbed": scrubbed, "changed": ids})
	}
	t := newScreen(w)
	if len(ids) == 0 {
		t.Line("Scrubbed ", words.Count(scrubbed, "session"), "; the rules found nothing new.")
		return t.Flush()
	}
	t.Paragraph(nil, "Scrubbed "+words.Count(scrubbed, "session")+"; "+words.Commas(len(ids))+" changed: "+strings.Join(ids, " "))
	t.Line(term.Dim.Of("Fixtures exported earlier are as they were: export them again."))
	return t.Flush()
}
