package opencode

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
)

const buildAgent = "build"

// agentSwitches are the keys that say whether OpenCode may start with an agent.
var agentSwitches = []string{"disable", "mode", "hidden"}

// agentRules returns what an agent's entry, or its front matter, says of tools.
func agentRules(n *doc.Node) *doc.Node {
	return n.Only(agentSwitches...).With("permission", withSwitches(n))
}

func agentTable(n *doc.Node) *doc.Node {
	table := &doc.Node{Kind: doc.Object}
	for _, m := range cmp.Or(n, table).Members {
		table.Members = append(table.Members, doc.Member{Key: m.Key, Pos: m.Pos, Value: agentRules(m.Value)})
	}
	return table
}

// agentsOf returns a file's agents, with those in the next version's form, which can have no rules.
func agentsOf(root *doc.Node) *doc.Node {
	table := agentTable(root.Get("agent"))
	for _, m := range cmp.Or(root.Get("agents"), &doc.Node{}).Members {
		if !table.Has(m.Key) {
			table = table.With(m.Key, m.Value.Only("mode", "hidden").With("disable", m.Value.Get("disabled")))
		}
	}
	return table
}

// asPrimary returns agents that are written as modes, with which OpenCode can always start.
func asPrimary(modes *doc.Node) (table *doc.Node) {
	for _, m := range cmp.Or(modes, &doc.Node{}).Members {
		table = table.With(m.Key, m.Value.With("mode", doc.Str("primary")))
	}
	return table
}

// openAgentFiles returns the Markdown agents of a folder of settings, each as a file of settings.
func openAgentFiles(r *config.Reader, dir string, scope config.Scope) (files []*config.File) {
	if dir == "" {
		return nil
	}
	for _, folder := range []string{"agent", "agents", "mode", "modes"} {
		root, isMode := filepath.Join(dir, folder), strings.HasPrefix(folder, "mode")
		for _, path := range markdownFiles(root, !isMode) {
			f := r.OpenFrontMatter(filepath.Join(root, path), scope, append([]string{"name", "tools", "permission"}, agentSwitches...)...)
			if f == nil {
				continue
			}
			agents := new(doc.Node).With(cmp.Or(textOf(f.Root.Get("name")), strings.TrimSuffix(path, ".md")), f.Root)
			if isMode {
				agents = asPrimary(agents)
			}
			settings := *f
			settings.Root = new(doc.Node).With("agent", agents)
			files = append(files, &settings)
		}
	}
	return files
}

// markdownFiles returns paths below root, with slashes.
func markdownFiles(root string, nested bool) (paths []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error { // most have no such folder
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, ".md") && (nested || path == entry.Name()) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// allAgents returns the agents of merged settings that are not disabled, OpenCode's own first.
func allAgents(settings *doc.Node) []doc.Member {
	own := new(doc.Node).With(buildAgent, &doc.Node{Kind: doc.Object}).With("plan", &doc.Node{Kind: doc.Object})
	all := doc.Merge(doc.Merge(own, settings.Get("agent")), asPrimary(settings.Get("mode")))
	return slices.DeleteFunc(all.Members, func(m doc.Member) bool { return m.Value.Get("disable").IsTrue() })
}

// defaultAgent returns the agent that OpenCode starts with.
func defaultAgent(settings *doc.Node) string {
	if name := textOf(settings.Get("default_agent")); name != "" {
		return name
	}
	for _, m := range allAgents(settings) {
		mode := textOf(m.Value.Get("mode"))
		isSubagent := mode == "subagent" || mode == "" && (m.Key == "general" || m.Key == "explore")
		if !isSubagent && !m.Value.Get("hidden").IsTrue() {
			return m.Key
		}
	}
	return buildAgent
}
