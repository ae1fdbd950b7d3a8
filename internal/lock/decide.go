package lock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// agentPrefix sets an agent's rules apart from a profile of the same name.
const agentPrefix = "agent "

// decide works out what each profile does with each tool.
func (s *Setup) decide(l *Lock) {
	if s.err != nil {
		return
	}
	s.Profiles = nil
	add := func(name, profile, agent string) {
		rules, _ := s.config.Policy(profile, agent) // the names are the configuration's own
		if s.profile(name) == nil {
			s.Profiles = append(s.Profiles, &Profile{Name: name, Decisions: s.decisions(l, rules), Limits: rules.Limits, policy: rules, pos: s.pos})
		}
	}
	for _, name := range append(s.config.Profiles(), config.Default) {
		add(name, name, "")
	}
	for _, name := range s.config.Agents() {
		add(agentPrefix+name, "", name)
	}
	slices.SortFunc(s.Profiles, func(a, b *Profile) int { return strings.Compare(a.Name, b.Name) })
}

type fullName struct{ server, tool string }

// names returns each tool, and each pattern as if it were a tool's name. So a
// rule shows in the lock even while no tool falls under it.
func (s *Setup) names(rules *policy.Policy) map[fullName]bool {
	names := map[fullName]bool{{"*", "*"}: true}
	for _, server := range s.Servers {
		names[fullName{server.Name, "*"}] = true
		for _, tool := range server.tools() {
			names[fullName{server.Name, tool.Name}] = true
		}
	}
	for _, layer := range rules.Layers {
		patterns := layer.Patterns()
		for _, prompt := range layer.Prompts {
			patterns = append(patterns, prompt.Pattern)
		}
		for _, p := range patterns {
			reached := false
			for _, server := range s.Servers {
				if p.Reaches(server.Name) && (layer.Server == "" || layer.Server == server.Name) {
					names[fullName{server.Name, p.Tool()}], reached = true, true
				}
			}
			if !reached && layer.Server == "" {
				names[fullName{p.Server(), p.Tool()}] = true
			}
		}
	}
	return names
}

func (s *Setup) decisions(l *Lock, rules *policy.Policy) []Decision {
	names, patterns := s.names(rules), map[string][]string{}
	for n := range names {
		if server := s.Server(n.server); server != nil && server.Catalog == nil {
			patterns[n.server] = append(patterns[n.server], n.tool)
		}
	}
	for server, own := range patterns {
		for _, tool := range unknownTools(own) {
			names[fullName{server, tool}] = true
		}
	}
	var all []Decision
	for n := range names {
		if server := s.Server(n.server); server != nil && server.Off {
			continue
		}
		d := rules.Decide(n.server, s.Server(n.server).tool(n.tool))
		decision := Decision{Server: n.server, Tool: n.tool, Action: d.Action}
		if d.Pos.Line > 0 && l.relative(d.Pos.File) != s.File {
			decision.By = l.relative(d.Pos.File)
		}
		all = append(all, decision)
	}
	slices.SortFunc(all, func(a, b Decision) int {
		return cmp.Or(strings.Compare(a.Server, b.Server), strings.Compare(a.Tool, b.Tool))
	})
	return all
}

// unknownTools returns further names to try on a server that has these patterns and no known tools:
// each kind of tool, and a name that falls under both a prefix and a suffix.
func unknownTools(patterns []string) (names []string) {
	for _, tool := range anyTools {
		names = append(names, tool.Name)
	}
	suffixes := slices.DeleteFunc(slices.Clone(patterns), func(p string) bool { return p == "*" || !strings.HasPrefix(p, "*") })
	for _, pattern := range patterns {
		if prefix, ok := strings.CutSuffix(pattern, "*"); ok && !strings.HasPrefix(pattern, "*") {
			for _, suffix := range suffixes {
				names = append(names, prefix+suffix)
			}
		}
	}
	return names
}
