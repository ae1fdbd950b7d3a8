package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Route is how a real host is told to reach a server: a program or a URL.
type Route struct {
	Argv []string
	URL  string
	// Header and its Value, if set, go with each request to the URL.
	Header, Value string
}

// A Router returns the route for one entry of a host's files. Unless shadowed
// is nil, the host should never take that route, and the error says why.
type Router func(s *Server, transport string, shadowed error) (Route, error)

// A Stage is a throwaway home and workspace for a real host. It holds the MCP
// settings and permission rules of the host's files, layer by layer, and no
// command, address, credential or hook of theirs.
type Stage struct {
	// Home is the host's HOME, and Dir where it is launched.
	Home, Dir string
	// Mirror is the folder that stands for the root of the project's file system.
	Mirror string
	// Args and Env are the settings that no file holds.
	Args, Env []string
	// Servers is the file that lists the servers, for a program that is not a known host.
	Servers string
	// Notes say which settings the host will not apply.
	Notes []string
}

// A stager builds a Stage.
type stager struct {
	*Config
	Stage
	route Router
	// own are the files of the host that are copied.
	own []*file
	// files holds what is to be written, by path.
	files map[string]*doc.Node
	// routes holds, for each server, that of the entry which should win.
	routes map[string]Route
	errs   []error
}

// Stage writes, under root, the files that a real host is started with: those
// of "claude" or "codex" or, for "", a list of the enabled servers.
func (c *Config) Stage(root, host string, route Router) (*Stage, error) {
	s := &stager{Config: c, route: route, files: map[string]*doc.Node{}, routes: map[string]Route{}}
	launch := cmp.Or(c.launchDir, c.Dir)
	s.Mirror = filepath.Join(root, "work")
	s.Home, s.Stage.Dir = filepath.Join(root, "home"), s.mirror(launch)
	for _, f := range c.Files {
		if f.Host == host && f.Scope != Organisation {
			parsed, err := (&loader{cwd: root}).parse(f.Path, f.Scope)
			if err != nil {
				return nil, err
			}
			s.own = append(s.own, parsed)
		}
	}
	for _, server := range c.Servers {
		if server.Enabled && server.Scope == Organisation && server.native != nil && host != "" {
			s.errs = append(s.errs, server.Pos.Errorf("the host would start %q from the organisation's file, past the tap", server.Name).
				Hintf("drive it on a machine without that file, or imitate it with --host"))
		}
	}
	switch host {
	case claude.host:
		s.stageClaude(launch)
	case codex.host:
		s.stageCodex(launch)
	default:
		s.Stage.Servers = filepath.Join(root, "mcp.json")
		s.files[s.Stage.Servers] = new(doc.Node).With("mcpServers", s.addMissing(nil, claudeEntry))
	}
	if c.hasOwnRules(host) {
		s.Notes = append(s.Notes, "only the host's own rules apply to a driven run, and not those written for mcpbench or another host")
	}
	for _, dir := range []string{s.Home, s.Stage.Dir, filepath.Join(s.mirror(gitRoot(launch)), ".git")} {
		s.errs = append(s.errs, os.MkdirAll(dir, 0o700))
	}
	for path, tree := range s.files {
		s.errs = append(s.errs, writeTree(path, tree))
	}
	return &s.Stage, errors.Join(s.errs...)
}

// hasOwnRules reports whether some rule comes from outside the host's files.
func (c *Config) hasOwnRules(host string) bool {
	layers := slices.Clone(c.layers)
	for _, e := range slices.Concat(c.profiles, c.agents) {
		layers = append(layers, e.V)
	}
	for _, layer := range layers {
		if len(layer.Patterns()) > 0 && (formatOf(host) == nil || !strings.HasPrefix(layer.Name, formatOf(host).title)) {
			return true
		}
	}
	return len(c.granted) > 0
}

