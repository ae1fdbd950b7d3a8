package doc

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A source gives positions in one file.
type source struct {
	file  string
	lines []string
}

func newSource(file, text string) source { return source{file, strings.Split(text, "\n")} }

func (s source) pos(line, column int) diag.Pos {
	p := diag.Pos{File: s.file, Line: line, Column: column}
	if line >= 1 && line <= len(s.lines) {
		p.Source = s.lines[line-1]
	}
	return p
}

// offsets gives positions to parsers that count bytes.
type offsets struct {
	source
	starts []int
}

func newOffsets(file, text string) offsets {
	o := offsets{source: newSource(file, text)}
	start := 0
	for _, line := range o.lines {
		o.starts = append(o.starts, start)
		start += len(line) + 1
	}
	return o
}

func (o offsets) at(offset int) diag.Pos {
	line, _ := slices.BinarySearch(o.starts, offset+1)
	return o.pos(line, offset-o.starts[line-1]+1)
}
