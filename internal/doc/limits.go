package doc

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// Limits on a file that people write. They are checked ahead of the parsers,
// which take hundreds of bytes for each value, and recurse without a bound.
const (
	maxFileSize = 16 << 20
	maxDepth    = 200
	maxValues   = 1_000_000
	// maxExpanded bounds the bytes that a file's aliases stand for.
	maxExpanded = 64 << 20
	// The TOML parser takes time with the square of the number of keys.
	maxTOMLValues = 50_000
)

func tooDeep(pos diag.Pos) error {
	return pos.Errorf("values are nested deeper than the limit of %d", maxDepth)
}

// checkSize measures JSON or TOML.
func (o offsets) checkSize(text, comment string, mostValues int) error {
	depth, values := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; i < len(text) && text[i] != '"' && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(text[i:], comment):
			for i < len(text) && text[i] != '\n' {
				i++
			}
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == '[' || c == '{':
			depth, values = depth+1, values+1
			if depth > maxDepth {
				return tooDeep(o.at(i))
			}
		case c == ',' || c == '=':
			values++
		}
		if values > mostValues {
			return o.at(i).Errorf("the file passes the limit of %d values", mostValues)
		}
	}
	return nil
}

// checkMarks bounds the values of YAML ahead of its parser, and so has to count
// the marks inside text too.
func checkMarks(file, text string) error {
	marks := 0
	for _, mark := range "\n-?:,[]{}&*!'\"" {
		marks += strings.Count(text, string(mark))
	}
	if marks > maxValues {
		return diag.Pos{File: file}.Errorf("the file passes the limit of %d line ends and punctuation marks", maxValues)
	}
	return nil
}
