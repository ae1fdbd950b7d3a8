package term

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columnGap = "  "
	minColumn = 12 // no column is made narrower than this
)

// A Table aligns rows of parts in columns. If it is wider than the terminal,
// its widest columns are cut, or wrapped if they were marked so.
//
// lipgloss/table cannot cut one column and wrap another, it breaks numbers to
// fit, and it is many times slower on a long list.
type Table struct {
	screen  *Screen
	rows    [][]string
	numeric []int
	wrapped []int
}

// Table starts a table, with a row of headings if any are given.
func (s *Screen) Table(headings ...string) *Table {
	tb := &Table{screen: s}
	if len(headings) > 0 {
		row := make([]any, len(headings))
		for i, h := range headings {
			row[i] = Dim.Of(h)
		}
		tb.Row(row...)
	}
	return tb
}

// Fits reports whether a table with columns of these widths needs no cutting.
func (s *Screen) Fits(widths ...int) bool {
	used := s.indent - len(columnGap)
	for _, width := range widths {
		used += width + len(columnGap)
	}
	return s.Width == 0 || used <= s.Width
}

// Right aligns columns, counted from 0, to the right. They are never cut.
func (tb *Table) Right(columns ...int) *Table {
	tb.numeric = columns
	return tb
}

// Wrap makes columns, counted from 0, wrap where they would be cut.
func (tb *Table) Wrap(columns ...int) *Table {
	tb.wrapped = columns
	return tb
}

// Row adds a row with one part in each cell.
func (tb *Table) Row(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = tb.screen.render(cell)
	}
	tb.rows = append(tb.rows, row)
}

// Draw draws the table.
func (tb *Table) Draw() {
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
			tb.screen.emit(line.String())
		}
	}
}

// split returns what fits of a cell, and what is left for the next line.
func (tb *Table) split(column int, cell string, width int) (fits, rest string) {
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

func (tb *Table) widths() []int {
	var widths []int
	for _, row := range tb.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	if tb.screen.Width == 0 {
		return widths
	}
	excess := tb.screen.indent - len(columnGap) - tb.screen.Width
	for i := range widths {
		widths[i] = min(widths[i], tb.screen.Width)
		if widths[i] > 0 {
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
