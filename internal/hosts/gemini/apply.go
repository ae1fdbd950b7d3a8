package gemini

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
)

var confirmList = []string{"tools", "confirmationRequired"}

func apply(a *config.Applier) {
	for _, s := range a.Servers {
		file := a.Edit(projectFile)
		key := func(name string) []string { return []string{config.JSONServersKey, s.Name, name} }
		if s.Add != nil {
			file.Set([]string{config.JSONServersKey, s.Name}, newEntry(s.Add))
		}
		if s.Off {
			addAll(file, []string{"mcp", "excluded"}, s.Name)
			continue
		}
		entry := file.Root().Get(config.JSONServersKey).Get(s.Name)
		hide := s.Hide
		if entry.Has("includeTools") {
			included := file.Texts(key("includeTools")...)
			hide = slices.DeleteFunc(slices.Clone(hide), func(tool string) bool {
				return !slices.ContainsFunc(included, func(name string) bool { return name == tool || strings.HasPrefix(name, tool+"(") })
			})
		} else if s.Closed {
			file.Set(key("includeTools"), doc.StrList(s.Keep))
			hide = nil
		}
		addAll(file, key("excludeTools"), hide...)
		if len(s.Ask) > 0 && unquoted(entry, "trust").Get("trust").IsTrue() {
			file.Set(key("trust"), doc.Boolean(false))
			a.Notef("Gemini CLI never asks about a server with trust, so %s has lost it: name the tools that may run unasked under tools.allowed", s.Name)
		}
		for _, tool := range s.Ask {
			if file.Root().At(confirmList...) == nil { // this list takes the place of the user's
				addAll(file, confirmList, doc.Edit(userFile(settingsFile)).Texts(confirmList...)...)
			}
			addAll(file, confirmList, toolName(s.Name, tool))
		}
		if len(s.HideGlobs) > 0 && !s.Closed {
			a.Notef("Gemini CLI takes no patterns, so it would offer a tool like %s that %s adds later: mcpbench lock --check --live finds one", s.HideGlobs[0], s.Name)
		}
	}
}

func addAll(file *doc.Editor, list []string, names ...string) {
	for _, name := range names {
		if !slices.Contains(file.Texts(list...), name) {
			file.Append(list, name)
		}
	}
}

func newEntry(p *config.Portable) (entry *doc.Node) {
	if p.URL != "" {
		entry = entry.With("type", doc.Str(p.Transport)).With("url", doc.Str(p.URL)).With("headers", doc.StrMap(p.Headers))
	} else {
		entry = entry.With("command", doc.Str(p.Argv[0])).With("args", doc.StrList(p.Argv[1:])).With("env", doc.StrMap(p.Env))
	}
	if p.Dir != "" {
		entry = entry.With("cwd", doc.Str(p.Dir))
	}
	if p.CallTimeout > 0 {
		entry = entry.With("timeout", doc.Num(p.CallTimeout.Milliseconds()))
	}
	return entry
}
