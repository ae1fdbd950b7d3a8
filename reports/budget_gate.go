package reports

import (
	"errors"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/words"
)

// BudgetVerdict draws only how a budget report fared at its gate.
func BudgetVerdict(w io.Writer, r *budget.Report, top int) error {
	v := budgetView{newTerm(w), r, top}
	v.gate()
	return v.flush()
}

// BudgetSuggestion writes a report's suggestion to w, ready to paste, and all
// that is not part of it to aside.
func BudgetSuggestion(w, aside io.Writer, r *budget.Report) error {
	// The text escapes what a terminal would act on, in its own syntax.
	_, err := io.WriteString(w, defuseHashes(r.Suggestion.Text, `\u0023`))
	v := budgetView{newTerm(aside), r, 0}
	if !strings.HasPrefix(r.Suggestion.Text, "#") {
		v.paragraph(nil, "For "+r.Suggestion.File+". "+r.Suggestion.Summary)
	}
	for _, note := range r.Use.Notes {
		v.paragraph(dim.of("note "), note)
	}
	v.gate()
	return errors.Join(err, v.flush())
}

func (v budgetView) findings() {
	if len(v.Findings) == 0 {
		return
	}
	v.heading("Will the host accept it?")
	shown, rest := topOf(v, v.Findings)
	for _, f := range shown {
		label := warn.of("warning ")
		if f.Severity == diag.Error {
			label = bad.of("error   ")
		}
		v.paragraph(label, f.String())
	}
	rest()
}

func (v budgetView) gate() {
	if v.Gate != nil && len(v.Gate.Comparisons) > 0 {
		v.heading("Against the baseline")
		tb := v.table("PROFILE", "BEFORE", "NOW", "CHANGE", "LIMIT").right(1, 2, 3, 4).wrap(0)
		for _, c := range v.Gate.Comparisons {
			tb.row(c.Profile, words.Commas(c.Before), words.Commas(c.After), signed(c.After-c.Before), words.Commas(c.Limit))
		}
		tb.draw()
	}
	for _, f := range v.Failures {
		label := []any{bad.of("FAIL "), nil}
		if f.Profile != "" {
			label[1] = bold.of(f.Profile + ": ")
		}
		v.line()
		v.paragraph(label, f.Message)
		v.indented(func() {
			v.changes(f.Changes)
			if len(f.Heaviest) > 0 {
				v.line(dim.of("the heaviest tools that make up the excess:"))
				v.toolCosts(v.table(), f.Heaviest)
			}
			if f.Hint != "" {
				v.paragraph(accent.of("hint: "), f.Hint)
			}
		})
	}
	if v.Gate != nil && v.Passed {
		v.line()
		v.line(good.of("PASS "), words.Count(len(v.Profiles), "profile"), " within budget")
	}
}

func (v budgetView) changes(changes []budget.Change) {
	tb := v.table().right(1).wrap(0)
	shown, rest := topOf(v, changes)
	for _, c := range shown {
		switch {
		case c.Before == 0:
			tb.row(c.Name, bad.of("+"+words.Commas(c.After)), dim.of("new"))
		case c.After == 0:
			tb.row(c.Name, bad.of(words.Commas(-c.Before)), dim.of("missing"))
		default:
			tb.row(c.Name, bad.of(signed(c.After-c.Before).text), dim.ofFormat("%s to %s", words.Commas(c.Before), words.Commas(c.After)))
		}
	}
	tb.draw()
	rest()
}

func signed(n int) styled {
	switch {
	case n > 0:
		return warn.of("+" + words.Commas(n))
	case n < 0:
		return good.of(words.Commas(n))
	}
	return dim.of("0")
}
