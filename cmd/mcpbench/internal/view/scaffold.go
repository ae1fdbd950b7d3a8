package view

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/scaffold"
	"github.com/mcpbench/mcpbench/internal/term"
)

// FilesWritten draws the files that were written for the user, and what to do next.
func FilesWritten(w io.Writer, files []scaffold.File, next ...string) error {
	t := newScreen(w)
	t.files(files)
	t.next(next...)
	return t.Flush()
}

// An InitReport is what init did.
type InitReport struct {
	// Changes are those that a lock which was already there has accepted.
	Changes []lock.Change   `json:"changes"`
	Files   []scaffold.File `json:"files"`
	Risks   []diag.Finding  `json:"risks"`
	// Next holds the commands to suggest.
	Next []string `json:"-"`
}

// Init draws what was written, what is already risky, and what to do next.
func Init(w io.Writer, r InitReport) error {
	t := newScreen(w)
	t.lockChanges(r.Changes, false)
	t.files(r.Files)
	if len(r.Risks) > 0 {
		t.Heading("Already risky")
	}
	t.Indented(func() {
		for _, risk := range r.Risks {
			t.Diagnostic(nil, risk.Diagnostic())
		}
	})
	t.next(r.Next...)
	return t.Flush()
}

func (t screen) files(files []scaffold.File) {
	for _, f := range files {
		label, note := term.Good.Of("wrote "), ""
		switch {
		case f.Kept:
			label = term.Warn.Of("kept  ")
		case f.Removed:
			label = term.Warn.Of("removed ")
		}
		if f.Note != "" {
			note = ", " + f.Note
		}
		t.Line(label, f.Path, term.Dim.Of(note))
	}
}

func (t screen) next(lines ...string) {
	t.Heading("Next")
	for _, line := range lines {
		t.Line("  ", line)
	}
}
