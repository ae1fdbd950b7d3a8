package opencode

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
)

const (
	allow = "allow"
	ask   = "ask"
	deny  = "deny"

	buildAgent = "build"
)

var actions = map[string]string{allow: policy.Auto, ask: policy.Ask, deny: policy.Deny}

// A rule is a glob over the name that the model gets.
var spelling = &policy.Spelling{Separator: "_", Fold: safeName, Name: toolName}

// ownPermissions are those of OpenCode's own tools.
var ownPermissions = strings.Fields(`read edit write patch apply_patch glob grep list bash task skill lsp question webfetch websearch codesearch
	todoread todowrite external_directory doom_loop plan_enter plan_exit`)

// ruleSettings returns what a file says of tools, in the form in which files are merged.
func ruleSettings(root *doc.Node) *doc.Node {
	agents := &doc.Node{Kind: doc.Object}
	for _, m := range cmp.Or(doc.Merge(root.Get("agent"), root.Get("mode")), agents).Members {
		agent := m.Value.Only("disable", "mode").With("permission", withSwitches(m.Value))
		agents.Members = append(agents.Members, doc.Member{Key: m.Key, Pos: m.Pos, Value: agent})
	}
	return root.Only("tools", "default_agent").With("permission", permissionTable(root.Get("permission"))).
		With("agent", agents).With("experimental", root.Get("experimental").Only("mcp_timeout"))
}

// permissionTable returns permissions as a table. One word stands for all tools.
func permissionTable(n *doc.Node) *doc.Node {
	if n != nil && n.Kind == doc.String {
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
	names, own := []string{buildAgent, "plan"}, map[string][]policy.Prompt{}
	for _, m := range cmp.Or(settings.Get("agent"), &doc.Node{}).Members {
		names = slices.DeleteFunc(names, func(name string) bool { return name == m.Key })
		if !m.Value.Get("disable").IsTrue() {
			names, own[m.Key] = append(names, m.Key), rulesOf(r, m.Value.Get("permission"))
		}
	}
	first := cmp.Or(textOf(settings.Get("default_agent")), buildAgent)
	alertAgentFile(r, first)
	hasRules := shared != nil || slices.ContainsFunc(names, func(name string) bool { return own[name] != nil })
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
	usual := layerOf(first)
	usual.Yields = true
	r.Layers = append(r.Layers, usual)
}

var agentRules = regexp.MustCompile(`(?m)^(tools|permission):`)

// alertAgentFile tells when the agent that runs by default has rules in a Markdown file, which is not read.
func alertAgentFile(r *config.Reader, agent string) {
	dirs := []string{filepath.Join(r.Dir, hiddenDir)}
	if !r.ProjectOnly {
		dirs = append(dirs, userDir())
	}
	for _, dir := range dirs {
		for _, folder := range []string{"agent", "agents"} {
			path := machine.Join(dir, folder, agent+".md")
			if content, _ := doc.ReadFile(path); agentRules.MatchString(content) { // most agents have no file
				r.Alert(diag.Warning, diag.Pos{File: project.Shown(path)}.Errorf("mcpbench does not read the rules in an agent's Markdown file, and OpenCode starts with this agent").
					Hintf("move those about MCP tools under agent.%s in %s", agent, projectFile))
			}
		}
	}
}

// rulesOf returns, in the table's order, the rules that can match an MCP tool.
func rulesOf(r *config.Reader, table *doc.Node) (rules []policy.Prompt) {
	for _, m := range cmp.Or(table, &doc.Node{}).Members {
		// A call of an MCP tool is matched as "*", whatever its arguments.
		action := cmp.Or(m.Value.Get("*"), m.Value)
		if action.Kind == doc.Object {
			continue
		}
		if actions[action.Text] == "" {
			r.Reject(action.Pos.Errorf("OpenCode rejects its whole configuration: the rule %q is not allow, ask or deny", m.Key))
			continue
		}
		if slices.Contains(ownPermissions, m.Key) {
			continue
		}
		p := spelling.Pattern(m.Pos, m.Key, strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(m.Key))
		checkRule(r, p, action.Text)
		rules = append(rules, policy.RankedRule(p, actions[action.Text], "OpenCode: "+action.Text+" "+m.Key))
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
