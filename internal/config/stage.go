package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/project"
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
	// ServersFile lists the servers, for a program that is not a known host.
	ServersFile string
	// Notes say which settings the host will not apply.
	Notes []string
}

// Stage writes, under root, the files that the named host is started with or,
// for any other program, one list of the enabled servers.
func (c *Config) Stage(root, host string, route Router) (*Stage, error) {
	s := &Stager{
		Stage:     Stage{Home: filepath.Join(root, "home"), Mirror: filepath.Join(root, "work")},
		LaunchDir: c.LaunchDir(), NamedFile: c.namedFile, Servers: c.Servers, Trees: map[string]*doc.Node{},
		config: c, route: route, routes: map[string]Route{},
	}
	s.Dir = s.InWorkspace(s.LaunchDir)
	format := c.formats.named(host)
	if format != nil && format.Stage != nil {
		s.stageHost(format)
	} else {
		s.ServersFile = filepath.Join(root, "mcp.json")
		s.Trees[s.ServersFile] = new(doc.Node).With(JSONServersKey, s.AddMissing(nil, JSONEntry))
	}
	if c.hasRulesBeside(format) {
		s.Notes = append(s.Notes, "only the host's own rules apply to a driven run, and not those written for mcpbench or another host")
	}
	for _, dir := range []string{s.Home, s.Dir, filepath.Join(s.InWorkspace(project.GitRoot(s.LaunchDir)), ".git")} {
		s.Fail(os.MkdirAll(dir, 0o700))
	}
	for path, tree := range s.Trees {
		s.Fail(writeTree(path, tree))
	}
	return &s.Stage, errors.Join(s.errs...)
}

func (s *Stager) stageHost(format *Format) {
	for _, f := range s.config.Files {
		if f.Host == format.Name && f.Scope != Organisation {
			s.Files = append(s.Files, f)
		}
	}
	for _, server := range s.Servers {
		if server.Enabled && server.Scope == Organisation && server.inHostFile != nil {
			s.Fail(server.Pos.Errorf("the host would start %q from the organisation's file, past the tap", server.Name).
				Hintf("drive it on a machine without that file, or imitate it with --host"))
		}
	}
	s.failIfRefused()
	format.Stage(s)
}

// hasRulesBeside reports whether some rule comes from outside the files of a
// format, which may be nil.
func (c *Config) hasRulesBeside(format *Format) bool {
	layers := slices.Clone(c.layers)
	for _, e := range slices.Concat(c.profiles, c.agents) {
		layers = append(layers, e.V)
	}
	return len(c.granted) > 0 || slices.ContainsFunc(layers, func(layer policy.Layer) bool {
		return len(layer.Patterns()) > 0 && (format == nil || !strings.HasPrefix(layer.Name, format.Title))
	})
}

func writeTree(path string, tree *doc.Node) error {
	content := tree.JSON()
	switch filepath.Ext(path) {
	case ".toml":
		content = []byte(tree.TOML())
	case ".md":
		content = slices.Concat([]byte("---\n"), content, []byte("\n---\n"))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
