package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// Of the settings and their variables, only these are staged.
var (
	ruleKeys = []string{
		"permissions", "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers", "disabledMcpServers",
		"allowedMcpServers", "deniedMcpServers", "allowedTools", trustKey,
	}
	limitVariables = []string{
		startLimit, callLimit, "MCP_CONNECT_TIMEOUT_MS", resultLimit, "ENABLE_TOOL_SEARCH", idleLimit,
	}
)

func stage(s *config.Stager) {
	state := &doc.Node{Kind: doc.Object}
	var settings []*config.File
	for _, f := range s.Files {
		switch {
		case isSettings(f) || strings.HasPrefix(filepath.Base(f.Path), "settings."):
			settings = append(settings, f)
		case isState(f):
			state = stagedState(s, f)
		default:
			stageServers(s, f)
		}
	}
	// A folder that Claude Code has never opened is tested as it will be once trusted.
	root := filepath.ToSlash(s.InWorkspace(project.GitRoot(s.LaunchDir)))
	if local := state.Get("projects").Get(root); !local.Has(trustKey) {
		state = state.With("projects", state.Get("projects").With(root, local.With(trustKey, doc.Boolean(true))))
	}
	servers := s.AddMissing(state.Get(config.JSONServersKey), config.JSONEntry)
	s.Trees[filepath.Join(s.Home, stateFile)] = state.With(config.JSONServersKey, servers)
	// Settings come last, as they may pick servers by their routes.
	for _, f := range settings {
		stageSettings(s, f)
	}
	stageLimits(s)
}

// withServers returns a mapping, which may be nil, with a table's servers rerouted.
func withServers(s *config.Stager, n, table *doc.Node) *doc.Node {
	rerouted := s.Reroute(table, config.JSONEntry)
	for _, m := range rerouted.Members {
		// A url without a type stays broken, though another layer's entry works.
		if entry := table.Get(m.Key); !entry.Has("type", "command") {
			rerouted = rerouted.With(m.Key, m.Value.With("type", nil))
		}
	}
	return n.With(config.JSONServersKey, rerouted)
}

func stageServers(s *config.Stager, f *config.File) {
	path := filepath.Join(s.LaunchDir, projectFile)
	if f.Is(projectFile) && slices.Contains(project.Folders("", s.LaunchDir), filepath.Dir(f.Path)) {
		path = f.Path
	}
	s.Place(f, s.InWorkspace(path), withServers(s, nil, cmp.Or(f.Root.Get(config.JSONServersKey), f.Root)))
}

// stagedState keeps the user's servers, and what is said of this project.
func stagedState(s *config.Stager, f *config.File) *doc.Node {
	projects := &doc.Node{Kind: doc.Object}
	for _, dir := range slices.Compact([]string{project.GitRoot(s.LaunchDir), s.LaunchDir}) {
		if local := f.Root.Get("projects").GetFolder(dir); local != nil {
			local = withServers(s, local.Only(ruleKeys...), local.Get(config.JSONServersKey))
			projects = projects.With(filepath.ToSlash(s.InWorkspace(dir)), local)
		}
	}
	return withServers(s, new(doc.Node).With("projects", projects), f.Root.Get(config.JSONServersKey))
}

func stageSettings(s *config.Stager, f *config.File) {
	path := filepath.Join(s.Dir, ".claude", "settings.local.json")
	if f.Scope == config.User {
		path = filepath.Join(s.Home, ".claude", "settings.json")
	} else if filepath.Base(f.Path) == "settings.json" {
		path = filepath.Join(s.Dir, ".claude", "settings.json")
	}
	if f.Root.Has("hooks") {
		s.Notes = append(s.Notes, "the hooks in "+filepath.Base(f.Path)+" were not run")
	}
	rules := f.Root.Only(ruleKeys...)
	for _, key := range []string{"allowedMcpServers", "deniedMcpServers"} {
		if !rules.Has(key) {
			continue
		}
		list := &doc.Node{Kind: doc.List}
		for _, item := range rules.Get(key).Items {
			list.Items = append(list.Items, stagedMatchers(s, item)...)
		}
		rules = rules.With(key, list)
	}
	s.Place(f, path, rules.With("env", f.Root.Get("env").Only(limitVariables...)))
}

// stagedMatchers makes one that picks servers by command or URL pick the same servers by their routes.
func stagedMatchers(s *config.Stager, item *doc.Node) (matchers []*doc.Node) {
	var m serverMatcher
	if err := doc.DecodeKnown(item, &m); err != nil || m.byName() {
		return []*doc.Node{item}
	}
	// One that picks nothing still decides whether a name is enough.
	none := config.Route{Argv: []string{"none"}}
	if m.URL != "" {
		none = config.Route{URL: "https://none.invalid/"}
	}
	for _, route := range append([]config.Route{none}, s.RoutesOf(m.picksReach)...) {
		if route.URL != "" {
			matchers = append(matchers, new(doc.Node).With("serverUrl", doc.Str(route.URL)))
		} else {
			matchers = append(matchers, new(doc.Node).With("serverCommand", doc.StrList(route.Argv)))
		}
	}
	return matchers
}

// stageLimits passes on the limits that only variables can set.
func stageLimits(s *config.Stager) {
	for _, name := range limitVariables {
		if value, ok := os.LookupEnv(name); ok {
			s.Env = append(s.Env, name+"="+value)
		}
	}
	var start time.Duration
	for _, server := range s.Servers {
		if s.Overridden(server, "start_timeout") {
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
