package config

import (
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/project"
)

// OfMachine is the kind of a finding about what only this machine lacks or has.
const OfMachine = "machine"

// Lack is Stop for something that another machine may well have.
func (x *Expander) Lack(d *diag.Diagnostic) {
	x.Stop(d)
	x.findings[len(x.findings)-1].Kind = OfMachine
}

// MissingPath records a path that is not there. It is the project's fault only
// where it belongs in the repository.
func (x *Expander) MissingPath(root, path string, d *diag.Diagnostic) {
	if belongsTo(root, path) {
		x.Stop(d)
	} else {
		x.Lack(d)
	}
}

func belongsTo(root, path string) bool {
	_, inside := project.Within(root, path)
	return inside && filepath.IsAbs(path) && !project.Ignored(root, path)
}

// NoteOfMachine is Note for a warning that another machine may not get.
func (r *Reader) NoteOfMachine(d *diag.Diagnostic) { r.loader.noteKind(OfMachine, diag.Warning, d) }

// LeaveOutMachine takes out the findings about this machine, and counts them.
func (r *Report) LeaveOutMachine() {
	all := len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f diag.Finding) bool { return f.Kind == OfMachine })
	r.LeftOut = all - len(r.Findings)
}