// mirror returns the place of a project's path in the workspace.
func (s *stager) mirror(path string) string {
	return filepath.Join(s.Mirror, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// holds reports whether a position is in one of the files that are copied.
func (s *stager) holds(pos diag.Pos) bool {
	path, _ := filepath.Abs(pos.File) // without a working folder, nothing was loaded
	return pos.File != "" && slices.ContainsFunc(s.own, func(f *file) bool { return f.path == path })
}

// overrides reports whether a scenario or mcpbench.yaml gave a server's setting.
func (s *stager) overrides(server *Server, key string) bool {
	return slices.ContainsFunc(server.settings, func(v Value) bool { return v.Key == key && !s.holds(v.Pos) })
}

// An entryWriter puts a route, if there is one, and a server's overrides into an entry.
type entryWriter func(s *stager, entry *doc.Node, server *Server, transport string, route *Route) *doc.Node

// reachKeys say how a server is reached, or hold its credentials.
var reachKeys = []string{
	"command", "args", "env", "env_vars", "cwd", "url", "headers", "headersHelper", "oauth", "auth", "scopes", "oauth_resource",
	"bearer_token", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper", "environment_id",
}

// reroute returns a table of servers in which every entry leads to a route.
// The host still chooses between the layers.
func (s *stager) reroute(table *doc.Node, write entryWriter) *doc.Node {
	out := &doc.Node{Kind: doc.Object}
	for _, m := range cmp.Or(table, out).Members {
		server := s.Server(m.Key)
		if server == nil || !server.Enabled && !s.holds(server.off.Pos) {
			continue // the run itself leaves it out
		}
		entry := m.Value
		for _, key := range reachKeys {
			entry = entry.With(key, nil)
		}
		way, transport := m.Value.Get("command"), stdio
		if way == nil {
			way, transport = m.Value.Get("url"), streamable
		}
		if way == nil || way.Text == "" {
			out = out.With(m.Key, write(s, entry, server, "", nil))
			continue
		}
		var shadowed error
		if winner := server.nativeWay(); winner.Line == 0 || winner.Line == way.Pos.Line && winner.Column == way.Pos.Column && samePath(winner.File, way.Pos.File) {
			transport = cmp.Or(server.Transport, transport)
		} else {
			shadowed = fmt.Errorf("the host chose the entry at %s, where mcpbench resolved the one at %s", way.Pos, winner)
		}
		out = out.With(m.Key, write(s, entry, server, transport, s.routeTo(server, transport, shadowed)))
	}
	return out
}

// nativeWay returns where the host's files give the server's command or URL.
func (s *Server) nativeWay() diag.Pos {
	if s.native == nil {
		return diag.Pos{}
	}
	return cmp.Or(s.native.command.Pos, s.native.url.Pos)
}

func samePath(a, b string) bool {
	absA, _ := filepath.Abs(a)
	absB, _ := filepath.Abs(b)
	return absA == absB
}

func (s *stager) routeTo(server *Server, transport string, shadowed error) *Route {
	route, err := s.route(server, transport, shadowed)
	if s.errs = append(s.errs, err); shadowed == nil {
		s.routes[server.Name] = route
	}
	return &route
}

// addMissing adds to a table the enabled servers that the host's files lack.
func (s *stager) addMissing(table *doc.Node, write entryWriter) *doc.Node {
	table = cmp.Or(table, &doc.Node{Kind: doc.Object})
	for _, server := range s.Config.Servers {
		if _, routed := s.routes[server.Name]; server.Enabled && !routed {
			entry := &doc.Node{Kind: doc.Object}
			table = table.With(server.Name, write(s, entry, server, server.Transport, s.routeTo(server, server.Transport, nil)))
		}
	}
	return table
}

// place gives a file its path, unless another has it.
func (s *stager) place(f *file, path string, tree *doc.Node) {
	if s.files[path] != nil {
		s.errs = append(s.errs, diag.Pos{File: f.path}.Errorf("the host has no place for both this file and another %s", filepath.Base(path)))
	}
	s.files[path] = tree
}

// only returns a mapping with just those of its members that keep accepts.
func only(n *doc.Node, keep func(key string) bool) *doc.Node {
	out := n.With("", nil)
	out.Members = slices.DeleteFunc(out.Members, func(m doc.Member) bool { return !keep(m.Key) })
	return out
}

func among(keys ...string) func(string) bool {
	return func(key string) bool { return slices.Contains(keys, key) }
}

func stringList(texts []string) *doc.Node {
	list := &doc.Node{Kind: doc.List}
	for _, text := range texts {
		list.Items = append(list.Items, doc.Str(text))
	}
	return list
}

func scalar(kind doc.Kind, value any) *doc.Node {
	return &doc.Node{Kind: kind, Text: fmt.Sprint(value)}
}

func writeTree(path string, tree *doc.Node) error {
	content := tree.JSON()
	if filepath.Ext(path) == ".toml" {
		content = nil
		for _, m := range tree.Members {
			content = fmt.Appendf(content, "%s = %s\n", doc.Str(m.Key).JSON(), inlineTOML(m.Value))
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// inlineTOML writes a value on one line, where only tables differ from JSON.
func inlineTOML(n *doc.Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, inlineTOML(item))
	}
	for _, m := range n.Members {
		parts = append(parts, string(doc.Str(m.Key).JSON())+" = "+inlineTOML(m.Value))
	}
	switch n.Kind {
	case doc.List:
		return "[" + strings.Join(parts, ", ") + "]"
	case doc.Object:
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return string(n.JSON())
}
