package config

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
	// Narrows marks parts that only take tools away, so that a new one is harmless.
	Narrows bool
}

// An UnreadPart is one such file or part, as a project has it.
type UnreadPart struct {
	// Name is the file's path from the root and, for a part, "#" and its key.
	Name, Host, Digest string
	Pos                diag.Pos
	Narrows            bool
}

// UnreadIn returns those of the project at root, and the project's scripts that they
// name. It leaves out a file that git keeps out of the repository.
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
	return search.found
}

// Subfolders returns the folders below root in which a host has files, from root and with slashes.
func (fs Formats) Subfolders(root string) (folders []string) {
	marks := map[string]bool{}
	for _, f := range fs.inProjects() {
		for _, name := range append(f.projectFiles(), f.ProjectRules) {
			mark, _, _ := strings.Cut(name, "/")
			marks[mark] = mark != ""
		}
	}
	for _, name := range project.Files(root) {
		parts := strings.Split(name, "/")
		if i := slices.IndexFunc(parts, func(part string) bool { return marks[part] }); i > 0 {
			folders = append(folders, path.Join(parts[:i]...))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func filesMatching(root, glob string) (names []string) {
	dir := os.DirFS(root)
	matches, _ := fs.Glob(dir, glob) // a test reads each host's
	followed := map[string]bool{}
	for len(matches) > 0 {
		match := matches[0]
		matches = matches[1:]
		_ = fs.WalkDir(dir, match, func(name string, entry fs.DirEntry, err error) error { // a host cannot read such a folder either
			if err == nil && entry.IsDir() && project.Installed(name) {
				return fs.SkipDir
			}
			if target := linkedFolder(filepath.Join(root, name), entry); target != "" && !followed[target] {
				followed[target] = true
				matches = append(matches, name)
			}
			if name == match || !strings.HasPrefix(path.Base(name), ".") { // such as .DS_Store
				names = append(names, name)
			}
			return nil
		})
	}
	return names
}

// linkedFolder returns the folder to which an entry links, if it does.
func linkedFolder(full string, entry fs.DirEntry) string {
	if entry == nil || entry.Type() != fs.ModeSymlink {
		return ""
	}
	target, _ := filepath.EvalSymlinks(full) // a broken link gives nothing to stat
	if info, err := os.Stat(target); err != nil || !info.IsDir() {
		return ""
	}
	return target
}

type unreadSearch struct {
	root, host string
	found      []UnreadPart
	// byBase holds the project's files by their last names, once they are needed.
	byBase map[string][]string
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
	whole := UnreadPart{Name: name, Pos: f.Pos}
	switch path.Ext(name) {
	case ".md":
		if u.Keys == nil {
			return // it is prose
		}
		err = f.parseFrontMatter(u.Keys)
	case ".json", ".jsonc", ".toml":
		f.Language = languageOf(name, f.Content)
		err = f.parseContent()
	default:
		if u.Keys == nil {
			s.add(whole, f, f.Content)
		}
		return
	}
	switch {
	case err != nil && strings.Contains(f.Content, u.Holding): // the host may make more of it than we can
		s.add(whole, f, f.Content)
	case u.Keys == nil && f.Root != nil:
		s.add(whole, f, canonical(f.Root))
	}
	for _, key := range u.Keys {
		if n := f.Root.At(strings.Split(key, "/")...); n != nil && !isEmpty(n) && strings.Contains(canonical(n), u.Holding) {
			s.add(UnreadPart{Name: name + "#" + key, Pos: cmp.Or(n.Pos, f.Pos), Narrows: u.Narrows}, f, canonical(n))
		}
	}
}

// canonical returns a value as JSON, whatever its layout and the order of its keys.
func canonical(n *doc.Node) string { return canon.JSON(string(n.JSON()), canon.Ignore{}) }

func isEmpty(n *doc.Node) bool { return n.Text == "" && len(n.Items)+len(n.Members) == 0 }

func (s *unreadSearch) add(part UnreadPart, f *File, text string) {
	if slices.ContainsFunc(s.found, func(p UnreadPart) bool { return p.Name == part.Name }) || !isShared(s.root, f.Path) {
		return
	}
	part.Host, part.Digest, part.Pos = s.host, Digest(text), diag.Pos{File: part.Pos.File, Line: part.Pos.Line}
	s.found = append(s.found, part)
	s.addScripts(f, text)
}
