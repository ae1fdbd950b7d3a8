// Package term draws lines, tables and progress on a terminal or into a log.
package term

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	xterm "golang.org/x/term"

	"github.com/mcpbench/mcpbench/internal/escape"
)

// A Screen draws on a terminal or a pipe. It escapes all the text that it is
// given, so colour comes only from tones.
//
// Its methods take parts. A part is a string, a styled text such as
// Good.Of("ok"), a []any of parts, nil, or any other value as fmt prints it.
type Screen struct {
	// Width is in columns. It is zero on a pipe, where nothing is cut or wrapped.
	Width int

	out    *bufio.Writer
	indent int
	styles []lipgloss.Style // by tone; nil without colour
}

// New returns a screen that writes to w once flushed.
func New(w io.Writer) *Screen {
	return &Screen{Width: terminalWidth(w), out: bufio.NewWriter(w), styles: stylesFor(w)}
}

// terminalWidth is zero unless w is a terminal. COLUMNS overrides its size.
func terminalWidth(w io.Writer) int {
	const narrowest, usual = 20, 80
	f, ok := w.(*os.File)
	if !ok || !xterm.IsTerminal(int(f.Fd())) {
		return 0
	}
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	if width <= 0 {
		width, _, _ = xterm.GetSize(int(f.Fd()))
	}
	if width <= 0 {
		return usual
	}
	return max(width, narrowest)
}

// Flush writes what was drawn, and returns the first error in writing.
func (s *Screen) Flush() error { return s.out.Flush() }

// render gives parts as one escaped, coloured line.
func (s *Screen) render(parts ...any) string {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case string:
			b.WriteString(escape.Controls(p))
		case Styled:
			if s.styles == nil || p.Tone == Plain || p.Text == "" {
				b.WriteString(escape.Controls(p.Text))
			} else {
				b.WriteString(s.styles[p.Tone].Render(escape.Controls(p.Text)))
			}
		case []any:
			b.WriteString(s.render(p...))
		case nil:
		default:
			b.WriteString(escape.Controls(fmt.Sprint(p)))
		}
	}
	return b.String()
}

// Measure returns the number of columns that parts take.
func (s *Screen) Measure(parts ...any) int { return ansi.StringWidth(s.render(parts...)) }

// emit writes a rendered line.
func (s *Screen) emit(line string) {
	line = strings.TrimRight(line, " ")
	if line != "" {
		line = strings.Repeat(" ", s.indent) + escape.Commands(line)
	}
	fmt.Fprintln(s.out, line)
}

// Line draws parts as one whole line, however long.
func (s *Screen) Line(parts ...any) { s.emit(s.render(parts...)) }

// CutLine draws parts as one line, cut at the terminal's edge.
func (s *Screen) CutLine(parts ...any) {
	line := s.render(parts...)
	if s.Width > 0 {
		line = ansi.Truncate(line, s.Width-s.indent, "…")
	}
	s.emit(line)
}

// WrappedLine draws parts as one line, wrapped at the terminal's edge.
func (s *Screen) WrappedLine(parts ...any) {
	tb := s.Table().Wrap(0)
	tb.Row(parts)
	tb.Draw()
}

// Paragraph draws a label and then text, which keeps its line breaks and wraps
// at the terminal's edge, in line with its own start.
func (s *Screen) Paragraph(label any, text string) {
	lead := s.render(label)
	margin := strings.Repeat(" ", ansi.StringWidth(lead))
	for line := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "\n") {
		line = escape.Controls(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
		if s.Width > 0 {
			line = ansi.Wrap(line, max(s.Width-s.indent-len(margin), minColumn), "")
		}
		for piece := range strings.SplitSeq(line, "\n") {
			s.emit(lead + piece)
			lead = margin
		}
	}
}

// Heading draws a blank line and a title.
func (s *Screen) Heading(title string, rest ...any) {
	s.Line()
	s.Line(Bold.Of(title), rest)
}

// Indented runs draw two columns further in.
func (s *Screen) Indented(draw func()) {
	s.indent += 2
	draw()
	s.indent -= 2
}
