package config

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// An Unread names those of a project's files, or parts of them, with which a host can
// add a server or approve a call, and which its imitation does not apply.
type Unread struct {
	// Glob is written with slashes, from the project's root. A folder stands for all the files below it.
	Glob string
	// Keys, if set, are the parts that count, with a slash between the keys of a path.
	// In Markdown they are those of the front matter.
	Keys []string
	// Holding, if set, is text without which such a part has nothing to do with MCP.
	Holding string
}

// An UnreadPart is one such file or part, as a project has it.
type UnreadPart struct {
	// Name is the file's path from the root and, for a part, "#" and its key.
	Name, Host, Digest string
	Pos                diag.Pos
}

// UnreadIn returns those of the project at root, and the project's scripts that they
// name, sorted by name. It leaves out a file that git keeps out of the repository.
func (fs Formats) UnreadIn(root string) []UnreadPart {
	search := unreadSearch{root: root}
	for _, f := range fs {
		search.host = f.Name
		for _, u := range f.Unread {
			for _, name := range filesMatching(root, u.Glob) {
				search.addFile(name, u)
			}
		}
	}
	slices.SortFunc(search.found, func(a, b UnreadPart) int { return strings.Compare(a.Name, b.Name) })
	return search.found
}

func filesMatching(root, glob string) (names []string) {
	dir := os.DirFS(root)
	matches, _ := fs.Glob(dir, glob) // a test reads each host's
	for _, match := range matches {
		_ = fs.WalkDir(dir, match, func(name string, entry fs.DirEntry, err error) error { // a host cannot read such a folder either
			if err == nil && (entry.Name() == "node_modules" || entry.Name() == "__pycache__") {
				return fs.SkipDir
			}
			names = append(names, name)
			return nil
		})
	}
	return names
}

type unreadSearch struct {
	root, host string
	found      []UnreadPart
}

func (s *unreadSearch) addFile(name string, u Unread) {
	full := filepath.Join(s.root, filepath.FromSlash(name))
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() {
		return
	}
	content, err := doc.ReadFile(full)
	if err != nil { // it is no text
		data, _ := os.ReadFile(full) // what cannot be read counts as empty
		content = string(data)
	}
	f := &File{Path: full, Pos: diag.Pos{File: project.Shown(full), Line: 1}, Content: strings.ReplaceAll(content, "\r\n", "\n")}
	if u.Keys == nil {
		s.add(name, f, f.Pos, f.Content)
		return
	}
	switch path.Ext(name) {
	case ".md":
		err = f.parseFrontMatter(u.Keys)
	case ".json", ".jsonc", ".toml":
		f.Language = languageOf(name, f.Content)
		err = f.parseContent()
	default:
		return
	}
	if err != nil && strings.Contains(f.Content, u.Holding) { // the host may make more of it than we can
		s.add(name, f, f.Pos, f.Content)
	}
	for _, key := range u.Keys {
		if n := f.Root.At(strings.Split(key, "/")...); n != nil && !isEmpty(n) && strings.Contains(string(n.JSON()), u.Holding) {
			s.add(name+"#"+key, f, cmp.Or(n.Pos, f.Pos), canon.JSON(string(n.JSON()), canon.Ignore{}))
		}
	}
}

func isEmpty(n *doc.Node) bool { return n.Text == "" && len(n.Items)+len(n.Members) == 0 }

var (
	variableInPath = regexp.MustCompile(`\$\{?\w+\}?|%\w+%`)
	scriptPath     = regexp.MustCompile(`[\w./@+-]+\.(?:sh|bash|zsh|ps1|cmd|bat|py|rb|pl|[cm]?[jt]s)\b`)
)

func (s *unreadSearch) add(name string, f *File, pos diag.Pos, text string) {
	known := slices.ContainsFunc(s.found, func(p UnreadPart) bool { return p.Name == name })
	if known || (isPersonal(f.Path) || project.Ignored(s.root, f.Path)) && !project.Tracked(f.Path) {
		return
	}
	pos.Source, pos.Column = "", 0
	s.found = append(s.found, UnreadPart{Name: name, Host: s.host, Digest: shortDigest(text), Pos: pos})
	if scriptPath.MatchString(path.Base(name)) {
		return // what a script goes on to load has no end
	}
	for _, script := range scriptPath.FindAllString(variableInPath.ReplaceAllString(text, " "), -1) {
		for _, from := range []string{".", path.Dir(project.Relative(s.root, f.Path))} {
			if script := path.Join(from, script); fs.ValidPath(script) {
				s.addFile(script, Unread{})
			}
		}
	}
}
