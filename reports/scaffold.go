package reports

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/scaffold"
)

// Started draws the files that were written for the user, how to record each
// of the servers, and what to do next.
func Started(w io.Writer, files []scaffold.File, wrappings []scaffold.Wrapping, next ...string) error {
	t := newTerm(w)
	for _, f := range files {
		if f.Kept {
			t.line(warn.of("kept  "), f.Path, dim.of(", which was already there"))
		} else {
			t.line(good.of("wrote "), f.Path)
		}
	}
	if len(wrappings) > 0 {
		t.heading("To record what your agent does, put mcpbench in front of each server")
	}
	t.indented(func() {
		for _, wrapping := range wrappings {
			t.line(bold.of(wrapping.Server), dim.of("  "+wrapping.Pos.String()))
			for _, line := range wrapping.Lines {
				t.line("  ", line)
			}
		}
	})
	t.heading("Next")
	for _, line := range next {
		t.line("  ", line)
	}
	return t.flush()
}
