package view

import (
	"cmp"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/fuzz"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Fuzz draws what each tool was sent, the warnings, and last the faults.
func Fuzz(w io.Writer, r *fuzz.Report) error {
	t := newScreen(w)
	cases := 0
	if len(r.Tools) > 0 {
		table := t.Table("TOOL", "VALID", "OK", "INVALID", "REFUSALS").Right(1, 2, 3)
		for _, tally := range r.Tools {
			cases += tally.Valid + tally.Invalid
			table.Row(tally.Tool, tally.Valid, tally.OK, tally.Invalid, term.Dim.Of(cmp.Or(tally.Refusals...)))
			for _, refusal := range tally.Refusals[min(1, len(tally.Refusals)):] {
				table.Row("", "", "", "", term.Dim.Of(refusal))
			}
		}
		table.Draw()
		t.Line()
	}
	t.skippedTools(r.Skipped)
	for _, warning := range r.Warnings {
		text := strings.TrimSpace(warning.Tool + " " + warning.Message)
		if len(warning.Arguments) > 0 {
			text += " (" + words.Count(warning.Count, "case") + ", such as " + words.Shorten(string(warning.Arguments), longestCell) + ")"
		}
		t.Paragraph(term.Warn.Of("warning "), text)
	}
	if len(r.Skipped)+len(r.Warnings) > 0 {
		t.Line()
	}
	for _, fault := range r.Faults {
		t.fault(fault)
	}
	verdict := term.Good.Of("PASS ")
	if !r.Passed {
		verdict = term.Bad.Of("FAIL ")
	}
	if r.Incomplete != "" {
		t.Paragraph(verdict, r.Incomplete)
	}
	if r.Passed || len(r.Faults) > 0 {
		t.Line(verdict, words.Count(len(r.Faults), "fault"), " in ", words.Count(cases, "case"), " for ", words.Count(len(r.Tools), "tool"), " of ", r.Server, term.Dim.Sprintf(", seed %d", r.Seed))
	}
	return t.Flush()
}

// skippedTools gives each reason once.
func (t screen) skippedTools(skipped []fuzz.Remark) {
	for _, reason := range ordered.Distinct(mapSlice(skipped, func(r fuzz.Remark) string { return r.Message })) {
		var names []string
		for _, r := range skipped {
			if r.Message == reason {
				names = append(names, r.Tool)
			}
		}
		t.Paragraph(term.Dim.Of("skipped "), strings.Join(names, ", ")+": "+reason)
	}
}

func (t screen) fault(f *fuzz.Fault) {
	const mostShown = 5
	where := []any{" in ", term.Bold.Of(f.Tool), term.Dim.Of(", " + words.Count(f.Count, "case"))}
	if f.Tool == "" {
		where = []any{" as the server starts"}
	}
	t.Line(term.Bad.Of(strings.ReplaceAll(string(f.Kind), "_", " ")), where)
	t.Indented(func() {
		if left := len(f.Steps) - mostShown; left > 0 {
			t.field("after", words.Count(left, "earlier call"))
		}
		for _, step := range f.Steps[max(0, len(f.Steps)-mostShown):] {
			t.field("call", step.Tool+" "+words.Shorten(string(step.Arguments), longestCell))
		}
		t.field("got", words.Shorten(f.Message, longestPayload))
		t.field("stderr", f.Stderr)
		if !f.Reproduced {
			t.field("note", "it could not be shown again, so its scenario may pass")
		}
		t.field("wrote", f.Scenario)
		t.Line(term.Dim.Sprintf("%-10s", "again"), f.Command)
	})
	t.Line()
}
