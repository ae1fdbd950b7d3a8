package config

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// IdleDenies returns a warning for each deny that forbids none of the tools in
// these catalogs, though it seems meant to: its tool is misspelt, or its server
// has another name here. An incomplete catalog says nothing.
func (c *Config) IdleDenies(catalogs ...*trace.Catalog) (warnings []error) {
	tools := map[string][]trace.Tool{}
	for _, catalog := range catalogs {
		if catalog.Incomplete == "" {
			tools[catalog.Server] = catalog.Tools
		}
	}
	for _, d := range c.idleDenies(tools) {
		warnings = append(warnings, d)
	}
	return warnings
}

// Denies reports whether any layer, profile or agent has a deny.
func (c *Config) Denies() bool {
	return slices.ContainsFunc(c.allLayers(), func(l policy.Layer) bool { return len(l.Deny) > 0 })
}

func (c *Config) allLayers() []policy.Layer {
	layers := slices.Clone(c.layers)
	for _, e := range slices.Concat(c.profiles, c.agents) {
		layers = append(layers, e.V)
	}
	return layers
}

func (c *Config) idleDenies(tools map[string][]trace.Tool) (all []*diag.Diagnostic) {
	// One rule may stand in several layers, each for one server.
	var patterns []policy.Pattern
	reach := map[policy.Pattern]map[string]string{}
	for _, layer := range c.allLayers() {
		for _, p := range layer.Deny {
			if reach[p] == nil {
				patterns, reach[p] = append(patterns, p), map[string]string{}
			}
			for _, s := range c.Servers {
				if layer.Selects(p, s.Name) {
					reach[p][s.Name] = layer.NameOf(s.Name)
				}
			}
		}
	}
	for _, p := range patterns {
		var d *diag.Diagnostic
		switch {
		case len(reach[p]) == 0 && slices.Contains(c.sharedPatterns, p):
			d = c.escaped(p, tools)
		case slices.Contains(c.patterns, p) || !strings.Contains(p.Server(), "*"): // a rule for every project need not match in this one
			d = matchesNoTool(p, reach[p], tools)
		}
		if d != nil {
			d.Source = ""
			all = append(all, d)
		}
	}
	return all
}

// matchesNoTool reports a pattern if all the tools that it could match are
// known, and it matches none. Servers gives the pattern's name for each that it reaches.
func matchesNoTool(p policy.Pattern, servers map[string]string, tools map[string][]trace.Tool) *diag.Diagnostic {
	var names []string
	for server, as := range servers {
		list, known := tools[server]
		if !known || slices.ContainsFunc(list, func(t trace.Tool) bool { return p.Match(as, t.Name) }) {
			return nil
		}
		for _, tool := range list {
			names = append(names, p.Spell(as, tool.Name))
		}
	}
	if names == nil {
		return nil
	}
	slices.Sort(names)
	return p.Pos.Errorf("the pattern %q matches no tool", p).Suggest(p.String(), names)
}

// escaped reports a higher layer's deny, for a server that the project lacks, if
// one of the project's servers has a tool that it would match.
func (c *Config) escaped(p policy.Pattern, tools map[string][]trace.Tool) *diag.Diagnostic {
	for _, s := range c.Servers {
		i := slices.IndexFunc(tools[s.Name], func(t trace.Tool) bool { return p.Match(p.Server(), t.Name) })
		if i >= 0 && p.Tool() != "*" && !s.Scope.Shared() && !c.deniedAbove(s.Name, tools[s.Name][i]) {
			return renamed(p, s, "has the tool "+tools[s.Name][i].Name)
		}
	}
	return nil
}

func (c *Config) deniedAbove(server string, tool trace.Tool) bool {
	return policy.New(c.layers...).Decide(server, tool).Action == policy.Deny
}

func renamed(p policy.Pattern, s *Server, why string) *diag.Diagnostic {
	return p.Pos.Errorf("the deny %q misses the server %q (%s), which %s", p, s.Name, s.Pos, why).
		Hintf("if that is %s, name it so; a rule for mcp.*.%s holds under any name", p.Server(), p.Tool())
}

// alertRenamed tells of each higher layer's deny for a server that the project
// lacks, if one of the project's has that name in its package or its address.
func (l *loader) alertRenamed(shared []policy.Layer) {
	for _, layer := range shared {
		for _, p := range layer.Deny {
			if slices.ContainsFunc(l.allLayers(), func(in policy.Layer) bool {
				return slices.ContainsFunc(l.Servers, func(s *Server) bool { return slices.Contains(in.Deny, p) && in.Selects(p, s.Name) })
			}) {
				continue
			}
			for _, s := range l.Servers {
				if !s.Scope.Shared() && s.declared != nil && slices.Contains(s.declared.nameWords(), strings.ToLower(p.Server())) {
					l.alert(diag.Warning, renamed(p, s, "looks like "+p.Server()))
				}
			}
		}
	}
}
