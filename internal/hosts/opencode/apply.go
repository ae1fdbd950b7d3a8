package opencode

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// apply adds its rules at the end of permission, as the last rule that matches decides.
func apply(a *config.Applier) {
	name := projectFile
	for _, other := range a.Format.OtherProjectFiles { // the highest file that the project has
		if a.Has(other) {
			name = other
		}
	}
	for _, s := range a.Servers {
		file := a.Edit(name)
		if s.Add != nil {
			entry, ok := newEntry(s.Add)
			if !ok {
				a.LeaveOut(s.Name, "OpenCode has no default for a variable")
				continue
			}
			file.Set([]string{serversKey, s.Name}, entry)
		}
		if s.Off {
			path := []string{serversKey, s.Name, "enabled"}
			if file.Root().Get(serversKey).Get("servers").Has(s.Name) {
				path = slices.Insert(path, 1, "servers")
			}
			file.Set(path, doc.Boolean(false))
			continue
		}
		addPermissions(a, file, s)
	}
}

func addPermissions(a *config.Applier, file *doc.Editor, s *config.ServerRules) {
	set := func(name, action string) {
		settings := ruleSettings(file.Root())
		agent := defaultAgent(settings)
		outranked := lastRule(settings.At("agent", agent, "permission"), name).Value != nil
		if outranked {
			setPermission(file, []string{"agent", agent, "permission"}, name, action)
		}
		// The file may hide the tool from every other agent, and a question would offer it to them.
		if !outranked || action == deny {
			setPermission(file, []string{"permission"}, name, action)
		}
	}
	prefix := toolName(s.Name, "")
	// A glob that starts with this server's name may reach one whose name starts alike.
	alone := !slices.ContainsFunc(a.Servers, func(other *config.ServerRules) bool {
		return other != s && strings.HasPrefix(toolName(other.Name, ""), prefix)
	})
	for _, glob := range s.HideGlobs {
		if alone {
			set(prefix+host.SafeName(glob, "*"), deny)
		}
	}
	for _, tool := range s.Hide {
		set(toolName(s.Name, tool), deny)
	}
	for _, tool := range s.Ask {
		set(toolName(s.Name, tool), ask)
	}
	if s.Closed || !alone && len(s.HideGlobs) > 0 {
		a.Notef("OpenCode would offer a tool that %s adds later: mcpbench lock --check --live finds one", s.Name)
	}
	noteOutranking(a, ruleSettings(file.Root()), s)
}

func setPermission(file *doc.Editor, table []string, name, action string) {
	if all := file.Root().At(table...); all != nil && all.Kind == doc.String {
		file.Set(table, permissionTable(all))
	}
	file.Set(append(table, name), doc.Str(action))
}

// lastRule returns the rule of a table that decides on a tool, if there is one.
func lastRule(table *doc.Node, tool string) (last doc.Member) {
	for _, m := range cmp.Or(table, &doc.Node{}).Members {
		if policy.MatchText(globOf(m.Key), tool) {
			last = m
		}
	}
	return last
}

// noteOutranking tells of the file's own rules that still let a tool do more than the policy says.
func noteOutranking(a *config.Applier, settings *doc.Node, s *config.ServerRules) {
	tables := []*doc.Node{settings.Get("permission")}
	for _, agent := range settings.Get("agent").Members {
		tables = append(tables, agent.Value.Get("permission"))
	}
	for _, table := range tables {
		for _, tool := range slices.Concat(s.Hide, s.Ask) {
			last := lastRule(table, toolName(s.Name, tool))
			if action := textOf(last.Value); action == allow || action == ask && slices.Contains(s.Hide, tool) {
				a.Notef("the rule %s (%v) comes later than the one for %s, and so outranks it: narrow it by hand", last.Key, last.Pos, tool)
			}
		}
	}
}

var portableReference = regexp.MustCompile(`\$\{(\w+)\}`)

// newEntry is not ok for a server that OpenCode cannot have.
func newEntry(p *config.Portable) (entry *doc.Node, ok bool) {
	if p.URL != "" {
		entry = entry.With("type", doc.Str(remote)).With("url", doc.Str(p.URL)).With("headers", doc.StrMap(p.Headers))
	} else {
		entry = entry.With("type", doc.Str(local)).With("command", doc.StrList(p.Argv)).With("environment", doc.StrMap(p.Env))
	}
	if p.Dir != "" {
		entry = entry.With("cwd", doc.Str(p.Dir))
	}
	if limit := cmp.Or(p.CallTimeout, p.StartTimeout); limit > 0 {
		entry = entry.With("timeout", doc.Num(limit.Milliseconds()))
	}
	text := portableReference.ReplaceAllString(string(entry.JSON()), "{env:$1}")
	entry, _, err := doc.ParseJSON("", text)
	return entry, err == nil && !strings.Contains(text, "${")
}
