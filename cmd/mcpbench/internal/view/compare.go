package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

var tierHeadings = map[compare.Tier]term.Styled{
	compare.Breaking:    term.Bad.Of("Breaking"),
	compare.Answer:      term.Bad.Of("Other results"),
	compare.Compatible:  term.Warn.Of("Compatible"),
	compare.Description: term.Accent.Of("Descriptions"),
}

// Drift draws the comparison of two sessions.
func Drift(w io.Writer, r *compare.Report) error {
	t := newScreen(w)
	var counts []string
	for _, tier := range compare.Tiers {
		n := 0
		for _, c := range r.Changes {
			if c.Tier != tier {
				continue
			}
			n++
			if n == 1 {
				t.Line(tierHeadings[tier])
			}
			t.Indented(func() { t.change(term.Bold.Of(c.Subject+"  "), c) })
		}
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, tier))
			t.Line()
		}
	}
	if len(r.Gaps) > 0 {
		t.Line(term.Warn.Of("Not compared"))
		t.gaps(r.Gaps)
		t.Line()
		counts = append(counts, fmt.Sprintf("%d not compared", len(r.Gaps)))
	}
	figures := t.Table("", "BEFORE", "AFTER", "").Right(1, 2)
	if r.Version.Before != r.Version.After {
		figures.Row("version", r.Version.Before, r.Version.After, "")
	}
	tokens := func(name string, p compare.Pair[int]) {
		figures.Row(name, words.Commas(p.Before), words.Commas(p.After), term.Dim.Sprintf("%+d", p.After-p.Before))
	}
	tokens("definition tokens", r.DefinitionTokens)
	if r.Calls > 0 {
		tokens("result tokens", r.ResultTokens)
		figures.Row("time in calls", r.Latency.Before, r.Latency.After, "")
	}
	figures.Draw()
	t.Line()
	verdict := term.Good.Of("PASS ")
	if !r.Passed {
		verdict = term.Bad.Of("FAIL ")
	}
	listed := words.Count(r.Tools, "tool")
	if r.Listed > 0 {
		listed += ", " + words.Commas(r.Listed) + " of the prompts and resources,"
	}
	t.Line(verdict, listed, " and ", words.Count(r.Calls, "call"), " compared: ", cmp.Or(strings.Join(counts, ", "), "no differences"))
	return t.Flush()
}

func (t screen) gaps(gaps []compare.Gap) {
	t.Indented(func() {
		for _, g := range gaps {
			t.Line(term.Warn.Of("skipped "), term.Bold.Of(g.Subject+"  "), g.Reason)
		}
	})
}

func (t screen) change(label any, c compare.Change) {
	t.Line(label, c.What)
	before, after := aroundDifference(c.Before, c.After)
	t.Indented(func() {
		if before != "" {
			t.Paragraph(term.Bad.Of("- "), before)
		}
		if after != "" {
			t.Paragraph(term.Good.Of("+ "), after)
		}
	})
}

// aroundDifference shortens two long texts to where they first differ.
func aroundDifference(a, b string) (string, string) {
	const lead, most = 60, 300
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	cut := func(s string) string {
		if common > lead && max(len(a), len(b)) > most {
			s = "…" + s[common-lead:]
		}
		if len(s) > most {
			s = s[:most] + "…"
		}
		return strings.ToValidUTF8(s, "")
	}
	return cut(a), cut(b)
}
