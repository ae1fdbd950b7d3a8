package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/resend"
	"github.com/mcpbench/mcpbench/internal/words"
)

var tierHeadings = map[compare.Tier]styled{
	compare.Breaking:    bad.of("Breaking"),
	compare.Answer:      bad.of("Other results"),
	compare.Compatible:  warn.of("Compatible"),
	compare.Description: accent.of("Descriptions"),
}

// Drift draws the comparison of two sessions.
func Drift(w io.Writer, r *compare.Report) error {
	t := newTerm(w)
	var counts []string
	for _, tier := range compare.Tiers {
		n := 0
		for _, c := range r.Changes {
			if c.Tier != tier {
				continue
			}
			if n++; n == 1 {
				t.line(tierHeadings[tier])
			}
			t.indented(func() { t.change(bold.of(c.Subject+"  "), c) })
		}
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, tier))
			t.line()
		}
	}
	if len(r.Gaps) > 0 {
		t.line(warn.of("Not compared"))
		t.gaps(r.Gaps)
		t.line()
		counts = append(counts, fmt.Sprintf("%d not compared", len(r.Gaps)))
	}
	figures := t.table("", "BEFORE", "AFTER", "").right(1, 2)
	if r.Version.Before != r.Version.After {
		figures.row("version", r.Version.Before, r.Version.After, "")
	}
	tokens := func(name string, p compare.Pair[int]) {
		figures.row(name, words.Commas(p.Before), words.Commas(p.After), dim.ofFormat("%+d", p.After-p.Before))
	}
	tokens("definition tokens", r.DefinitionTokens)
	if r.Calls > 0 {
		tokens("result tokens", r.ResultTokens)
		figures.row("time in calls", r.Latency.Before, r.Latency.After, "")
	}
	figures.draw()
	t.line()
	verdict := good.of("PASS ")
	if !r.Passed {
		verdict = bad.of("FAIL ")
	}
	t.line(verdict, words.Count(r.Tools, "tool"), " and ", words.Count(r.Calls, "call"), " compared: ", cmp.Or(strings.Join(counts, ", "), "no differences"))
	return t.flush()
}

// Retry draws what sending a call again showed.
func Retry(w io.Writer, r *resend.Retry) error {
	t := newTerm(w)
	verdict := bad
	if r.Passed {
		verdict = good
	}
	t.line(verdict.of(string(r.Verdict)+": "), r.Call)
	t.indented(func() {
		if r.Resent > 0 {
			t.line(dim.ofFormat("after sending %s again", words.Count(r.Resent, "earlier call")))
		}
		t.attempt("then  ", &r.Before)
		if r.After != nil {
			t.attempt("now   ", r.After)
		}
		if r.After != nil && r.After.Outcome == r.Before.Outcome {
			for _, c := range r.Changes {
				t.change(nil, c)
			}
		}
	})
	t.gaps(r.Skipped)
	return t.flush()
}

func (t *term) attempt(label string, a *resend.Attempt) {
	text := fmt.Sprintf("%s after %s", a.Outcome, a.Latency)
	if a.Version != "" {
		text += ", version " + a.Version
	}
	t.paragraph(dim.of(label), strings.TrimSuffix(text+": "+a.Reason, ": "))
}

func (t *term) gaps(gaps []compare.Gap) {
	t.indented(func() {
		for _, g := range gaps {
			t.line(warn.of("skipped "), bold.of(g.Subject+"  "), g.Reason)
		}
	})
}

func (t *term) change(label any, c compare.Change) {
	t.line(label, c.What)
	before, after := aroundDifference(c.Before, c.After)
	t.indented(func() {
		if before != "" {
			t.paragraph(bad.of("- "), before)
		}
		if after != "" {
			t.paragraph(good.of("+ "), after)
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
