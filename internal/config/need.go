package config

import (
	"cmp"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/machine"
)

// isNeed reports whether an entry asks for a server without saying how it is reached.
func (s *ServerSpec) isNeed() bool {
	return len(s.reachKeys()) == 0 && (s.Enabled.V || !s.Enabled.Set())
}

// addNeed gives a project the server of that name from an import or a higher
// layer. A need that is not required may go unmet.
func (l *loader) addNeed(name string, pos diag.Pos, spec *ServerSpec) {
	l.reject(spec.check(name, pos, true)...)
	s := l.Server(name)
	if s == nil {
		s = newServer(name, pos, Project)
		s.Transport, s.NeededAt = Stdio, pos
		l.add(s)
		spec.applySettings(s)
		if !l.opts.ProjectOnly {
			l.unmetNeeds = append(l.unmetNeeds, s)
		}
		return
	}
	if !s.Scope.Shared() {
		spec.applySettings(s)
		return
	}
	// A project may ask for a server, and cannot turn on one that its owner turned off.
	s.NeededAt = pos
	s.setRequired(spec.Required)
	s.setTimes(spec.StartTimeout, spec.CallTimeout, spec.RestartBackoff)
	if !s.Enabled && s.Required {
		l.reject(pos.Errorf("the project needs the server %q, which the %s has turned off", name, s.Scope).Hintf("see %v", s.off.Pos))
	}
}

// reportUnmetNeeds comes after the scenario and the flags, which may bring a
// stand-in or turn the server off.
func (l *loader) reportUnmetNeeds() {
	for _, s := range l.unmetNeeds {
		if !s.Enabled || !s.Live() || s.Command.Set() || s.URL.Set() || s.Image.Set() {
			continue
		}
		d := s.Pos.Errorf("the project needs the server %q, and neither the user's nor the organisation's file declares it", s.Name).
			Hintf("declare it under servers in %s, or give it one of command, url, image, replay or fake here",
				cmp.Or(machine.Join(userDir(), "config.yaml"), "the user's file"))
		if s.Required {
			l.reject(d)
			continue
		}
		l.alert(diag.Warning, d)
		s.disable(s.Pos, "neither the user nor the organisation declares it")
		s.Skipped = true
	}
}
