package view

import (
	"fmt"
	"io"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/htmlpage"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/words"
)

// BudgetHTML writes a budget report as one page that needs no network.
func BudgetHTML(w io.Writer, r *budget.Report) error {
	const mostTiles = 8
	p := htmlpage.Page{
		Title: "Token budget", Noun: "profile",
		Note: fmt.Sprintf("Measured in %s: %s.", r.Encoding, r.Rendering),
	}
	if !r.Passed {
		p.Verdict = "failed"
	} else if r.Gate != nil {
		p.Verdict = "passed"
	}
	for _, profile := range r.Profiles {
		value := words.Commas(profile.Tokens)
		if profile.Incomplete {
			value += "+ (incomplete)"
		}
		p.Tiles = append(p.Tiles, htmlpage.Tile{Label: profile.Name, Value: value,
			Note: fmt.Sprintf("%s, %.1f%% of %s tokens", words.Count(len(profile.Tools), "tool"), 100*profile.Share, words.Commas(r.Window))})
		p.Sections = append(p.Sections, profileSection(profile))
	}
	p.Tiles, _ = ordered.Head(p.Tiles, mostTiles)
	p.Tables = append(p.Tables,
		htmlpage.NewTable("What failed", []string{"Profile", "Failure", "Hint"}, r.Failures, func(f budget.Failure) []string {
			return []string{f.Profile, f.String(), f.Hint}
		}),
		htmlpage.NewTable("Findings", []string{"Severity", "For", "Finding"}, r.Findings, func(f diag.Finding) []string {
			return []string{f.Severity, f.Target, f.String()}
		}))
	if r.Gate != nil {
		for _, c := range r.Gate.Comparisons {
			title := fmt.Sprintf("%s against the baseline: %s to %s tokens", c.Profile, words.Commas(c.Before), words.Commas(c.After))
			p.Tables = append(p.Tables, htmlpage.NewTable(title, []string{"Tool", "Before>", "Now>"}, c.Changes, func(c budget.Change) []string {
				return figures(c.Name, c.Before, c.After)
			}))
		}
	}
	headings := []string{"Tool"}
	for _, profile := range r.Profiles {
		headings = append(headings, profile.Name+">")
	}
	p.Tables = append(p.Tables, htmlpage.NewTable("What makes the difference", headings, r.Differences, func(d budget.Difference) []string {
		return figures(d.Name, d.Tokens...)
	}))
	if use := r.Use; use != nil {
		p.Tables = append(p.Tables,
			htmlpage.NewTable("Use in "+words.Count(use.Sessions, "session"), []string{"Tool", "Calls>", "Arguments>", "Results>", "Largest>"}, use.Tools,
				func(t budget.ToolUse) []string { return figures(t.Name, t.Calls, t.Arguments, t.Results, t.Largest) }),
			htmlpage.NewTable("Never called", []string{"Tool", "Tokens>"}, use.Unused, func(t budget.Tool) []string { return figures(t.Name, t.Tokens) }),
			htmlpage.NewTable("Limits of the figures of use", []string{""}, use.Notes, func(note string) []string { return []string{note} }))
	}
	return p.Write(w)
}

func profileSection(p *budget.Profile) htmlpage.Section {
	s := htmlpage.Section{
		Scenario: result.Scenario{Name: p.Name},
		Facts:    fmt.Sprintf("host %s · %s up front · %s behind serve --defer", p.Host, words.Commas(p.UpFront), words.Commas(p.ServeDefer)),
	}
	if p.Claude != nil {
		s.Facts += fmt.Sprintf(" · %s to %s for Claude, an estimate", words.Commas(p.Claude.Low), words.Commas(p.Claude.High))
	}
	for _, t := range p.Tools {
		s.Definitions = append(s.Definitions, result.Cost{Name: t.Name, Tokens: t.Tokens})
	}
	for _, server := range p.Servers {
		s.Definitions = append(s.Definitions, result.Cost{Name: "mcp." + server.Name + " (instructions)", Tokens: server.Instructions})
		if server.Incomplete != "" {
			s.Notes = append(s.Notes, server.Name+" is incomplete: "+server.Incomplete)
		}
	}
	s.Tables = []htmlpage.Table{
		htmlpage.NewTable("Servers", []string{"Server", "Tools>", "Hidden>", "Names>", "Descriptions>", "Schemas>", "Instructions>", "Tokens>"}, p.Servers,
			func(v budget.Server) []string {
				return figures(v.Name, v.Tools, v.Hidden, v.Names, v.Descriptions, v.Schemas, v.Instructions, v.Tokens)
			}),
		htmlpage.NewTable("Tools", []string{"Tool", "Name>", "Description>", "Schema>", "Tokens>"}, p.Tools, func(t budget.Tool) []string {
			return figures(t.Name, t.Names, t.Descriptions, t.Schemas, t.Tokens)
		}),
	}
	return s
}

func figures(name string, numbers ...int) []string {
	row := []string{name}
	for _, n := range numbers {
		row = append(row, words.Commas(n))
	}
	return row
}
