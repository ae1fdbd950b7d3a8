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
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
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
	prefix := toolName(s.Name, "")
	// A glob that starts with this server's name may reach one whose name starts alike.
	alone := !slices.ContainsFunc(a.Servers, func(other *config.ServerRules) bool {
		return other != s && strings.HasPrefix(toolName(other.Name, ""), prefix)
	})
	for _, glob := range s.HideGlobs {
		if alone {
			addRule(a, file, prefix+host.SafeName(glob, "*"), deny, trace.Decision{})
		}
	}
	for _, tool := range s.Hide {
		addRule(a, file, toolName(s.Name, tool), deny, s.Before[tool])
	}
	for _, tool := range s.Ask {
		addRule(a, file, toolName(s.Name, tool), ask, s.Before[tool])
	}
	if s.Closed || !alone && len(s.HideGlobs) > 0 {
		a.Notef("OpenCode would offer a tool that %s adds later: mcpbench lock --check --live finds one", s.Name)
	}
}

// addRule gives a tool its action under every agent that has it. Before is what OpenCode does with it now.
func addRule(a *config.Applier, file *doc.Editor, name, action string, before trace.Decision) {
	looser := policy.Looser(before.Action, actions[action]) && before.Pos.Line > 0
	if looser && filepath.Ext(before.Pos.File) == ".md" {
		outranked(a, before.Pos, name)
	}
	settings := ruleSettings(file.Root())
	usual, bound := defaultAgent(settings), false
	for _, kind := range []string{"agent", "mode"} {
		for _, agent := range settings.Get(kind).Members {
			own := lastRule(agent.Value.Get("permission"), name).Value
			bound = bound || own != nil && agent.Key == usual
			if own != nil && own.Text != action && own.Text != deny {
				setLast(a, file, []string{kind, agent.Key}, name, action)
			}
		}
	}
	// Another file's rule may be the agent's own, and may have the tool's key in an earlier place.
	elsewhere := looser && before.Pos.File != file.Path && filepath.Ext(before.Pos.File) != ".md"
	if elsewhere && !bound {
		setLast(a, file, []string{"agent", usual}, name, action)
	}
	// The file may hide the tool from every other agent, and a question would offer it to them.
	if !bound || action == deny {
		setLast(a, file, nil, name, action)
		if elsewhere {
			file.Set([]string{"permission", name + " *"}, doc.Str(action))
		}
	}
}

// setLast makes a rule the one that decides among those of the file, or of the agent at a path.
func setLast(a *config.Applier, file *doc.Editor, owner []string, name, action string) {
	table := append(owner, "permission")
	if all := file.Root().At(table...); all != nil && all.Kind == doc.String {
		file.Set(table, permissionTable(all))
	}
	var last doc.Member
	// A key keeps its place, so one that stands before a wider rule is given again in OpenCode's other spelling.
	for _, key := range []string{name, name + " *"} {
		file.Set(append(slices.Clone(table), key), doc.Str(action))
		last = lastRule(withSwitches(file.Root().At(owner...)), name)
		if text := textOf(last.Value); text == action || text == deny {
			return
		}
	}
	outranked(a, last.Pos, name)
}

func outranked(a *config.Applier, pos diag.Pos, name string) {
	pos.Source = ""
	d := pos.Errorf("this rule outranks the one for %s", name).Hintf("narrow it by hand, and apply again")
	a.Remaining = append(a.Remaining, d.Finding(diag.Error))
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
