package reports

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	xterm "golang.org/x/term"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A term draws on a terminal or a pipe. It escapes all the text that it is
// given, so colour comes only from tones.
//
// Its methods take parts. A part is a string, a styled text such as
// good.of("ok"), a []any of parts, or any other value as fmt prints it.
type term struct {
	out *bufio.Writer
	// width is in columns. It is zero on a pipe, where nothing is cut or wrapped.
	width  int
	indent int
	styles []lipgloss.Style // by tone; nil without colour
}

// A tone is a meaning that has a colour.
type tone uint8

const (
	plain tone = iota
	good
	bad
	warn
	accent
	dim
	bold
)

// A styled is text in one tone.
type styled struct {
	text string
	tone tone
}

func (t tone) of(text string) styled { return styled{text, t} }

func (t tone) ofFormat(format string, args ...any) styled { return t.of(fmt.Sprintf(format, args...)) }

// newTerm returns a term that writes to w once flushed.
func newTerm(w io.Writer) *term {
	t := &term{out: bufio.NewWriter(w), width: terminalWidth(w)}
	// The sixteen basic colours follow the user's theme, so the terminal need
	// not be asked for its background.
	if r := lipgloss.NewRenderer(w); r.ColorProfile() != termenv.Ascii {
		s := r.NewStyle()
		colour := func(c lipgloss.Color) lipgloss.Style { return s.Foreground(c) }
		t.styles = []lipgloss.Style{
			plain: s, good: colour("2"), bad: colour("1"), warn: colour("3"), accent: colour("6"),
			dim: s.Faint(true), bold: s.Bold(true),
		}
	}
	return t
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

// flush writes what was drawn, and returns the first error in writing.
func (t *term) flush() error { return t.out.Flush() }

// render gives parts as one escaped, coloured line.
func (t *term) render(parts ...any) string {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case string:
			b.WriteString(escape(p))
		case styled:
			if t.styles == nil || p.tone == plain || p.text == "" {
				b.WriteString(escape(p.text))
			} else {
				b.WriteString(t.styles[p.tone].Render(escape(p.text)))
			}
		case []any:
			b.WriteString(t.render(p...))
		case nil:
		default:
			b.WriteString(escape(fmt.Sprint(p)))
		}
	}
	return b.String()
}

// emit writes a rendered line.
func (t *term) emit(line string) {
	if line = strings.TrimRight(line, " "); line != "" {
		line = strings.Repeat(" ", t.indent) + defuse(line)
	}
	fmt.Fprintln(t.out, line)
}

// line draws parts as one whole line, however long.
func (t *term) line(parts ...any) { t.emit(t.render(parts...)) }

// paragraph draws a label and then text, which keeps its line breaks and wraps
// at the terminal's edge, in line with its own start.
func (t *term) paragraph(label any, text string) {
	lead := t.render(label)
	hang := strings.Repeat(" ", ansi.StringWidth(lead))
	for line := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "\n") {
		line = escape(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
		if t.width > 0 {
			line = ansi.Wrap(line, max(t.width-t.indent-len(hang), minColumn), "")
		}
		for piece := range strings.SplitSeq(line, "\n") {
			t.emit(lead + piece)
			lead = hang
		}
	}
}

// heading draws a blank line and a title.
func (t *term) heading(title string, rest ...any) {
	t.line()
	t.line(bold.of(title), rest)
}

// indented runs draw two columns further in.
func (t *term) indented(draw func()) {
	t.indent += 2
	draw()
	t.indent -= 2
}

// diagnostic draws d after a label, which may be nil.
func (t *term) diagnostic(label any, d *diag.Diagnostic) {
	if d.File != "" {
		label = []any{label, bold.of(d.String()), ": "}
	}
	first, rest, _ := strings.Cut(d.Message, "\n")
	t.line(label, first)
	t.indented(func() {
		if rest != "" {
			t.paragraph(nil, rest)
		}
		if source := strings.TrimSpace(d.Source); source != "" && len(source) <= longestSource {
			t.paragraph(dim.ofFormat("%d | ", d.Line), source)
		}
		for _, field := range []struct {
			label styled
			text  string
		}{{dim.of("expected: "), d.Expected}, {dim.of("actual: "), d.Actual}, {accent.of("hint: "), d.Hint}} {
			if field.text != "" {
				t.paragraph(field.label, field.text)
			}
		}
	})
}

// A longer source line, such as all of a minified file, helps nobody.
const longestSource = 400

// bar shows value as a share of most, in at most width columns. Any value
// above zero is visible.
func bar(value, most float64, width int) string {
	if value <= 0 || most <= 0 {
		return ""
	}
	eighths := max(1, int(min(value/most, 1)*float64(width*8)+0.5))
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
