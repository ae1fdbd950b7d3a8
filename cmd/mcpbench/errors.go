package main

import (
	"io"
	"os"

	"github.com/mcpbench/mcpbench/cmd/mcpbench/internal/view"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// printError is the one way in which an error reaches the terminal.
func printError(err error) { writeRedacted(os.Stderr, "mcpbench: ", err) }

// warn prints a problem that does not stop the command.
func warn(err error) { writeRedacted(os.Stderr, "mcpbench: warning: ", err) }

// writeRedacted redacts, since an error may quote a file, a command line or a server.
func writeRedacted(w io.Writer, label string, err error) {
	redactor, rulesErr := newRedactor(nil, nil)
	if rulesErr != nil { // which may be the very error to print
		redactor = redact.Builtin(os.Environ()...)
	}
	_ = view.Error(w, label, err, redactor.Text) // there is nowhere else to report it
}
