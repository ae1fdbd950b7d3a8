package reports

import (
	"slices"

	"github.com/charmbracelet/x/ansi"

	"github.com/mcpbench/mcpbench/internal/result"
)

// sweep draws the matrix with a row for each fault, as faults outnumber
// servers. Servers that do not fit the width go in a further block.
func (c scorecard) sweep(s *result.Scenario) {
	if len(s.Sweep) == 0 {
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
		widths[cell.Server] = max(widths[cell.Server], ansi.StringWidth(c.render(text)), ansi.StringWidth(escape(cell.Server)))
		faultWidth = max(faultWidth, ansi.StringWidth(cell.Fault))
	}
	for len(servers) > 0 {
		n, used := 0, c.indent+faultWidth
		for ; n < len(servers); n++ {
			if used += len(columnGap) + widths[servers[n]]; n > 0 && c.width > 0 && used > c.width {
				break
			}
		}
		tb := c.table(append([]string{"FAULT"}, servers[:n]...)...)
		for _, fault := range faults {
			row := []any{fault}
			for _, server := range servers[:n] {
				row = append(row, cells[[2]string{server, fault}])
			}
			tb.row(row...)
		}
		c.line()
		tb.draw()
		servers = servers[n:]
	}
	legend := c.table().wrap(0)
	legend.row(dim.of("Each cell: calls lost on other servers / time to surface / time to recover."))
	legend.draw()
	failed, left := head(failedCells(s), c.most)
	for _, text := range failed {
		c.paragraph([]any{heldMark(false), " "}, text)
	}
	c.more(left, "failed cell")
}

func cellText(cell result.Cell) any {
	if !cell.Fired && cell.Passed {
		return dim.of("not fired")
	}
	surfaced, recovered := "-", "-"
	if cell.Surfaced != nil {
		surfaced, recovered = cell.Surfaced.String(), "never"
	}
	if cell.Recovered != nil {
		recovered = cell.Recovered.String()
	}
	text := plain.ofFormat(" %d / %s / %s", cell.Lost, surfaced, recovered)
	if !cell.Passed {
		text.tone = bad
	}
	return []any{heldMark(cell.Passed), text}
}
