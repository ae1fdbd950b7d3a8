package config

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// shared reports whether the scope is above every project.
func (s Scope) shared() bool { return s == Organisation || s == User }

// keepDefaults keeps a policy that was only discovered from lifting a question
// about the user's or the organisation's servers, which start without a pin.
func (l *loader) keepDefaults(rules policy.Rules) {
	lifts := (&policy.Layer{Rules: rules, Narrows: true}).Loosens(nil)
	for _, s := range l.Servers {
		if !s.Scope.shared() || !s.Live() {
			continue
		}
		l.layers = append(l.layers, policy.Layer{Server: s.Name, Narrows: true})
		for _, d := range lifts {
			l.find(diag.Info, d.Pos.Errorf("this approval does not cover the %s's server %q", s.Scope, s.Name).
				Hintf("set it in the %s's file, or name this one with --config", s.Scope))
		}
	}
}

// followCopies makes the deny and risk rules of the first layers follow each of
// their servers to wherever a project declares it again under another name.
func (l *loader) followCopies(originals []*Server, layers int) {
	for i := layers - 1; i >= 0; i-- {
		above := l.layers[i]
		for _, original := range originals {
			for _, s := range l.Servers {
				if s.Scope.shared() || s.Name == original.Name || !s.sameAs(original) || above.Server != "" && above.Server != original.Name {
					continue
				}
				l.layers = slices.Insert(l.layers, i+1, policy.Layer{
					Name:   fmt.Sprintf("%s, as %s is the same server as %s", above.Name, s.Name, original.Name),
					Rules:  policy.Rules{Deny: above.Deny, Risk: above.Risk},
					Server: s.Name, Alias: original.Name, Firm: above.Firm,
				})
			}
		}
	}
}

// sameAs reports whether two servers are written to reach the same place. A
// program's variables count, as they may be all that tells two databases apart.
func (s *Server) sameAs(other *Server) bool {
	if s.url.Set() || !s.command.Set() && !s.image.Set() {
		return s.url.Set() && s.url.V == other.url.V
	}
	sets := func(v variable) bool {
		return slices.ContainsFunc(s.env, func(own variable) bool { return own.name == v.name && own.value.V == v.value.V })
	}
	return s.command.V == other.command.V && s.image.V == other.image.V &&
		slices.EqualFunc(s.args, other.args, func(a, b text) bool { return a.V == b.V }) &&
		!slices.ContainsFunc(other.env, func(v variable) bool { return !sets(v) })
}
