package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// Beside the servers, only these are staged. The model decides how tools are
// presented and how much of a result is kept.
var stagedKeys = []string{"model", "approval_policy", "sandbox_mode", "tool_output_token_limit"}

func stage(s *config.Stager) {
	home := filepath.Join(s.Home, ".codex")
	projects := &doc.Node{Kind: doc.Object}
	trust := func(dir string, level *doc.Node) {
		projects = projects.With(s.InWorkspace(dir), new(doc.Node).With("trust_level", level))
	}
	folders, named := project.Folders(project.GitRoot(s.LaunchDir), s.LaunchDir), false
	for _, f := range s.Files {
		tree := f.Root.Only(stagedKeys...).With(serversKey, s.Reroute(f.Root.Get(serversKey), writeEntry))
		switch base, dir := filepath.Base(f.Path), filepath.Dir(f.Path); {
		case f.Scope == config.User || dir == userDir():
			if profile, ok := strings.CutSuffix(base, ".config.toml"); ok {
				s.Args = append(s.Args, "--profile", profile)
			}
			for _, folder := range folders {
				if level := trustLevel(f, folder); level != nil {
					trust(folder, level)
				}
			}
			s.Place(f, filepath.Join(home, base), tree)
		case f.Is(projectFile) && slices.Contains(folders, filepath.Dir(dir)):
			named = named || f.Path == s.NamedFile
			s.Place(f, s.InWorkspace(f.Path), tree)
		default:
			named = true
			s.Place(f, filepath.Join(s.Dir, projectFile), tree)
		}
	}
	if named { // to name a file is to ask for it to be tested
		trust(folders[0], doc.Str("trusted"))
		trust(s.LaunchDir, doc.Str("trusted"))
	}
	userPath := filepath.Join(home, "config.toml")
	user := s.Trees[userPath]
	s.Trees[userPath] = user.With("projects", projects).With(serversKey, s.AddMissing(user.Get(serversKey), writeEntry))
}

// writeEntry is a config.EntryWriter.
func writeEntry(s *config.Stager, entry *doc.Node, server *config.Server, transport string, route *config.Route) *doc.Node {
	if s.Overridden(server, "required") {
		entry = entry.With("required", doc.Boolean(server.Required))
	}
	if s.Overridden(server, "start_timeout") {
		entry = entry.With("startup_timeout_sec", doc.Num(server.StartTimeout.Seconds()))
	}
	if s.Overridden(server, "call_timeout") {
		entry = entry.With("tool_timeout_sec", doc.Num(server.CallTimeout.Seconds()))
	}
	switch {
	case route == nil:
		return entry
	case transport == config.Stdio:
		return entry.With("command", doc.Str(route.Argv[0])).With("args", doc.StrList(route.Argv[1:]))
	case transport == config.SSE:
		s.Fail(server.Pos.Errorf("Codex does not speak HTTP+SSE, which the server %q does", server.Name))
	}
	return entry.With("url", doc.Str(route.URL)).With("http_headers", new(doc.Node).With(route.Header, doc.Str(route.Value)))
}
