package term

import (
	"fmt"
	"io"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// A Tone is a meaning that has a colour.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Good
	Bad
	Warn
	Accent
	Dim
	Bold
)

// Styled is text in one tone.
type Styled struct {
	Text string
	Tone Tone
}

// Of returns text in this tone.
func (t Tone) Of(text string) Styled { return Styled{text, t} }

// Sprintf returns formatted text in this tone.
func (t Tone) Sprintf(format string, args ...any) Styled { return t.Of(fmt.Sprintf(format, args...)) }

// stylesFor returns a style for each tone, or nil if w takes no colour.
func stylesFor(w io.Writer) []lipgloss.Style {
	r := lipgloss.NewRenderer(w)
	if r.ColorProfile() == termenv.Ascii {
		return nil
	}
	// The sixteen basic colours follow the user's theme, so the terminal need
	// not be asked for its background.
	s := r.NewStyle()
	colour := func(c lipgloss.Color) lipgloss.Style { return s.Foreground(c) }
	return []lipgloss.Style{
		Plain: s, Good: colour("2"), Bad: colour("1"), Warn: colour("3"), Accent: colour("6"),
		Dim: s.Faint(true), Bold: s.Bold(true),
	}
}
