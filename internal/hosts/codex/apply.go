package codex

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
)

func apply(a *config.Applier) {
	for _, s := range a.Servers {
		file := a.Edit(projectFile)
		key := func(keys ...string) []string { return append([]string{serversKey, s.Name}, keys...) }
		if s.Add != nil {
			entry, whyNot := newEntry(s.Add)
			if whyNot != "" {
				a.LeaveOut(s.Name, whyNot)
				continue
			}
			for _, m := range entry.Members {
				file.Set(key(m.Key), m.Value)
			}
		}
		if s.Off {
			file.Set(key("enabled"), doc.Boolean(false))
			continue
		}
		entry := file.Root().Get(serversKey).Get(s.Name)
		if s.Closed && !entry.Has("enabled_tools") {
			file.Set(key("enabled_tools"), doc.StrList(s.Keep))
		}
		hide(file, key, s)
		for _, tool := range s.Ask {
			file.Set(key("tools", tool, "approval_mode"), doc.Str("prompt"))
		}
		if len(s.HideGlobs) > 0 && !s.Closed {
			a.Notef("Codex takes no patterns, so it would offer a tool like %s that %s adds later: mcpbench lock --check --live finds one", s.HideGlobs[0], s.Name)
		}
	}
	if slices.ContainsFunc(a.Editors, (*doc.Editor).Changed) {
		a.Notef("Codex reads %s only in a project that you have told it to trust", projectFile)
	}
}

// hide disables the tools that enabled_tools does not leave out.
func hide(file *doc.Editor, key func(...string) []string, s *config.ServerRules) {
	entry, enabled := file.Root().Get(serversKey).Get(s.Name), file.Texts(key("enabled_tools")...)
	tools := slices.DeleteFunc(slices.Clone(s.Hide), func(tool string) bool { return entry.Has("enabled_tools") && !slices.Contains(enabled, tool) })
	if len(tools) > 0 && !entry.Has("disabled_tools") {
		tools = append(tools, s.HiddenByHost...) // this list takes the place of the user's
	}
	for _, tool := range tools {
		if !slices.Contains(file.Texts(key("disabled_tools")...), tool) {
			file.Append(key("disabled_tools"), tool)
		}
	}
}

// newEntry returns a server's table, or says why Codex cannot have it.
func newEntry(p *config.Portable) (entry *doc.Node, whyNot string) {
	var forwarded []string
	var env, headers, headersFrom doc.Map[string]
	literals := append([]string{p.URL, p.Dir}, p.Argv...)
	for _, v := range p.Env {
		if v.V == "${"+v.Key+"}" {
			forwarded = append(forwarded, v.Key)
		} else {
			env, literals = append(env, v), append(literals, v.V)
		}
	}
	if p.URL != "" {
		entry = entry.With("url", doc.Str(p.URL))
	} else {
		entry = entry.With("command", doc.Str(p.Argv[0])).With("args", doc.StrList(p.Argv[1:]))
	}
	for _, h := range p.Headers {
		before, name, _ := strings.Cut(strings.TrimSuffix(h.V, "}"), "${")
		switch isReference := config.IsVariableName(name) && strings.HasSuffix(h.V, "}"); {
		case isReference && before == "Bearer " && strings.EqualFold(h.Key, "Authorization"):
			entry = entry.With("bearer_token_env_var", doc.Str(name))
		case isReference && before == "":
			headersFrom = append(headersFrom, doc.Entry[string]{Key: h.Key, V: name})
		default:
			headers, literals = append(headers, h), append(literals, h.V)
		}
	}
	switch {
	case p.Transport == config.SSE:
		return nil, "Codex does not speak HTTP+SSE"
	case slices.ContainsFunc(literals, func(text string) bool { return strings.Contains(text, "${") }):
		return nil, "Codex does not expand the variables in its entry"
	}
	entry = entry.With("env", doc.StrMap(env)).With("http_headers", doc.StrMap(headers)).With("env_http_headers", doc.StrMap(headersFrom))
	set := func(given bool, key string, value *doc.Node) {
		if given {
			entry = entry.With(key, value)
		}
	}
	set(forwarded != nil, "env_vars", doc.StrList(forwarded))
	set(p.Dir != "", "cwd", doc.Str(p.Dir))
	set(p.Required, "required", doc.Boolean(true))
	set(p.StartTimeout > 0, "startup_timeout_sec", doc.Num(p.StartTimeout.Seconds()))
	set(p.CallTimeout > 0, "tool_timeout_sec", doc.Num(p.CallTimeout.Seconds()))
	return entry, ""
}
