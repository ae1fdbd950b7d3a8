package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// A file is a parsed configuration file. Its tree is shared, and never changed.
type file struct {
	path  string
	scope Scope
	parsed
}

type parsed struct {
	content string
	root    *doc.Node
	// lax is the first comment or trailing comma in a JSON file.
	lax diag.Pos
}

// trees keeps the last tree of each file, as a suite loads one configuration
// for each of its scenarios.
var trees sync.Map // treeKey to parsed

type treeKey struct {
	name    string
	private bool
}

// open reads one of a host's files. It returns nil if there is none, or if it
// is bad, which fails the load.
func (l *loader) open(path string, scope Scope, host string) *file {
	if path == "" {
		return nil
	}
	f, err := l.parse(path, scope)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || l.fail(err) {
		return nil
	}
	l.record(f, host)
	return f
}

func (l *loader) record(f *file, host string) {
	if !slices.ContainsFunc(l.Files, func(known File) bool { return known.Path == f.path }) {
		l.Files = append(l.Files, File{Path: f.path, Host: host, Scope: f.scope, shown: l.shown(f.path)})
	}
}

// shown returns a path as messages give it.
func (l *loader) shown(path string) string {
	if rel, err := filepath.Rel(l.cwd, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func (l *loader) parse(path string, scope Scope) (*file, error) {
	name := l.shown(path)
	content, err := doc.ReadFile(name)
	if err != nil {
		return nil, err
	}
	// The user's and the organisation's files are where secrets belong, so no message quotes them.
	key := treeKey{name, scope == User || scope == Organisation}
	if known, ok := trees.Load(key); ok && known.(parsed).content == content {
		return &file{path, scope, known.(parsed)}, nil
	}
	p := parsed{content: content}
	switch syntaxOf(path, content) {
	case ".json":
		p.root, p.lax, err = doc.ParseJSON(name, content)
	case ".toml":
		p.root, err = doc.ParseTOML(name, content)
	default:
		p.root, err = doc.ParseYAML(name, content)
	}
	if d := firstDiagnostic(err); d != nil && key.private {
		d.Source = ""
	}
	if err != nil {
		return nil, err
	}
	if key.private {
		p.lax.Source = ""
		dropSources(p.root)
	}
	trees.Store(key, p)
	return &file{path, scope, p}, nil
}

func dropSources(n *doc.Node) {
	n.Pos.Source = ""
	for _, item := range n.Items {
		dropSources(item)
	}
	for i := range n.Members {
		n.Members[i].Pos.Source = ""
		dropSources(n.Members[i].Value)
	}
}

// syntaxOf goes by the file's extension or, if that says nothing, by its content.
func syntaxOf(path, content string) string {
	switch ext := strings.ToLower(filepath.Ext(path)); ext {
	case ".json", ".toml", ".yaml", ".yml":
		return ext
	}
	switch start := strings.TrimSpace(content); {
	case strings.HasPrefix(start, "{") || strings.HasPrefix(start, "/"):
		return ".json"
	case strings.HasPrefix(start, "[") || strings.Contains(content, "\n[mcp_servers"):
		return ".toml"
	}
	return ".yaml"
}
