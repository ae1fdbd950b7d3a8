package reports

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// sweep draws the matrix with a row for each fault, as faults outnumber
// servers. Servers that do not fit the width go in a further block.
func (c scorecard) sweep(s *result.Scenario) {
	if len(s.Sweep) == 0 {
		return
	}
	if !c.verbose && !slices.ContainsFunc(s.Sweep, func(cell result.Cell) bool { return !cell.Passed }) {
		c.WrappedLine(term.Dim.Of("No cell of the sweep failed; --verbose shows all " + words.Commas(len(s.Sweep)) + "."))
		return
	}
	var servers, faults []string
	cells := map[[2]string]any{}
	widths := map[string]int{}
	faultWidth := len("FAULT")
	for _, cell := range s.Sweep {
		if widths[cell.Server] == 0 {
			servers = append(servers, cell.Server)
		}
		if !slices.Contains(faults, cell.Fault) {
			faults = append(faults, cell.Fault)
		}
		text := cellText(cell)
		cells[[2]string{cell.Server, cell.Fault}] = text
		widths[cell.Server] = max(widths[cell.Server], c.Measure(text), c.Measure(cell.Server))
		faultWidth = max(faultWidth, c.Measure(cell.Fault))
	}
	for len(servers) > 0 {
		n, columns := 1, []int{faultWidth, widths[servers[0]]}
		for ; n < len(servers); n++ {
			columns = append(columns, widths[servers[n]])
			if !c.Fits(columns...) {
				break
			}
		}
		tb := c.Table(append([]string{"FAULT"}, servers[:n]...)...)
		for _, fault := range faults {
			row := []any{fault}
			for _, server := range servers[:n] {
				row = append(row, cells[[2]string{server, fault}])
			}
			tb.Row(row...)
		}
		c.Line()
		tb.Draw()
		servers = servers[n:]
	}
	c.WrappedLine(term.Dim.Of("Each cell: calls lost on other servers / time to surface / time to recover."))
	failed, left := ordered.Head(slices.DeleteFunc(slices.Clone(s.Sweep), func(cell result.Cell) bool { return cell.Passed }), c.most)
	for _, cell := range failed {
		c.Paragraph([]any{heldMark(false), " "}, cellFailure(cell))
		if cell.Command != "" { // unwrapped, so that it can be pasted
			c.Line("  ", term.Dim.Of(cell.Command))
		}
	}
	c.more(left, "failed cell")
}

func cellText(cell result.Cell) any {
	if !cell.Fired && cell.Passed {
		return term.Dim.Of("not fired")
	}
	surfaced, recovered := "-", "-"
	if cell.Surfaced != nil {
		surfaced, recovered = cell.Surfaced.String(), "never"
	}
	if cell.Recovered != nil {
		recovered = cell.Recovered.String()
	}
	text := term.Plain.Sprintf(" %d / %s / %s", cell.Lost, surfaced, recovered)
	if !cell.Passed {
		text.Tone = term.Bad
	}
	return []any{heldMark(cell.Passed), text}
}
