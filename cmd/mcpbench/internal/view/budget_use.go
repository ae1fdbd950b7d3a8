package view

import (
	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

func (v budgetView) use() {
	u := v.Use
	if u == nil {
		return
	}
	v.Heading("Real use", term.Dim.Sprintf("  %s in %s: %s tokens of results, %s of arguments",
		words.Count(u.Calls, "call"), words.Count(u.Sessions, "session"), words.Commas(u.Results), words.Commas(u.Arguments)))
	if len(u.Tools) > 0 {
		tb := v.Table("TOOL", "CALLS", "LARGEST", "RESULTS", "").Right(1, 2, 3).Wrap(0)
		shown, rest := topOf(v, u.Tools)
		for _, t := range shown {
			tb.Row(t.Name, words.Commas(t.Calls), orDash(t.Largest), term.Bold.Of(words.Commas(t.Results)), tokenBar(t.Results, u.Tools[0].Results))
		}
		tb.Draw()
		rest()
	}
	for _, t := range u.Tools {
		if t.Base64 {
			v.Paragraph(term.Warn.Of("warning "), t.Name+" returns base64 as text or structured content; an image or blob block costs far less")
		}
	}
	for _, note := range u.Notes {
		v.Paragraph(term.Dim.Of("note "), note)
	}
	const mostLargest = 5
	v.results("Largest results", u.Largest[:min(len(u.Largest), mostLargest)])
	v.results("Results over the cap of "+u.CapHost, u.OverCap)
	if len(u.Unused) > 0 {
		v.Heading("Paid for and never called", term.Dim.Sprintf("  %s%s, %s tokens; --suggest cuts them",
			words.Count(len(u.Unused), "tool"), v.ofProfile(v.Heaviest()), words.Commas(u.UnusedTokens)))
		v.toolCosts(v.Table("TOOL", "TOKENS", ""), u.Unused)
	}
}

func (v budgetView) toolCosts(tb *term.Table, tools []budget.Tool) {
	shown, rest := topOf(v, tools)
	for _, t := range shown {
		tb.Row(t.Name, words.Commas(t.Tokens), tokenBar(t.Tokens, tools[0].Tokens))
	}
	tb.Right(1).Wrap(0).Draw()
	rest()
}

func (v budgetView) results(title string, results []budget.Result) {
	if len(results) == 0 {
		return
	}
	v.Heading(title)
	tb := v.Table("CALL", "TOOL", "TEXT", "STRUCT", "IMAGE", "TOKENS", "").Right(2, 3, 4, 5).Wrap(1)
	shown, rest := topOf(v, results)
	for _, r := range shown {
		images, verdict := orDash(0), term.Styled{}
		if r.Images > 0 {
			images = "~" + words.Commas(r.Images)
		}
		if r.Cut {
			verdict = term.Bad.Of(v.Use.CapHost + " cuts")
		} else if r.Warned {
			verdict = term.Warn.Of(v.Use.CapHost + " warns")
		}
		call := "-" // it is from a fixture
		if r.Call > 0 {
			call = words.CallID(r.Call)
		}
		tb.Row(term.Dim.Of(call), r.Tool, orDash(r.Text), orDash(r.Structured), images, term.Bold.Of(words.Commas(r.Tokens)), verdict)
	}
	tb.Draw()
	rest()
}
