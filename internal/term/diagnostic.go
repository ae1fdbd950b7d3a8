package term

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// Diagnostic draws d after a label, which may be nil.
func (s *Screen) Diagnostic(label any, d *diag.Diagnostic) {
	if d.File != "" {
		label = []any{label, Bold.Of(d.String()), ": "}
	}
	first, rest, _ := strings.Cut(d.Message, "\n")
	s.Line(label, first)
	s.Indented(func() {
		if rest != "" {
			s.Paragraph(nil, rest)
		}
		if source := strings.TrimSpace(d.Source); source != "" && len(source) <= longestSource {
			s.Paragraph(Dim.Sprintf("%d | ", d.Line), source)
		}
		for _, field := range []struct {
			label Styled
			text  string
		}{{Dim.Of("expected: "), d.Expected}, {Dim.Of("actual: "), d.Actual}, {Accent.Of("hint: "), d.Hint}} {
			if field.text != "" {
				s.Paragraph(field.label, field.text)
			}
		}
		s.diff(d.Diff)
	})
}

func (s *Screen) diff(unified string) {
	for line := range strings.Lines(unified) {
		switch line[0] {
		case '-':
			s.Paragraph(Bad.Of("-"), line[1:])
		case '+':
			s.Paragraph(Good.Of("+"), line[1:])
		default:
			s.Paragraph(nil, line)
		}
	}
}

// A longer source line, such as all of a minified file, is left out.
const longestSource = 400
