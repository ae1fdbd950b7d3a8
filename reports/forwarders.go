package reports

import (
	"io"

	"github.com/mcpbench/mcpbench/internal/term"
)

// Progress is term.Progress.
type Progress = term.Progress // FORWARDER

// StartProgress is term.StartProgress.
func StartProgress(w io.Writer, total int, things string) *Progress { // FORWARDER
	return term.StartProgress(w, total, things)
}
