package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/escape"
	"github.com/mcpbench/mcpbench/internal/term"
)

// A WrapReport is what wrap or unwrap changed, or would.
type WrapReport struct {
	DryRun bool `json:"dry_run"`
	// Store is where the wrapped servers are recorded. It is empty for unwrap.
	Store   string                 `json:"store,omitempty"`
	Servers []config.WrappedServer `json:"servers"`
	Files   []WrappedFile          `json:"files"`
	// Undo is the command that unwraps the same files.
	Undo []string `json:"-"`
}

// A WrappedFile is a file that changes. Only a dry run gives its Diff.
type WrappedFile struct {
	Path string `json:"path"`
	Diff string `json:"diff,omitempty"`
}

// Wrap draws what became of each server, and what to do next.
func Wrap(w io.Writer, r WrapReport) error {
	t := newScreen(w)
	var paths []string
	remote := false
	for _, f := range r.Files {
		paths = append(paths, f.Path)
		t.diff(f.Diff)
	}
	for _, s := range r.Servers {
		tone, reason := term.Good, ""
		if s.Reason != "" {
			tone, reason = term.Warn, ": "+s.Reason
		}
		t.Line(tone.Sprintf("%-10s", s.Status), term.Bold.Of(s.Name), term.Dim.Of(" in "+s.File), reason)
		remote = remote || s.Remote && s.Status == "wrapped"
	}
	switch {
	case paths == nil && r.Store == "":
		t.Line("nothing is wrapped here; for a host's files outside the project, add --host NAME")
	case paths == nil:
		t.Line("nothing to change")
	case r.DryRun:
		t.Line("would write ", strings.Join(paths, " and "))
	case r.Store != "":
		t.Line()
		t.Line("Restart your agent, and its calls are stored in ", r.Store, ".")
		if remote {
			t.Line("If a remote server needs a login, give the recorder one of its own: mcpbench login NAME")
		}
		t.next("mcpbench ui                    shows the calls on a web page", "mcpbench trace calls --follow  shows them here",
			fmt.Sprintf("%-29s  stops recording; run it before you commit", escape.Command(r.Undo...)))
	}
	return t.Flush()
}
