package config

import "github.com/mcpbench/mcpbench/internal/diag"

// undrivable is the kind of a finding from RefuseDrive.
const undrivable = "undrivable"

// RefuseDrive reports a setting under which the real host, with nobody there,
// would seem safer than it is. Every command warns of it, and the host is not driven.
func (r *Reader) RefuseDrive(d *diag.Diagnostic) {
	r.Alert(diag.Warning, d)
	r.loader.findings[len(r.loader.findings)-1].Kind = undrivable
}

func (s *Stager) failIfRefused() {
	for _, f := range s.config.findings {
		if f.Kind == undrivable {
			f.Message = "a driven run would mislead: " + f.Message
			s.Fail(f.Diagnostic())
		}
	}
}
