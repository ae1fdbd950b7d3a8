package view

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/term"
)

// FilesWritten draws the files that were written for the user, how to record each
// of the servers, and what to do next.
func FilesWritten(w io.Writer, files []scaffold.File, wrappings []scaffold.Wrapping, next ...string) error {
	t := newScreen(w)
	for _, f := range files {
		if f.Kept {
			t.Line(term.Warn.Of("kept  "), f.Path, term.Dim.Of(", which was already there"))
		} else {
			t.Line(term.Good.Of("wrote "), f.Path)
		}
	}
	if len(wrappings) > 0 {
		t.Heading("To record what your agent does, put mcpbench in front of each server")
	}
	t.Indented(func() {
		for _, wrapping := range wrappings {
			t.Line(term.Bold.Of(wrapping.Server), term.Dim.Of("  "+wrapping.Pos.String()))
			for _, line := range wrapping.Lines {
				t.Line("  ", line)
			}
		}
	})
	t.Heading("Next")
	for _, line := range next {
		t.Line("  ", line)
	}
	return t.Flush()
}
