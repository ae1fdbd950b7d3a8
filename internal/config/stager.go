package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Stager builds a Stage. The format's Stage takes from each of Files what the
// real host may see, reroutes its servers, and places the result.
type Stager struct {
	Stage
	// LaunchDir is the real folder that Dir stands for.
	LaunchDir string
	// Files are the host's own, but for the organisation's. NamedFile is the
	// path of the file that the user named, if any.
	Files     []*File
	NamedFile string
	Servers   []*Server
	// Trees holds what is to be written, by path: as TOML if the path says so, and otherwise as JSON.
	Trees map[string]*doc.Node

	config *Config
	route  Router
	// routes holds, for each server, that of the entry which should win.
	routes map[string]Route
	errs   []error
}

// Fail reports, unless err is nil, why the host cannot be driven.
func (s *Stager) Fail(err error) { s.errs = append(s.errs, err) }

// InWorkspace returns the place in the stage of one of the project's paths.
func (s *Stager) InWorkspace(path string) string {
	return filepath.Join(s.Mirror, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// Place puts at path the tree that was made of f. It fails if the path is taken.
func (s *Stager) Place(f *File, path string, tree *doc.Node) {
	if s.Trees[path] != nil {
		s.Fail(diag.Pos{File: f.Path}.Errorf("the host has no place for both this file and another %s", filepath.Base(path)))
	}
	s.Trees[path] = tree
}

// Overridden reports whether a scenario or mcpbench.yaml gave a server's setting,
// such as call_timeout, which the host's files then lack.
func (s *Stager) Overridden(server *Server, key string) bool {
	return slices.ContainsFunc(server.settings, func(v Value) bool { return v.Key == key && !s.inFiles(v.Pos) })
}

func (s *Stager) inFiles(pos diag.Pos) bool {
	return slices.ContainsFunc(s.Files, func(f *File) bool { return f.Pos.File == pos.File })
}

// An EntryWriter returns an entry with a server's overridden settings and,
// unless it is nil, the route.
type EntryWriter func(s *Stager, entry *doc.Node, server *Server, transport string, route *Route) *doc.Node

// unstagedKeys say how a server is reached, or hold its credentials. They are
// taken out whoever's file it is, as people copy entries from host to host.
var unstagedKeys = []string{
	"command", "args", "env", "env_vars", "cwd", "url", "headers", "headersHelper", "oauth", "auth", "scopes", "oauth_resource",
	"bearer_token", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper", "environment_id",
}

func withoutReach(entry *doc.Node) *doc.Node {
	for _, key := range unstagedKeys {
		entry = entry.With(key, nil)
	}
	return entry
}

// Reroute returns a table of servers in which every entry leads to a route.
// The host still chooses between the layers.
func (s *Stager) Reroute(table *doc.Node, write EntryWriter) *doc.Node {
	out := &doc.Node{Kind: doc.Object}
	for _, m := range cmp.Or(table, out).Members {
		server := s.config.Server(m.Key)
		if server == nil || !server.Enabled && !s.inFiles(server.off.Pos) {
			continue // the run itself leaves it out
		}
		entry := withoutReach(m.Value)
		target, transport := m.Value.Get("command"), Stdio
		if target == nil {
			target, transport = m.Value.Get("url"), HTTP
		}
		if target == nil || target.Text == "" {
			out = out.With(m.Key, write(s, entry, server, "", nil))
			continue
		}
		shadowed := server.shadowedAt(target.Pos)
		if shadowed == nil {
			transport = cmp.Or(server.Transport, transport)
		}
		out = out.With(m.Key, write(s, entry, server, transport, s.newRoute(server, transport, shadowed)))
	}
	return out
}

// shadowedAt returns an error if the command or URL at pos is not the one that
// the server got from the host's files.
func (s *Server) shadowedAt(pos diag.Pos) error {
	if s.inHostFile == nil {
		return nil
	}
	winner := cmp.Or(s.inHostFile.Command.Pos, s.inHostFile.URL.Pos)
	if winner.Line == 0 || winner.File == pos.File && winner.Line == pos.Line && winner.Column == pos.Column {
		return nil
	}
	return fmt.Errorf("the host chose the entry at %s, where mcpbench resolved the one at %s", pos, winner)
}

func (s *Stager) newRoute(server *Server, transport string, shadowed error) *Route {
	route, err := s.route(server, transport, shadowed)
	s.Fail(err)
	if shadowed == nil {
		s.routes[server.Name] = route
	}
	return &route
}

// AddMissing returns a table, which may be nil, with the enabled servers that
// have no route yet. It follows the last Reroute.
func (s *Stager) AddMissing(table *doc.Node, write EntryWriter) *doc.Node {
	table = cmp.Or(table, &doc.Node{Kind: doc.Object})
	for _, server := range s.Servers {
		if _, routed := s.routes[server.Name]; server.Enabled && !routed {
			entry := withoutReach(cmp.Or(table.Get(server.Name), &doc.Node{Kind: doc.Object})) // the user's rules for that name stay
			table = table.With(server.Name, write(s, entry, server, server.Transport, s.newRoute(server, server.Transport, nil)))
		}
	}
	return table
}

// RoutesOf returns the routes of the servers that pick chooses by how the host's files reach them.
func (s *Stager) RoutesOf(pick func(*Reach) bool) (routes []Route) {
	for _, server := range s.Servers {
		if route, ok := s.routes[server.Name]; ok && server.inHostFile != nil && pick(server.inHostFile) {
			routes = append(routes, route)
		}
	}
	return routes
}

// JSONServersKey holds the servers in the JSON that most agents read.
const JSONServersKey = "mcpServers"

// JSONEntry is the EntryWriter for that JSON.
func JSONEntry(s *Stager, entry *doc.Node, server *Server, transport string, route *Route) *doc.Node {
	if s.Overridden(server, "call_timeout") {
		const least = 1000 // milliseconds; a reader may ignore anything shorter
		entry = entry.With("timeout", doc.Num(max(server.CallTimeout.Milliseconds(), least)))
	}
	switch {
	case route == nil:
		return entry
	case transport == Stdio:
		return entry.With("type", doc.Str(Stdio)).With("command", doc.Str(route.Argv[0])).With("args", doc.StrList(route.Argv[1:]))
	case server.Enabled || entry.Has("type"): // one that lacks its type stays as broken as it was
		entry = entry.With("type", doc.Str(transport))
	}
	return entry.With("url", doc.Str(route.URL)).With("headers", new(doc.Node).With(route.Header, doc.Str(route.Value)))
}
