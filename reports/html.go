package reports

import (
	"io"
	"strconv"

	"github.com/mcpbench/mcpbench/internal/htmlpage"
	"github.com/mcpbench/mcpbench/internal/result"
)

// HTML writes a run as one page that needs no network.
func HTML(w io.Writer, run *result.Run) error {
	p := htmlpage.Page{Title: headline(run), Verdict: "failed", Note: clockNote(run), Noun: "scenario"}
	if run.Passed {
		p.Verdict = "passed"
	}
	p.Changes, _ = worstFirst(run.Changes)
	p.Tables = taskTables(run)
	all := tallies(run.Scenarios...)
	for _, d := range dimensions() {
		next := htmlpage.Tile{Label: string(d), Value: "–", Note: "no checks"}
		if t := all[d]; t.total > 0 {
			next.Value, next.Note, next.Share = strconv.Itoa(t.score()), t.String(), new(t.score())
		}
		p.Tiles = append(p.Tiles, next)
	}
	for _, s := range run.Scenarios {
		p.Sections = append(p.Sections, htmlpage.Section{Scenario: *s, Verdict: s.Verdict(), Facts: runDetails(s)})
	}
	return p.Write(w)
}
