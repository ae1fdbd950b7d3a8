package reports

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columnGap = "  "
	minColumn = 12 // no column is squeezed below this
)

// A table aligns rows of parts in columns. If it is wider than the terminal,
// its widest columns are cut, or wrapped if they were marked so.
type table struct {
	term    *term
	rows    [][]string
	numeric []int
	wrapped []int
}

// table starts a table, with a row of headings if any are given.
func (t *term) table(headings ...string) *table {
	tb := &table{term: t}
	if len(headings) > 0 {
		row := make([]any, len(headings))
		for i, h := range headings {
			row[i] = dim.of(h)
		}
		tb.row(row...)
	}
	return tb
}

// right aligns columns, counted from 0, to the right. They are never cut.
func (tb *table) right(columns ...int) *table {
	tb.numeric = columns
	return tb
}

// wrap makes columns, counted from 0, wrap where they would be cut.
func (tb *table) wrap(columns ...int) *table {
	tb.wrapped = columns
	return tb
}

// row adds a row with one part in each cell.
func (tb *table) row(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = tb.term.render(cell)
	}
	tb.rows = append(tb.rows, row)
}

// draw draws the table.
func (tb *table) draw() {
	widths := tb.widths()
	for _, row := range tb.rows {
		for more := true; more; {
			more = false
			var line strings.Builder
			for i, cell := range row {
				row[i] = ""
				if ansi.StringWidth(cell) > widths[i] {
					cell, row[i] = tb.split(i, cell, widths[i])
					more = more || row[i] != ""
				}
				pad := strings.Repeat(" ", max(0, widths[i]-ansi.StringWidth(cell)))
				switch {
				case widths[i] == 0:
				case slices.Contains(tb.numeric, i):
					line.WriteString(pad + cell + columnGap)
				default:
					line.WriteString(cell + pad + columnGap)
				}
			}
			tb.term.emit(line.String())
		}
	}
}

// split returns what fits of a cell, and what is left for the next line.
func (tb *table) split(column int, cell string, width int) (fits, rest string) {
	if !slices.Contains(tb.wrapped, column) {
		return ansi.Truncate(cell, width, "…"), ""
	}
	// Cutting by columns, unlike wrapping, closes and reopens the colours.
	head := ansi.Strip(ansi.Truncate(cell, width+1, ""))
	if space := strings.LastIndexByte(head, ' '); space > 0 {
		width = ansi.StringWidth(head[:space])
		return ansi.Truncate(cell, width, ""), ansi.TruncateLeft(cell, width+1, "")
	}
	fits = ansi.Truncate(cell, width, "")
	return fits, ansi.TruncateLeft(cell, ansi.StringWidth(fits), "")
}

func (tb *table) widths() []int {
	var widths []int
	for _, row := range tb.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	if tb.term.width == 0 {
		return widths
	}
	excess := tb.term.indent - len(columnGap) - tb.term.width
	for i := range widths {
		if widths[i] = min(widths[i], tb.term.width); widths[i] > 0 {
			excess += widths[i] + len(columnGap)
		}
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, w := range widths {
			if w > minColumn && !slices.Contains(tb.numeric, i) && (widest < 0 || w >= widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}
