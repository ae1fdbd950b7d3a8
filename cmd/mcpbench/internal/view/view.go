// Package view draws the mcpbench command's own screens, for people and as JSON.
// The formats of a run's result are in package reports.
//
// Text from users and servers must be redacted before it comes here.
package view

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/term"
)

// A screen has the methods that draw this package's parts.
type screen struct{ *term.Screen }

func newScreen(w io.Writer) screen { return screen{term.New(w)} }

// longestCell bounds the server's text in a table, which a pipe does not cut.
const longestCell = 200

// field draws a labelled value, if there is one.
func (t screen) field(label, value string) {
	if value != "" {
		t.Paragraph(term.Dim.Sprintf("%-10s", label), value)
	}
}
