package config

import (
	"cmp"
	"path/filepath"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// addOwnFile adds a file in mcpbench's own format as the next layer.
func (l *loader) addOwnFile(f *File, discovered bool) {
	var spec Spec
	err := CheckServerCount(f.Root.Get("servers"))
	if err == nil {
		err = doc.Decode(f.Root, &spec)
	}
	if err != nil {
		l.fail(err)
		return
	}
	l.addImports(&spec, f.Scope, discovered)
	for _, e := range spec.Servers {
		if f.Scope == Project && e.V.isNeed() {
			l.addNeed(e.Key, e.Pos, &e.V)
			continue
		}
		l.reject(e.V.check(e.Key, e.Pos, false)...)
		s := newServer(e.Key, e.Pos, f.Scope)
		s.discovered = discovered
		e.V.applyReach(s, filepath.Dir(f.Path))
		e.V.applySettings(s)
		l.add(s)
	}
	if discovered {
		l.keepSharedApprovals(spec.Policy)
	}
	l.addRules(&spec, f.Scope)
	l.configured = l.configured || f.Scope == Project
}

// addRules adds all of a spec but its servers.
func (l *loader) addRules(spec *Spec, scope Scope) {
	shared := scope.Shared()
	layer := func(name string, rules policy.Rules, narrows bool) policy.Layer {
		l.reject(rules.Check()...)
		if shared {
			l.sharedPatterns = append(l.sharedPatterns, rules.Patterns()...)
		} else {
			l.patterns = append(l.patterns, rules.Patterns()...)
		}
		return policy.Layer{Name: name, Rules: rules, Narrows: narrows, IgnoresGrants: scope == Organisation}
	}
	l.layers = append(l.layers, layer(string(scope)+" policy", spec.Policy, scope == Scenario && l.configured))
	for _, e := range spec.Profiles {
		l.profiles = append(l.profiles, doc.Entry[policy.Layer]{Key: e.Key, Pos: e.Pos, V: layer("profile "+e.Key, e.V, true)})
	}
	for _, e := range spec.Agents {
		l.agents = append(l.agents, doc.Entry[policy.Layer]{Key: e.Key, Pos: e.Pos, V: layer("agent "+e.Key, e.V, true)})
	}
	l.addRedact(spec.Redact, scope)
	l.addModel(spec.Model, scope)
	if shared {
		l.credentials = append(l.credentials, spec.Credentials...)
	} else if len(spec.Credentials) > 0 {
		l.reject(spec.Credentials[0].Pos.Errorf("credentials do not belong in a %s file", scope).
			Hintf("move them to %s", cmp.Or(machine.Join(userDir(), "config.yaml"), "the user's file")))
	}
}

// dirOf returns the folder of the file that holds a position.
func (l *loader) dirOf(pos diag.Pos) string {
	if pos.File == "" {
		return l.opts.Dir
	}
	return filepath.Dir(join(l.cwd, pos.File))
}

// addScenario adds a scenario's part as the next layer.
func (l *loader) addScenario(spec *Spec) {
	l.importedLayers = nil
	l.addImports(spec, Scenario, false)
	for _, e := range spec.Servers {
		s := l.Server(e.Key)
		l.reject(e.V.check(e.Key, e.Pos, s != nil)...)
		standIn := e.V.Replay.Set() || e.V.Fake.Set()
		switch {
		case s == nil:
			s = newServer(e.Key, e.Pos, Scenario)
			l.add(s)
			s.declared = nil
			e.V.applyReach(s, l.dirOf(e.Pos))
		case standIn && l.opts.Live || len(e.V.reachKeys()) == 0:
		case standIn:
			e.V.applyReach(s, l.dirOf(e.Pos))
		case (s.Confine != nil || s.Image.Set()) && e.V.Command.Set() && e.V.Confine == nil && !e.V.Image.Set():
			l.reject(e.Pos.Errorf("this would run the server %q outside its sandbox", e.Key).Hintf("give it confine or an image here too"))
		default:
			s.Pos, s.Scope, s.discovered = e.Pos, Scenario, false
			e.V.applyReach(s, l.dirOf(e.Pos))
		}
		e.V.applySettings(s)
	}
	l.addRules(spec, Scenario)
	l.layers = append(l.layers, l.importedLayers...)
}
