package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/redact"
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
	if rel, ok := project.Within(l.cwd, path); ok {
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
	// Redaction cannot be trusted with a line whose syntax is broken.
	if d := firstDiagnostic(err); d != nil && d.Source != "" {
		d.Source, d.Message = "", fmt.Sprintf("%s (column %d)", d.Message, d.Column)
	}
	if err != nil {
		return nil, err
	}
	quotable := func(string) bool { return false }
	if !key.private {
		quotable = withoutSecrets(p.root)
	}
	p.lax.Source = ""
	dropSources(p.root, quotable)
	trees.Store(key, p)
	return &file{path, scope, p}, nil
}

// withoutSecrets tells the lines that hold none of a file's secrets. A line
// alone may not give one away, as when its flag stands on the line before.
func withoutSecrets(root *doc.Node) func(line string) bool {
	const mostSought, longestLine = 100, 400 // as this is asked for each value
	r, _ := redact.New(redact.Rules{}, nil)  // only a user's rule can be malformed
	secrets := r.Secrets(string(root.JSON()))
	return func(line string) bool {
		return len(secrets) <= mostSought && len(line) <= longestLine &&
			!slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(line, s) })
	}
}

func dropSources(n *doc.Node, quotable func(line string) bool) {
	if !quotable(n.Pos.Source) {
		n.Pos.Source = ""
	}
	for _, item := range n.Items {
		dropSources(item, quotable)
	}
	for i, m := range n.Members {
		if !quotable(m.Pos.Source) {
			n.Members[i].Pos.Source = ""
		}
		dropSources(m.Value, quotable)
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
