package view

import (
	"errors"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// BudgetVerdict draws only whether a budget report is within its limits.
func BudgetVerdict(w io.Writer, r *budget.Report, top int) error {
	v := budgetView{newScreen(w), r, top}
	v.gate()
	return v.Flush()
}

// BudgetSuggestion writes a report's suggestion to w, ready to paste, and all
// that is not part of it to notes.
func BudgetSuggestion(w, notes io.Writer, r *budget.Report) error {
	// The text escapes what a terminal would act on, in its own syntax.
	_, err := io.WriteString(w, escape.QuotedCommands(r.Suggestion.Text))
	v := budgetView{newScreen(notes), r, 0}
	if !strings.HasPrefix(r.Suggestion.Text, "#") {
		v.Paragraph(nil, "For "+r.Suggestion.File+". "+r.Suggestion.Summary)
	}
	for _, note := range r.Use.Notes {
		v.Paragraph(term.Dim.Of("note "), note)
	}
	v.gate()
	return errors.Join(err, v.Flush())
}

func (v budgetView) findings() {
	if len(v.Findings) == 0 {
		return
	}
	v.Heading("Will the host accept it?")
	shown, rest := topOf(v, v.Findings)
	for _, f := range shown {
		label := term.Warn.Of("warning ")
		if f.Severity == diag.Error {
			label = term.Bad.Of("error   ")
		}
		v.Paragraph(label, f.String())
	}
	rest()
}

func (v budgetView) gate() {
	if v.Gate != nil && len(v.Gate.Comparisons) > 0 {
		v.Heading("Against the baseline")
		tb := v.Table("PROFILE", "BEFORE", "NOW", "CHANGE", "LIMIT").Right(1, 2, 3, 4).Wrap(0)
		for _, c := range v.Gate.Comparisons {
			tb.Row(c.Profile, words.Commas(c.Before), words.Commas(c.After), signed(c.After-c.Before), words.Commas(c.Limit))
		}
		tb.Draw()
	}
	for _, f := range v.Failures {
		label := []any{term.Bad.Of("FAIL "), nil}
		if f.Profile != "" {
			label[1] = term.Bold.Of(f.Profile + ": ")
		}
		v.Line()
		v.Paragraph(label, f.Message)
		v.Indented(func() {
			v.changes(f.Changes)
			if len(f.Heaviest) > 0 {
				v.Line(term.Dim.Of("the largest tools that make up the excess:"))
				v.toolCosts(v.Table(), f.Heaviest)
			}
			if f.Hint != "" {
				v.Paragraph(term.Accent.Of("hint: "), f.Hint)
			}
		})
	}
	if v.Gate != nil && v.Passed {
		v.Line()
		v.Line(term.Good.Of("PASS "), words.Count(len(v.Profiles), "profile"), " within budget")
	}
}

func (v budgetView) changes(changes []budget.Change) {
	tb := v.Table().Right(1).Wrap(0)
	shown, rest := topOf(v, changes)
	for _, c := range shown {
		switch {
		case c.Before == 0:
			tb.Row(c.Name, term.Bad.Of("+"+words.Commas(c.After)), term.Dim.Of("new"))
		case c.After == 0:
			tb.Row(c.Name, term.Bad.Of(words.Commas(-c.Before)), term.Dim.Of("missing"))
		default:
			tb.Row(c.Name, term.Bad.Of(signed(c.After-c.Before).Text), term.Dim.Sprintf("%s to %s", words.Commas(c.Before), words.Commas(c.After)))
		}
	}
	tb.Draw()
	rest()
}

func signed(n int) term.Styled {
	switch {
	case n > 0:
		return term.Warn.Of("+" + words.Commas(n))
	case n < 0:
		return term.Good.Of(words.Commas(n))
	}
	return term.Dim.Of("0")
}
