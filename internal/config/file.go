package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
	"github.com/mcpbench/mcpbench/internal/wrapper"
)

// A File is a parsed configuration file.
type File struct {
	// Path is absolute, and Pos names the file as messages do.
	Path string
	Pos  diag.Pos
	// Host is the host whose format it has; for our own it is "mcpbench".
	Host  string
	Scope Scope

	Language Language
	Content  string
	// Root is shared between loads, and must not be changed.
	Root *doc.Node
	// NonStrict is the first comment or trailing comma in a JSON file.
	NonStrict diag.Pos
	// wrapped holds the entries whose wrappers Content and Root are without.
	wrapped []*wrapper.Entry
}

// A Language is what a file is written in.
type Language int

// The languages.
const (
	YAML Language = iota
	JSON
	TOML
)

// Is reports whether the file's path ends in name, which is written with slashes.
func (f *File) Is(name string) bool { return strings.HasSuffix(filepath.ToSlash(f.Path), "/"+name) }

// open reads a file of the named host. It returns nil if there is none, or if
// it is bad, which fails the load.
func (l *loader) open(path string, scope Scope, host string) *File {
	if path == "" || l.opts.ProjectOnly && !l.isCommitted(path, scope) {
		return nil
	}
	f, err := l.parse(path, scope)
	switch {
	case err == nil:
		l.record(f, host)
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
		l.fail(err)
	}
	return f
}

func (l *loader) isCommitted(path string, scope Scope) bool {
	return scope == Project && isShared(l.Dir, path)
}

// isShared reports whether everyone who has the project at root has the file.
func isShared(root, path string) bool {
	_, inside := project.Within(root, path)
	return inside && !isPersonal(path) && !isIgnored(root, path)
}

// isSharedWithTarget also leaves out a link to a file that is not shared.
func isSharedWithTarget(root, path string) bool {
	return isShared(root, path) && (isShared(project.Target(root), project.Target(path)) || project.Committed(path))
}

// ignoreCache spares a suite from asking git for each of its scenarios.
var ignoreCache sync.Map // path to bool

// isIgnored is project.Private.
func isIgnored(root, path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	ignored, known := ignoreCache.Load(path)
	if !known {
		ignored = project.Private(root, path)
		ignoreCache.Store(path, ignored)
	}
	return ignored.(bool)
}

// isPersonal reports whether a file is one that each user keeps out of the repository.
func isPersonal(path string) bool {
	return strings.HasSuffix(path, ".local.json") && !project.Tracked(path)
}

func (l *loader) record(f *File, host string) {
	f.Host = host
	if !slices.ContainsFunc(l.Files, func(known *File) bool { return known.Path == f.Path }) {
		l.Files = append(l.Files, f)
	}
}

// shown returns a path as messages give it.
func (l *loader) shown(path string) string {
	if rel, ok := project.Within(l.cwd, path); ok {
		return rel
	}
	return path
}

// inProject reports whether a position is in a file that is meant to be committed.
func (c *Config) inProject(pos diag.Pos) bool {
	return slices.ContainsFunc(c.Files, func(f *File) bool {
		return f.Scope == Project && f.Pos.File == pos.File && !isPersonal(f.Path)
	})
}

// parseCache keeps the last tree of each file, as a suite loads one
// configuration for each of its scenarios.
var parseCache sync.Map // parseKey to parsed

type parsed struct {
	File
	written string
}

type parseKey struct {
	name   string
	shared bool
}

func (l *loader) parse(path string, scope Scope) (*File, error) {
	name := l.shown(path)
	content, err := doc.ReadFile(name)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, Pos: diag.Pos{File: name}, Scope: scope, Language: languageOf(path, content), Content: content}
	key := parseKey{name, scope.Shared()}
	if entry, ok := parseCache.Load(key); ok && entry.(parsed).written == content {
		cached := entry.(parsed)
		f.Content, f.Root, f.NonStrict, f.wrapped = cached.Content, cached.Root, cached.NonStrict, cached.wrapped
		return f, nil
	}
	if err := f.parseContent(); err != nil {
		return nil, err
	}
	f.seeThroughWrappers()
	parseCache.Store(key, parsed{*f, content})
	return f, nil
}

func (f *File) parseContent() (err error) {
	switch f.Language {
	case JSON:
		f.Root, f.NonStrict, err = doc.ParseJSON(f.Pos.File, f.Content)
	case TOML:
		f.Root, err = doc.ParseTOML(f.Pos.File, f.Content)
	case YAML:
		f.Root, err = doc.ParseYAML(f.Pos.File, f.Content)
	}
	if err != nil {
		return doc.Unquoted(err)
	}
	// The user's and the organisation's files are where secrets belong, so no message quotes them.
	quotable := func(string) bool { return false }
	if !f.Scope.Shared() {
		quotable = withoutSecrets(f)
	}
	f.NonStrict.Source = ""
	dropSources(f.Root, quotable)
	HideModelKey(f.Root)
	return nil
}

// languageOf goes by the file's extension or, if that says nothing, by its content.
func languageOf(path, content string) Language {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json", ".jsonc":
		return JSON
	case ".toml":
		return TOML
	case ".yaml", ".yml":
		return YAML
	}
	switch start := strings.TrimSpace(content); {
	case strings.HasPrefix(start, "{") || strings.HasPrefix(start, "/"):
		return JSON
	case strings.HasPrefix(start, "[") || strings.Contains(content, "\n["): // a table's header
		return TOML
	}
	return YAML
}
