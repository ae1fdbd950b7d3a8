package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/doc"
)

const claudeTrust = "hasTrustDialogAccepted"

var isClaudeRule = among(
	"permissions", "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers", "disabledMcpServers",
	"allowedMcpServers", "deniedMcpServers", "allowedTools", claudeTrust,
)

var isClaudeLimit = among(
	"MCP_TIMEOUT", "MCP_TOOL_TIMEOUT", "MCP_CONNECT_TIMEOUT_MS", "MAX_MCP_OUTPUT_TOKENS", "ENABLE_TOOL_SEARCH",
	"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT",
)

func (s *stager) stageClaude(launch string) {
	statePath, state := filepath.Join(s.Home, ".claude.json"), &doc.Node{Kind: doc.Object}
	var settings []*file
	for _, f := range s.own {
		switch {
		case isClaudeSettings(f) || strings.HasPrefix(filepath.Base(f.path), "settings."):
			settings = append(settings, f)
		case isClaudeState(f):
			state = s.claudeState(f, launch)
		default:
			path := filepath.Join(launch, claude.projectFile)
			if f.is(claude.projectFile) && slices.Contains(upwards(launch, ""), filepath.Dir(f.path)) {
				path = f.path
			}
			s.place(f, s.mirror(path), new(doc.Node).With("mcpServers", s.reroute(cmp.Or(f.root.Get("mcpServers"), f.root), claudeEntry)))
		}
	}
	// A folder that Claude Code has never opened is tested as it will be once trusted.
	project := filepath.ToSlash(s.mirror(gitRoot(launch)))
	if local := state.Get("projects").Get(project); local.Get(claudeTrust) == nil {
		state = state.With("projects", state.Get("projects").With(project, local.With(claudeTrust, scalar(doc.Bool, true))))
	}
	s.files[statePath] = state.With("mcpServers", s.addMissing(state.Get("mcpServers"), claudeEntry))
	for _, f := range settings {
		path := filepath.Join(s.Stage.Dir, ".claude", "settings.local.json")
		if f.scope == User {
			path = filepath.Join(s.Home, ".claude", "settings.json")
		} else if filepath.Base(f.path) == "settings.json" {
			path = filepath.Join(s.Stage.Dir, ".claude", "settings.json")
		}
		if f.root.Get("hooks") != nil {
			s.Notes = append(s.Notes, "the hooks in "+filepath.Base(f.path)+" were not run")
		}
		s.place(f, path, s.claudeRules(f.root).With("env", only(f.root.Get("env"), isClaudeLimit)))
	}
	s.claudeLimits()
}

// claudeState keeps the user's servers, and what is said of this project.
func (s *stager) claudeState(f *file, launch string) *doc.Node {
	projects := &doc.Node{Kind: doc.Object}
	for _, dir := range slices.Compact([]string{gitRoot(launch), launch}) {
		if local := forFolder(f.root.Get("projects"), dir); local != nil {
			local = only(local, isClaudeRule).With("mcpServers", s.reroute(local.Get("mcpServers"), claudeEntry))
			projects = projects.With(filepath.ToSlash(s.mirror(dir)), local)
		}
	}
	return new(doc.Node).With("projects", projects).With("mcpServers", s.reroute(f.root.Get("mcpServers"), claudeEntry))
}

// claudeRules keeps the rules of a settings file. Those that pick servers by
// command or URL are made to pick the same servers by their routes.
func (s *stager) claudeRules(settings *doc.Node) *doc.Node {
	rules := only(settings, isClaudeRule)
	for _, key := range []string{"allowedMcpServers", "deniedMcpServers"} {
		if rules.Get(key) == nil {
			continue
		}
		list := &doc.Node{Kind: doc.List}
		for _, item := range rules.Get(key).Items {
			list.Items = append(list.Items, s.claudeMatchers(item)...)
		}
		rules = rules.With(key, list)
	}
	return rules
}

func (s *stager) claudeMatchers(item *doc.Node) []*doc.Node {
	var m claudeMatcher
	if pick(item, &m) != nil || m.Command == nil && m.URL == "" {
		return []*doc.Node{item}
	}
	matcher := func(r Route) *doc.Node {
		if r.URL != "" {
			return new(doc.Node).With("serverUrl", doc.Str(r.URL))
		}
		return new(doc.Node).With("serverCommand", stringList(r.Argv))
	}
	// One that picks nothing still decides whether a name is enough.
	matchers := []*doc.Node{matcher(Route{Argv: []string{"none"}})}
	if m.URL != "" {
		matchers[0] = matcher(Route{URL: "https://none.invalid/"})
	}
	for _, server := range s.Config.Servers {
		if route, ok := s.routes[server.Name]; ok && server.native != nil && (&Server{reach: *server.native}).matches(m) {
			matchers = append(matchers, matcher(route))
		}
	}
	return matchers
}

// claudeLimits passes on the limits that only variables can set.
func (s *stager) claudeLimits() {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); isClaudeLimit(name) {
			s.Env = append(s.Env, pair)
		}
	}
	var start time.Duration
	for _, server := range s.Config.Servers {
		if s.overrides(server, "start_timeout") {
			start = max(start, server.StartTimeout)
		}
		if server.Enabled && server.Required {
			s.Notes = append(s.Notes, fmt.Sprintf("Claude Code has no required servers, so %s is optional", server.Name))
		}
	}
	if start > 0 {
		s.Env = append(s.Env, fmt.Sprint("MCP_TIMEOUT=", start.Milliseconds()))
	}
}

func claudeEntry(s *stager, entry *doc.Node, server *Server, transport string, route *Route) *doc.Node {
	if s.overrides(server, "call_timeout") {
		const least = 1000 // Claude Code ignores anything shorter
		entry = entry.With("timeout", scalar(doc.Number, max(server.CallTimeout.Milliseconds(), least)))
	}
	switch {
	case route == nil:
		return entry
	case transport == stdio:
		return entry.With("type", doc.Str(stdio)).With("command", doc.Str(route.Argv[0])).With("args", stringList(route.Argv[1:]))
	case server.Enabled || entry.Get("type") != nil: // one that lacks its type stays as broken as it was
		entry = entry.With("type", doc.Str(transport))
	}
	return entry.With("url", doc.Str(route.URL)).With("headers", new(doc.Node).With(route.Header, doc.Str(route.Value)))
}
