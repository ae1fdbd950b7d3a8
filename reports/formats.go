package reports

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/result"
)

// A Format is a kind of file that a run can be written as.
type Format struct {
	// Name is also the flag that asks for the file.
	Name    string
	Summary string
	Write   func(io.Writer, *result.Run) error
}

// Formats lists the kinds of report file.
func Formats() []Format {
	return []Format{
		{"save", "the result as JSON", func(w io.Writer, run *result.Run) error { return JSON(w, run) }},
		{"junit", "JUnit XML", JUnit},
		{"markdown", "a summary in Markdown", Markdown},
		{"html", "a self-contained web page", HTML},
	}
}
