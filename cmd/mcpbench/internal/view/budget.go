package view

import (
	"fmt"
	"io"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

const budgetBarWidth = 12

// A budgetView draws one budget report.
type budgetView struct {
	screen
	*budget.Report
	// top is the most rows in one list; zero is no limit.
	top int
}

// Budget draws a budget report, with at most top rows in each list, or all of
// them if top is zero.
func Budget(w io.Writer, r *budget.Report, top int) error {
	v := budgetView{newScreen(w), r, top}
	v.profiles()
	v.differences()
	v.servers(r.Heaviest())
	v.tools(r.Heaviest())
	v.use()
	v.findings()
	v.gate()
	return v.Flush()
}

// topOf returns the rows to show, and a function that says how many are left out.
func topOf[T any](v budgetView, all []T) (shown []T, rest func()) {
	if v.top == 0 || len(all) <= v.top {
		return all, func() {}
	}
	return all[:v.top], func() { v.Line(term.Dim.Sprintf("and %s more (--top 0 shows all)", words.Commas(len(all)-v.top))) }
}

func tokenBar(value, most int) term.Styled {
	return term.Accent.Of(term.Bar(float64(value), float64(most), budgetBarWidth))
}

// orDash keeps zeros from crowding a table.
func orDash(n int) any {
	if n == 0 {
		return term.Dim.Of("-")
	}
	return words.Commas(n)
}

func (v budgetView) profiles() {
	defers := slices.ContainsFunc(v.Profiles, func(p *budget.Profile) bool { return p.UpFront != p.Tokens })
	claude := v.Heaviest().Claude
	headings := []string{"PROFILE", "TOOLS", "TOKENS", "", "WINDOW", "", "--DEFER", ""}
	if defers {
		headings[5] = "UP FRONT"
	}
	if claude != nil {
		headings[7] = "CLAUDE, EST."
	}
	tb := v.Table(headings...).Right(1, 2, 4, 5, 6, 7).Wrap(0)
	for _, p := range v.Profiles {
		row := []any{
			term.Bold.Of(p.Name), words.Commas(len(p.Tools)), term.Bold.Of(words.Commas(p.Tokens)), tokenBar(p.Tokens, v.Heaviest().Tokens),
			fmt.Sprintf("%.1f%%", 100*p.Share), nil, words.Commas(p.ServeDefer), nil,
		}
		if p.Incomplete {
			row[2], row[3] = term.Bad.Of(words.Commas(p.Tokens)+"+"), term.Bad.Of("incomplete")
		}
		if defers {
			row[5] = words.Commas(p.UpFront)
		}
		if p.Claude != nil {
			row[7] = term.Dim.Of(words.Commas(p.Claude.Low) + "-" + words.Commas(p.Claude.High))
		}
		tb.Row(row...)
	}
	tb.Draw()

	rendering := ", of definitions as " + v.Profiles[0].Host + " sends them"
	if slices.ContainsFunc(v.Profiles, func(p *budget.Profile) bool { return p.Host != v.Profiles[0].Host }) {
		rendering = ", of definitions as each host sends them"
	} else if v.Profiles[0].Host == host.Builtin.Name {
		rendering = ", of definitions and server instructions"
	}
	v.Line()
	v.Paragraph(term.Dim.Of("tokens    "), "measured in "+v.Encoding+rendering)
	v.Paragraph(term.Dim.Of("window    "), "their share of a context of "+words.Commas(v.Window)+" tokens")
	if defers {
		v.Paragraph(term.Dim.Of("up front  "), "what a conversation starts with, as the host defers definitions")
	}
	v.Paragraph(term.Dim.Of("--defer   "), "what a conversation starts with behind mcpbench serve --defer")
	if claude != nil {
		v.Paragraph(term.Dim.Of("claude    "), "an estimate: "+claude.Basis)
	}
}

func (v budgetView) differences() {
	if len(v.Profiles) < 2 {
		return
	}
	if len(v.Differences) == 0 {
		v.Heading("No difference", term.Dim.Of("  every tool costs the same in each"))
		return
	}
	headings, numeric := []string{"SERVER"}, []int{}
	var servers []string
	for i, p := range v.Profiles {
		headings, numeric = append(headings, p.Name), append(numeric, i+1)
	}
	for _, p := range append([]*budget.Profile{v.Heaviest()}, v.Profiles...) {
		for _, s := range p.Servers {
			if !slices.Contains(servers, s.Name) {
				servers = append(servers, s.Name)
			}
		}
	}
	v.Heading("What makes the difference")
	tb := v.Table(headings...).Right(numeric...).Wrap(0)
	for _, server := range servers {
		row := []any{server}
		for _, p := range v.Profiles {
			cost := 0
			if i := slices.IndexFunc(p.Servers, func(s budget.Server) bool { return s.Name == server }); i >= 0 {
				cost = p.Servers[i].Tokens
			}
			row = append(row, orDash(cost))
		}
		tb.Row(row...)
	}
	tb.Row()
	tb.Row(term.Dim.Of("TOOL"))
	shown, rest := topOf(v, v.Differences)
	for _, d := range shown {
		row := []any{d.Name}
		for _, cost := range d.Tokens {
			row = append(row, orDash(cost))
		}
		tb.Row(row...)
	}
	tb.Draw()
	rest()
}

// ofProfile names the profile that a section is about, if there is a choice.
func (v budgetView) ofProfile(p *budget.Profile) string {
	if len(v.Profiles) == 1 {
		return ""
	}
	return " of " + p.Name
}

func (v budgetView) servers(p *budget.Profile) {
	if len(p.Servers) == 0 {
		return
	}
	v.Heading("Servers" + v.ofProfile(p))
	tb := v.Table("SERVER", "TOOLS", "NAME", "DESC", "SCHEMA", "INSTR", "TOKENS", "").Right(1, 2, 3, 4, 5, 6).Wrap(0)
	for _, s := range p.Servers {
		tools, last := words.Commas(s.Tools), tokenBar(s.Tokens, p.Servers[0].Tokens)
		if s.Hidden > 0 {
			tools += " of " + words.Commas(s.Tools+s.Hidden)
		}
		if s.Incomplete != "" {
			last = term.Bad.Of("incomplete")
		}
		tb.Row(s.Name, tools, orDash(s.Names), orDash(s.Descriptions), orDash(s.Schemas), orDash(s.Instructions), term.Bold.Of(words.Commas(s.Tokens)), last)
	}
	tb.Draw()
}

func (v budgetView) tools(p *budget.Profile) {
	if len(p.Tools) == 0 {
		return
	}
	v.Heading("Tools" + v.ofProfile(p))
	tb := v.Table("TOOL", "NAME", "DESC", "SCHEMA", "TOKENS", "").Right(1, 2, 3, 4).Wrap(0)
	shown, rest := topOf(v, p.Tools)
	for _, t := range shown {
		tb.Row(t.Name, words.Commas(t.Names), words.Commas(t.Descriptions), words.Commas(t.Schemas), term.Bold.Of(words.Commas(t.Tokens)), tokenBar(t.Tokens, p.Tools[0].Tokens))
	}
	tb.Draw()
	rest()
}
