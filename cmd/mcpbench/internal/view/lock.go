package view

import (
	"io"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/lock"
	"github.com/mcpbench/mcpbench/internal/term"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A LockReport is what the lock command found.
type LockReport struct {
	File   string `json:"file"`
	Passed bool   `json:"passed"`
	// Checked marks a check, and Live a report for which the servers were listed.
	Checked bool          `json:"checked"`
	Live    bool          `json:"live"`
	Written bool          `json:"written"`
	Servers int           `json:"servers"`
	Tools   int           `json:"tools"`
	Changes []lock.Change `json:"changes"`
}

// Count fills in how many servers and tools a lock has, over all its setups. A check
// does not count the servers that it skipped.
func (r *LockReport) Count(l *lock.Lock, skipped []string) {
	for _, s := range l.Setups {
		for _, server := range s.Servers {
			if r.Checked && slices.Contains(skipped, server.Name) {
				continue
			}
			r.Servers++
			if server.Catalog != nil {
				r.Tools += len(server.Catalog.Tools)
			}
		}
	}
}

// Lock draws the changes, and then the verdict.
func Lock(w io.Writer, r LockReport) error {
	t := newScreen(w)
	t.lockChanges(r.Changes, r.Checked)
	held := words.Count(r.Servers, "server") + " and " + words.Count(r.Tools, "tool")
	switch failing := len(lock.Failing(r.Changes)); {
	case r.Checked && failing > 0:
		t.Line(term.Bad.Of("FAIL "), words.Count(failing, "change"), " since ", r.File, " was written")
	case r.Checked && r.Live:
		t.Line(term.Good.Of("PASS "), held, " are as in ", r.File)
	case r.Checked:
		t.Line(term.Good.Of("PASS "), "the servers and their rules are as in ", r.File, term.Dim.Of("; --live also compares their tools"))
	case r.Written:
		t.Line(term.Good.Of("wrote "), r.File, ": ", held)
	default:
		t.Line(r.File, " is up to date: ", held)
	}
	return t.Flush()
}

// lockChanges draws changes that fail a check or, if not, that are being accepted.
func (t screen) lockChanges(changes []lock.Change, checked bool) {
	for _, c := range changes {
		d := &diag.Diagnostic{Pos: c.Pos, Message: c.Message}
		label := term.Warn.Of("changed ")
		switch {
		case c.Harmless:
			label = term.Dim.Of("stricter ")
		case checked || c.Kind == lock.Secret:
			label, d.Hint = term.Bad.Of("fails "), c.Hint
		}
		t.Diagnostic(label, d)
	}
}
