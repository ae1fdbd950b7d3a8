package reports

import (
	"fmt"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/words"
)

func (v budgetView) use() {
	u := v.Use
	if u == nil {
		return
	}
	v.heading("Real use", dim.ofFormat("  %s in %s: %s tokens of results, %s of arguments",
		words.Count(u.Calls, "call"), words.Count(u.Sessions, "session"), words.Commas(u.Results), words.Commas(u.Arguments)))
	if len(u.Tools) > 0 {
		tb := v.table("TOOL", "CALLS", "LARGEST", "RESULTS", "").right(1, 2, 3).wrap(0)
		shown, rest := topOf(v, u.Tools)
		for _, t := range shown {
			tb.row(t.Name, words.Commas(t.Calls), orDash(t.Largest), bold.of(words.Commas(t.Results)), tokenBar(t.Results, u.Tools[0].Results))
		}
		tb.draw()
		rest()
	}
	for _, t := range u.Tools {
		if t.Base64 {
			v.paragraph(warn.of("warning "), t.Name+" returns base64 as text or structured content; an image or blob block costs far less")
		}
	}
	for _, note := range u.Notes {
		v.paragraph(dim.of("note "), note)
	}
	const mostLargest = 5
	v.results("Largest results", u.Largest[:min(len(u.Largest), mostLargest)])
	v.results("Results over the cap of "+u.CapHost, u.OverCap)
	if len(u.Unused) > 0 {
		v.heading("Paid for and never called", dim.ofFormat("  %s%s, %s tokens; --suggest cuts them",
			words.Count(len(u.Unused), "tool"), v.of(v.Heaviest()), words.Commas(u.UnusedTokens)))
		v.toolCosts(v.table("TOOL", "TOKENS", ""), u.Unused)
	}
}

func (v budgetView) toolCosts(tb *table, tools []budget.Tool) {
	shown, rest := topOf(v, tools)
	for _, t := range shown {
		tb.row(t.Name, words.Commas(t.Tokens), tokenBar(t.Tokens, tools[0].Tokens))
	}
	tb.right(1).wrap(0).draw()
	rest()
}

func (v budgetView) results(title string, results []budget.Result) {
	if len(results) == 0 {
		return
	}
	v.heading(title)
	tb := v.table("CALL", "TOOL", "TEXT", "STRUCT", "IMAGE", "TOKENS", "").right(2, 3, 4, 5).wrap(1)
	shown, rest := topOf(v, results)
	for _, r := range shown {
		images, verdict := orDash(0), styled{}
		if r.Images > 0 {
			images = "~" + words.Commas(r.Images)
		}
		if r.Cut {
			verdict = bad.of(v.Use.CapHost + " cuts")
		} else if r.Warned {
			verdict = warn.of(v.Use.CapHost + " warns")
		}
		call := "-" // it is from a fixture
		if r.Call > 0 {
			call = fmt.Sprintf("c%d", r.Call)
		}
		tb.row(dim.of(call), r.Tool, orDash(r.Text), orDash(r.Structured), images, bold.of(words.Commas(r.Tokens)), verdict)
	}
	tb.draw()
	rest()
}
