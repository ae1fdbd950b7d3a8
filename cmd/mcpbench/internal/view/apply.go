package view

import (
	"io"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/term"
)

// An ApplyReport is what apply changed, or would.
type ApplyReport struct {
	Host   string        `json:"host"`
	DryRun bool          `json:"dry_run"`
	Files  []AppliedFile `json:"files"`
	// Notes say what the files cannot carry.
	Notes      []string       `json:"notes"`
	Unenforced []diag.Finding `json:"unenforced"`
}

// An AppliedFile is a file that changes.
type AppliedFile struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// Apply draws the changes, and what they leave undone.
func Apply(w io.Writer, r ApplyReport) error {
	t := newScreen(w)
	var paths []string
	for _, f := range r.Files {
		paths = append(paths, f.Path)
		t.diff(f.Diff)
	}
	for _, note := range r.Notes {
		t.Paragraph(term.Dim.Of("note "), note)
	}
	for _, f := range r.Unenforced {
		t.Diagnostic(term.Bad.Of("fails "), f.Diagnostic())
	}
	switch {
	case paths == nil:
		t.Line("nothing to change")
	case r.DryRun:
		t.Line("would write ", strings.Join(paths, " and "))
	default:
		t.Line(term.Good.Of("wrote "), strings.Join(paths, " and "))
	}
	return t.Flush()
}

// diff draws a unified diff.
func (t screen) diff(text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if tone, changed := map[byte]term.Tone{'+': term.Good, '-': term.Bad}[line[0]]; changed {
			t.Line(tone.Of(line))
		} else {
			t.Line(line)
		}
	}
}
