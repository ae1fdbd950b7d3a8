package reports

import (
	"fmt"
	"io"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/words"
)

const budgetBarWidth = 12

// A budgetView draws one budget report.
type budgetView struct {
	*term
	*budget.Report
	// top is the most rows in one list; zero is no limit.
	top int
}

// Budget draws a budget report, with at most top rows in each list, or all of
// them if top is zero.
func Budget(w io.Writer, r *budget.Report, top int) error {
	v := budgetView{newTerm(w), r, top}
	v.profiles()
	v.differences()
	v.servers(r.Heaviest())
	v.tools(r.Heaviest())
	v.use()
	v.findings()
	v.gate()
	return v.flush()
}

// topOf returns the rows to show, and a function that says how many are left out.
func topOf[T any](v budgetView, all []T) (shown []T, rest func()) {
	if v.top == 0 || len(all) <= v.top {
		return all, func() {}
	}
	return all[:v.top], func() { v.line(dim.ofFormat("and %s more (--top 0 shows all)", words.Commas(len(all)-v.top))) }
}

func tokenBar(value, most int) styled {
	return accent.of(bar(float64(value), float64(most), budgetBarWidth))
}

// orDash keeps zeros from crowding a table.
func orDash(n int) any {
	if n == 0 {
		return dim.of("-")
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
	tb := v.table(headings...).right(1, 2, 4, 5, 6, 7).wrap(0)
	for _, p := range v.Profiles {
		row := []any{
			bold.of(p.Name), words.Commas(len(p.Tools)), bold.of(words.Commas(p.Tokens)), tokenBar(p.Tokens, v.Heaviest().Tokens),
			fmt.Sprintf("%.1f%%", 100*p.Share), nil, words.Commas(p.ServeDefer), nil,
		}
		if p.Incomplete {
			row[2], row[3] = bad.of(words.Commas(p.Tokens)+"+"), bad.of("incomplete")
		}
		if defers {
			row[5] = words.Commas(p.UpFront)
		}
		if p.Claude != nil {
			row[7] = dim.of(words.Commas(p.Claude.Low) + "-" + words.Commas(p.Claude.High))
		}
		tb.row(row...)
	}
	tb.draw()

	rendering := ", of definitions as " + v.Profiles[0].Host + " sends them"
	if slices.ContainsFunc(v.Profiles, func(p *budget.Profile) bool { return p.Host != v.Profiles[0].Host }) {
		rendering = ", of definitions as each host sends them"
	} else if v.Profiles[0].Host == host.Builtin.Name {
		rendering = ", of definitions and server instructions"
	}
	v.line()
	v.paragraph(dim.of("tokens    "), "measured in "+v.Encoding+rendering)
	v.paragraph(dim.of("window    "), "their share of a context of "+words.Commas(v.Window)+" tokens")
	if defers {
		v.paragraph(dim.of("up front  "), "what a conversation starts with, as the host defers definitions")
	}
	v.paragraph(dim.of("--defer   "), "what a conversation starts with behind mcpbench serve --defer")
	if claude != nil {
		v.paragraph(dim.of("claude    "), "an estimate: "+claude.Basis)
	}
}

func (v budgetView) differences() {
	if len(v.Profiles) < 2 {
		return
	}
	if len(v.Differences) == 0 {
		v.heading("No difference", dim.of("  every tool costs the same in each"))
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
	v.heading("What makes the difference")
	tb := v.table(headings...).right(numeric...).wrap(0)
	for _, server := range servers {
		row := []any{server}
		for _, p := range v.Profiles {
			cost := 0
			if i := slices.IndexFunc(p.Servers, func(s budget.Server) bool { return s.Name == server }); i >= 0 {
				cost = p.Servers[i].Tokens
			}
			row = append(row, orDash(cost))
		}
		tb.row(row...)
	}
	tb.row()
	tb.row(dim.of("TOOL"))
	shown, rest := topOf(v, v.Differences)
	for _, d := range shown {
		row := []any{d.Name}
		for _, cost := range d.Tokens {
			row = append(row, orDash(cost))
		}
		tb.row(row...)
	}
	tb.draw()
	rest()
}

// of names the profile that a section is about, if there is a choice.
func (v budgetView) of(p *budget.Profile) string {
	if len(v.Profiles) == 1 {
		return ""
	}
	return " of " + p.Name
}

func (v budgetView) servers(p *budget.Profile) {
	if len(p.Servers) == 0 {
		return
	}
	v.heading("Servers" + v.of(p))
	tb := v.table("SERVER", "TOOLS", "NAME", "DESC", "SCHEMA", "INSTR", "TOKENS", "").right(1, 2, 3, 4, 5, 6).wrap(0)
	for _, s := range p.Servers {
		tools, last := words.Commas(s.Tools), tokenBar(s.Tokens, p.Servers[0].Tokens)
		if s.Hidden > 0 {
			tools += " of " + words.Commas(s.Tools+s.Hidden)
		}
		if s.Incomplete != "" {
			last = bad.of("incomplete")
		}
		tb.row(s.Name, tools, orDash(s.Names), orDash(s.Descriptions), orDash(s.Schemas), orDash(s.Instructions), bold.of(words.Commas(s.Tokens)), last)
	}
	tb.draw()
}

func (v budgetView) tools(p *budget.Profile) {
	if len(p.Tools) == 0 {
		return
	}
	v.heading("Tools" + v.of(p))
	tb := v.table("TOOL", "NAME", "DESC", "SCHEMA", "TOKENS", "").right(1, 2, 3, 4).wrap(0)
	shown, rest := topOf(v, p.Tools)
	for _, t := range shown {
		tb.row(t.Name, words.Commas(t.Names), words.Commas(t.Descriptions), words.Commas(t.Schemas), bold.of(words.Commas(t.Tokens)), tokenBar(t.Tokens, p.Tools[0].Tokens))
	}
	tb.draw()
	rest()
}
