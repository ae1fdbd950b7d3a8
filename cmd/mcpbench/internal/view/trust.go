package view

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/term"
)

// Definitions draws what each server would run, for a user to read before
// trusting it. Nothing is cut, however narrow the terminal.
func Definitions(w io.Writer, servers []*config.Server, r *redact.Redactor) error {
	t := newScreen(w)
	for _, s := range servers {
		t.Line(term.Bold.Of(s.Name), term.Dim.Of("  "+s.Pos.String()+": "+s.Distrust()))
		t.Indented(func() {
			for _, v := range s.Definition(r) {
				t.Line(term.Dim.Of(v.Key+": "), v.Text)
			}
			for _, v := range s.ProjectValues() {
				t.Line(term.Dim.Of("takes a value from: "), project.Shown(v.Key))
			}
		})
	}
	return t.Flush()
}
