package opencode

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/project"
)

func stage(s *config.Stager) {
	userPath := filepath.Join(s.Home, ".config", "opencode", "config.json")
	for _, f := range s.Files {
		if filepath.Ext(f.Path) == ".md" {
			stageAgent(s, f)
			continue
		}
		base, dir := filepath.Base(f.Path), filepath.Dir(f.Path)
		_, inProject := project.Within(project.GitRoot(s.LaunchDir), f.Path)
		path := filepath.Join(s.Dir, projectFile)
		switch {
		case dir == userDir():
			path = filepath.Join(filepath.Dir(userPath), base)
		case f.Scope == config.User && filepath.Base(dir) == hiddenDir:
			path = filepath.Join(s.Home, hiddenDir, base)
		case f.Scope == config.User:
			failNamedByVariable(s, f)
			continue
		case inProject && slices.Contains(fileNames, base):
			path = s.InWorkspace(f.Path)
		}
		s.Place(f, path, ruleSettings(f.Root).With(serversKey, s.Reroute(routable(f.Root), writeEntry)))
	}
	user := s.Trees[userPath]
	s.Trees[userPath] = user.With(serversKey, s.AddMissing(user.Get(serversKey), writeEntry))
	for _, server := range s.Servers {
		if server.Enabled && server.Required {
			s.Notes = append(s.Notes, fmt.Sprintf("OpenCode has no required servers, so %s is optional", server.Name))
		}
	}
}

// stageAgent places the rules of a Markdown agent, without its prompt.
func stageAgent(s *config.Stager, f *config.File) {
	path := s.InWorkspace(f.Path)
	if rest, ok := project.Within(userDir(), f.Path); ok {
		path = filepath.Join(s.Home, ".config", "opencode", rest)
	} else if rest, ok := project.Within(machine.Home(hiddenDir), f.Path); ok {
		path = filepath.Join(s.Home, hiddenDir, rest)
	} else if f.Scope == config.User {
		failNamedByVariable(s, f)
	}
	s.Place(f, path, agentRules(f.Root).With("name", f.Root.Get("name")))
}

func failNamedByVariable(s *config.Stager, f *config.File) {
	s.Fail(f.Pos.Errorf("OpenCode cannot be driven with a file that a variable names").Hintf("unset OPENCODE_CONFIG and OPENCODE_CONFIG_DIR"))
}

// routable returns a file's servers with nothing but their switches, and the command or url to replace.
func routable(root *doc.Node) (table *doc.Node) {
	for _, m := range serverEntries(root) {
		entry := inCurrentForm(m.Value).Only("enabled", "timeout")
		switch kind, command := textOf(m.Value.Get("type")), m.Value.Get("command"); {
		case kind == remote:
			entry = entry.With("url", m.Value.Get("url"))
		case kind == local && command != nil && len(command.Items) > 0:
			entry = entry.With("command", command.Items[0])
		}
		table = table.With(m.Key, entry)
	}
	return table
}

// writeEntry is a config.EntryWriter. One timeout serves both the start and the calls.
func writeEntry(s *config.Stager, entry *doc.Node, server *config.Server, transport string, route *config.Route) *doc.Node {
	switch {
	case route == nil:
		return entry
	case s.Overridden(server, "call_timeout"):
		entry = entry.With("timeout", doc.Num(server.CallTimeout.Milliseconds()))
	case s.Overridden(server, "start_timeout"):
		entry = entry.With("timeout", doc.Num(server.StartTimeout.Milliseconds()))
	}
	if transport == config.Stdio {
		return entry.With("type", doc.Str(local)).With("command", doc.StrList(route.Argv))
	}
	return entry.With("type", doc.Str(remote)).With("url", doc.Str(route.URL)).With("oauth", doc.Boolean(false)).
		With("headers", new(doc.Node).With(route.Header, doc.Str(route.Value)))
}
