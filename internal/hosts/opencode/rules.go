package opencode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

const (
	allow = "allow"
	ask   = "ask"
	deny  = "deny"
)

var actions = map[string]string{allow: policy.Auto, ask: policy.Ask, deny: policy.Deny}

// A rule is a glob over the name that the model gets.
var spelling = &policy.Spelling{Separator: "_", Fold: safeName, Name: toolName}

// ownPermissions are those of OpenCode's own tools.
var ownPermissions = strings.Fields(`read edit write patch apply_patch glob grep list bash task skill lsp question webfetch websearch codesearch
	todoread todowrite external_directory doom_loop plan_enter plan_exit`)

// ruleSettings returns what a file says of tools, in the form in which files are merged.
func ruleSettings(root *doc.Node) *doc.Node {
	return root.Only("tools", "default_agent", "tool_output").With("permission", permissionTable(root.Get("permission"))).
		With("agent", agentsOf(root)).With("mode", agentTable(root.Get("mode"))).
		With("experimental", root.Get("experimental").Only("mcp_timeout"))
}

// permissionTable returns permissions as a table. One word stands for all tools.
func permissionTable(n *doc.Node) *doc.Node {
	if n != nil && n.Kind != doc.Object && n.Kind != doc.Null {
		return &doc.Node{Kind: doc.Object, Members: []doc.Member{{Key: "*", Pos: n.Pos, Value: n}}}
	}
	return n
}

// withSwitches returns the permissions of the file or an agent, after those that its tools stand for.
func withSwitches(n *doc.Node) *doc.Node {
	table := &doc.Node{Kind: doc.Object}
	for _, m := range cmp.Or(n.Get("tools"), table).Members {
		action := *m.Value
		if action.Kind == doc.Bool {
			action.Kind, action.Text = doc.String, map[bool]string{true: allow, false: deny}[m.Value.IsTrue()]
		}
		table.Members = append(table.Members, doc.Member{Key: m.Key, Pos: m.Pos, Value: &action})
	}
	return doc.Merge(table, permissionTable(n.Get("permission")))
}

// addRules adds a layer for each agent, whose own rules may undo the file's.
func addRules(r *config.Reader, settings *doc.Node) {
	shared := rulesOf(r, withSwitches(settings))
	own, hasRules := map[string][]policy.Prompt{}, shared != nil
	var names []string
	for _, m := range allAgents(settings) {
		names, own[m.Key] = append(names, m.Key), rulesOf(r, m.Value.Get("permission"))
		hasRules = hasRules || own[m.Key] != nil
	}
	r.Model.GuardsReads = guardsReads(withSwitches(settings), settings.At("agent", defaultAgent(settings), "permission"))
	if !hasRules && len(r.Entries) == 0 {
		return
	}
	layerOf := func(agent string) policy.Layer {
		rules := slices.Concat(shared, own[agent])
		slices.Reverse(rules)
		return policy.Ranked(r.Format.Title, rules)
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == config.Default }) {
		layer := layerOf(name)
		layer.Replaces = true
		r.Agents = append(r.Agents, doc.Entry[policy.Layer]{Key: name, V: layer})
	}
	usual := layerOf(defaultAgent(settings))
	usual.Yields = true
	r.Layers = append(r.Layers, usual)
}

// guardsReads reports whether the rules for reading files also stop, or ask about, some resource.
func guardsReads(tables ...*doc.Node) (guarded bool) {
	for _, table := range tables {
		for _, m := range cmp.Or(table, &doc.Node{}).Members {
			for _, inner := range permissionTable(m.Value).Members {
				switch all := policy.MatchText(globOf(inner.Key), "mcp:*"); {
				case !policy.MatchText(globOf(m.Key), "read"):
				case all || strings.HasPrefix(inner.Key, "mcp:") && inner.Value.Text != allow:
					guarded = inner.Value.Text != allow
				}
			}
		}
	}
	return guarded
}

// globOf returns a rule's pattern, in which a " *" at the end may be left out.
func globOf(key string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(strings.TrimSuffix(key, " *"))
}

// rulesOf returns, in the table's order, the rules that can match an MCP tool.
func rulesOf(r *config.Reader, table *doc.Node) (rules []policy.Prompt) {
	for _, m := range cmp.Or(table, &doc.Node{}).Members {
		action, last := "", "*"
		for _, inner := range permissionTable(m.Value).Members {
			if actions[inner.Value.Text] == "" {
				r.Reject(inner.Value.Pos.Errorf("OpenCode rejects its whole configuration: the rule %q is not allow, ask or deny", m.Key))
			} else if policy.MatchText(globOf(inner.Key), "*") { // a call of an MCP tool is matched as "*", whatever its arguments
				action = inner.Value.Text
			}
			last = inner.Key
		}
		if referencePattern.MatchString(m.Key) {
			r.Reject(m.Pos.Errorf("mcpbench does not expand the reference in the rule %q", m.Key).Hintf("write the name out"))
		}
		if slices.Contains(ownPermissions, m.Key) || action == "" && last == "*" {
			continue
		}
		p := spelling.Pattern(m.Pos, m.Key, globOf(m.Key))
		checkRule(r, p, cmp.Or(action, allow))
		if action != "" {
			rules = append(rules, policy.RankedRule(p, actions[action], "OpenCode: "+action+" "+m.Key))
		}
		if last != "*" { // its last pattern decides no call, and yet keeps the tool on offer
			offer := policy.RankedRule(p, policy.Ask, "OpenCode offers a tool whose rule "+m.Key+" has patterns of its own: "+string(m.Value.JSON()))
			offer.Calls = func(string) bool { return false }
			rules = append(rules, offer)
		}
	}
	return rules
}

// checkRule tells of a rule that was meant for a server's tools, and misses them.
// Any other may be for the tools of a plugin.
func checkRule(r *config.Reader, p policy.Pattern, action string) {
	name := p.String()
	if action == allow || slices.ContainsFunc(r.Names(), p.Reaches) {
		return
	}
	for _, server := range r.Names() {
		bare := strings.TrimLeft(strings.TrimPrefix(name, "mcp"), "_.")
		if strings.HasPrefix(name, server) || strings.HasPrefix(bare, server) || diag.Nearest(strings.TrimRight(name, "_*"), []string{server}) != "" {
			r.Alert(diag.Warning, p.Pos.Errorf("the rule %q matches no tool of %s", name, server).
				Hintf("OpenCode names its tools %s", toolName(server, "")+"*"))
			return
		}
	}
}
