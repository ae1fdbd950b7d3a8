package config

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
)

// Shared reports whether the scope is above every project.
func (s Scope) Shared() bool { return s == Organisation || s == User }

func organisationDir() string {
	return machine.System("/etc/mcpbench", "/Library/Application Support/mcpbench", `C:\ProgramData\mcpbench`)
}

func userDir() string { return machine.Config("mcpbench") }

// Any of these names will do: a policy must not go unread for being in another.
var sharedNames = []string{"config.yaml", project.ConfigName, "config.yml", "mcpbench.yml"}

// readShared reads the organisation's or the user's layer.
func (l *loader) readShared(scope Scope, dir string) {
	for _, name := range sharedNames {
		if f := l.open(machine.Join(dir, name), scope, host.Builtin.Name); f != nil {
			l.addOwnFile(f, false)
		}
	}
	if scope == Organisation && !l.opts.ProjectOnly {
		l.reportSharedStrays(dir)
	}
}

// keepSharedApprovals keeps a policy that was only discovered from approving calls
// to the user's or the organisation's servers, which start without a pin.
func (l *loader) keepSharedApprovals(rules policy.Rules) {
	loosened := (&policy.Layer{Rules: rules, Narrows: true}).Loosens(nil)
	for _, s := range l.Servers {
		if !s.Scope.Shared() || !s.Live() {
			continue
		}
		l.layers = append(l.layers, policy.Layer{Server: s.Name, Narrows: true})
		for _, d := range loosened {
			l.note(diag.Info, d.Pos.Errorf("this approval does not cover the %s's server %q", s.Scope, s.Name).
				Hintf("set it in the %s's file, or name this one with --config", s.Scope))
		}
	}
}

// applyRulesToCopies applies the deny and risk rules of the first layers to each
// server that a project declares again under another name. They know a server
// by their own entry, by the address of its credentials, or by the project's entry.
func (l *loader) applyRulesToCopies(originals []*Server, layers int) {
	for _, e := range l.credentials {
		originals = append(originals, &Server{Name: e.Key, Reach: Reach{URL: e.V.URL}})
	}
	for _, s := range l.Servers {
		if !s.Scope.Shared() && slices.ContainsFunc(l.sharedPatterns, func(p policy.Pattern) bool { return p.Server() == s.Name }) {
			originals = append(originals, s)
		}
	}
	known := addresses{}
	for i := layers - 1; i >= 0; i-- {
		above := l.layers[i]
		for _, original := range originals {
			for _, s := range l.Servers {
				if s.Scope.Shared() || s.Name == original.Name || !known.same(&s.Reach, &original.Reach) || above.Server != "" && above.Server != original.Name {
					continue
				}
				l.layers = slices.Insert(l.layers, i+1, policy.Layer{
					Name:   fmt.Sprintf("%s, as %s is the same server as %s", above.Name, s.Name, original.Name),
					Rules:  policy.Rules{Deny: above.Deny, Risk: above.Risk},
					Server: s.Name, Alias: original.Name, IgnoresGrants: above.IgnoresGrants,
				})
			}
		}
	}
}
