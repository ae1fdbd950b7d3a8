package config

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// checkPatternsMatchTools finds the patterns that match no tool, where all the tools that they could match are known.
func (k *checker) checkPatternsMatchTools() {
	idle := k.idleDenies(k.tools)
	for _, d := range idle {
		k.noteKind(IdleDeny, diag.Warning, d)
	}
	for _, p := range k.patterns {
		reached := map[string]string{}
		for _, s := range k.Servers {
			if p.Reaches(s.Name) {
				reached[s.Name] = s.Name
			}
		}
		d := matchesNoTool(p, reached, k.tools)
		if d != nil && !slices.ContainsFunc(idle, func(told *diag.Diagnostic) bool { return told.Message == d.Message }) {
			k.note(diag.Warning, d)
		}
	}
}

// checkApprovals finds the approvals that have no effect, since a higher layer is stricter.
func (k *checker) checkApprovals() {
	report := func(above []policy.Layer, layer policy.Layer) {
		for _, d := range layer.Loosens(above) {
			k.note(diag.Warning, d)
		}
	}
	for i, layer := range k.layers {
		report(k.layers[:i], layer)
	}
	for _, e := range slices.Concat(k.profiles, k.agents) {
		report(k.layers, e.V)
	}
}

// checkCollisions finds the servers and the known tools to which the host gives one name.
func (k *checker) checkCollisions() {
	type owner struct{ server, tool string }
	owners := map[string]owner{}
	for _, s := range k.Servers {
		if !k.policy.Needs(s.Name) {
			continue
		}
		// No tool is named so; it finds the servers that share a prefix.
		for _, tool := range append([]trace.Tool{{Name: "*"}}, k.tools[s.Name]...) {
			name, _ := k.Host.Model.ToolName(s.Name, tool.Name)
			if first, taken := owners[name]; taken && name != "*" {
				k.note(diag.Warning, s.Pos.Errorf("%s and %s get the same name in %s",
					trace.ToolName(first.server, first.tool), trace.ToolName(s.Name, tool.Name), k.Host.Name).Hintf("rename one of the servers"))
			}
			owners[name] = owner{s.Name, tool.Name}
		}
	}
}
