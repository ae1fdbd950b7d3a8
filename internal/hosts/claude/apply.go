package claude

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// apply adds deny and ask rules, which outrank any allow rule in any file.
func apply(a *config.Applier) {
	for _, s := range a.Servers {
		if s.Add != nil && !addServer(a, s.Name, s.Add) {
			continue
		}
		settings := a.Edit(projectSettings)
		if s.Off {
			addRule(settings, "deny", "mcp__"+safeName(s.Name), s.Name, "*")
			continue
		}
		for _, glob := range s.HideGlobs {
			parts := strings.Split(glob, "*")
			for i, part := range parts {
				parts[i] = safeName(part)
			}
			addRule(settings, "deny", toolName(s.Name, "")+strings.Join(parts, "*"), "", "")
		}
		for _, tool := range s.Hide {
			addRule(settings, "deny", toolName(s.Name, tool), s.Name, tool)
			if i := slices.IndexFunc(s.Keep, func(kept string) bool { return safeName(kept) == safeName(tool) }); i >= 0 {
				a.Notef("%s of %s is hidden too, as Claude Code gives it the name of %s", s.Keep[i], s.Name, tool)
			}
		}
		for _, tool := range s.Ask {
			addRule(settings, "ask", toolName(s.Name, tool), s.Name, tool)
		}
		if s.Closed {
			a.Notef("Claude Code has no allow list, so it would offer a tool that %s adds later: mcpbench lock --check --live finds one", s.Name)
		}
	}
}

// addRule adds a rule to a list, unless the list has it, or one that selects the tool.
func addRule(settings *doc.Editor, list, rule, server, tool string) {
	has := func(old string) bool {
		p := spelling.Pattern(diag.Pos{}, old, policy.StarGlob(old))
		return old == rule || tool == "*" && p.Covers(server) || tool != "*" && tool != "" && p.Match(server, tool)
	}
	if !slices.ContainsFunc(settings.Texts("permissions", list), has) {
		settings.Append([]string{"permissions", list}, rule)
	}
}

func addServer(a *config.Applier, name string, p *config.Portable) bool {
	switch {
	case p.Dir != "":
		a.LeaveOut(name, "Claude Code cannot give a program its own folder")
		return false
	case slices.Contains(reservedNames, name):
		a.LeaveOut(name, "Claude Code reserves that name")
		return false
	}
	entry := new(doc.Node).With("type", doc.Str(p.Transport))
	if p.URL != "" {
		entry = entry.With("url", doc.Str(p.URL)).With("headers", doc.StrMap(p.Headers))
	} else {
		entry = entry.With("command", doc.Str(p.Argv[0])).With("args", doc.StrList(p.Argv[1:])).With("env", doc.StrMap(p.Env))
	}
	if p.CallTimeout > 0 {
		entry = entry.With("timeout", doc.Num(max(p.CallTimeout.Milliseconds(), 1000)))
	}
	a.Edit(projectFile).Set([]string{config.JSONServersKey, name}, entry)
	return true
}
