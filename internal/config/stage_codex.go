package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// The model decides how tools are presented and how much of a result is kept.
var isCodexSetting = among("model", "approval_policy", "sandbox_mode", "tool_output_token_limit")

func (s *stager) stageCodex(launch string) {
	home := filepath.Join(s.Home, ".codex")
	userPath, projects := filepath.Join(home, "config.toml"), &doc.Node{Kind: doc.Object}
	trust := func(dir string, level *doc.Node) {
		projects = projects.With(s.mirror(dir), new(doc.Node).With("trust_level", level))
	}
	folders, named := upwards(launch, gitRoot(launch)), false
	for _, f := range s.own {
		tree := only(f.root, isCodexSetting).With("mcp_servers", s.reroute(f.root.Get("mcp_servers"), codexEntry))
		switch base, dir := filepath.Base(f.path), filepath.Dir(filepath.Dir(f.path)); {
		case f.scope == User || filepath.Dir(f.path) == homeOr("CODEX_HOME", ".codex"):
			if profile, ok := strings.CutSuffix(base, ".config.toml"); ok {
				s.Args = append(s.Args, "--profile", profile)
			}
			for _, dir := range folders {
				if level := forFolder(f.root.Get("projects"), dir).Get("trust_level"); level != nil {
					trust(dir, level)
				}
			}
			s.place(f, filepath.Join(home, base), tree)
		case f.is(codex.projectFile) && slices.Contains(folders, dir):
			named = named || f.path == s.named
			s.place(f, s.mirror(f.path), tree)
		default:
			named = true
			s.place(f, filepath.Join(s.Stage.Dir, codex.projectFile), tree)
		}
	}
	if named { // to name a file is to ask for it to be tested
		trust(folders[0], doc.Str("trusted"))
		trust(launch, doc.Str("trusted"))
	}
	user := s.files[userPath]
	s.files[userPath] = user.With("projects", projects).With("mcp_servers", s.addMissing(user.Get("mcp_servers"), codexEntry))
}

func codexEntry(s *stager, entry *doc.Node, server *Server, transport string, route *Route) *doc.Node {
	if s.overrides(server, "required") {
		entry = entry.With("required", scalar(doc.Bool, server.Required))
	}
	if s.overrides(server, "start_timeout") {
		entry = entry.With("startup_timeout_sec", scalar(doc.Number, server.StartTimeout.Seconds()))
	}
	if s.overrides(server, "call_timeout") {
		entry = entry.With("tool_timeout_sec", scalar(doc.Number, server.CallTimeout.Seconds()))
	}
	switch {
	case route == nil:
		return entry
	case transport == stdio:
		return entry.With("command", doc.Str(route.Argv[0])).With("args", stringList(route.Argv[1:]))
	case transport == sse:
		s.errs = append(s.errs, server.Pos.Errorf("Codex does not speak HTTP+SSE, which the server %q does", server.Name))
	}
	return entry.With("url", doc.Str(route.URL)).With("http_headers", new(doc.Node).With(route.Header, doc.Str(route.Value)))
}
