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
	"github.com/mcpbench/mcpbench/internal/hookscan"
	"github.com/mcpbench/mcpbench/internal/ordered"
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

// UnreadIn returns those of the project at root, and the project's scripts that they start. It leaves out a file
// that git keeps out of the repository, and returns apart the path of each file of values that git does not track yet.
func (fs Formats) UnreadIn(root string) (parts []UnreadPart, untracked []string) {
	search := &unreadSearch{root: root}
	search.scripts = hookscan.Project{Root: root, Counts: func(name string) bool { return search.admit(name, search.read(name)) }}
	for _, f := range fs {
		search.host = f.Name
		for _, u := range f.Unread {
			for _, name := range filesMatching(root, u.Glob) {
				search.addFile(name, u)
			}
		}
	}
	return search.found, search.untracked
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
	scripts    hookscan.Project
	found      []UnreadPart
	untracked  []string
}

// read returns nil for what is no regular file.
func (s *unreadSearch) read(name string) *File {
	full := filepath.Join(s.root, filepath.FromSlash(name))
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := doc.ReadFile(full)
	if err != nil { // it is no text
		data, _ := os.ReadFile(full) // what cannot be read counts as empty
		content = string(data)
	}
	return &File{Path: full, Pos: diag.Pos{File: project.Shown(full), Line: 1}, Content: strings.ReplaceAll(content, "\r\n", "\n")}
}

// admit reports whether a file may be pinned. It notes a person's own file of values, whose digest could give a password away.
func (s *unreadSearch) admit(name string, f *File) bool {
	if f == nil || !isSharedWithTarget(s.root, f.Path) {
		return false
	}
	if hookscan.OnlyValues(name, f.Content) && project.Untracked(f.Path) {
		s.untracked = append(s.untracked, f.Path)
		return false
	}
	return true
}

func (s *unreadSearch) addFile(name string, u Unread) {
	f := s.read(name)
	if f == nil {
		return
	}
	extension := path.Ext(name)
	isSettings := slices.Contains([]string{".json", ".jsonc", ".toml"}, extension)
	isHosts, _ := path.Match(u.Glob, name)
	if u.Keys == nil && extension == ".md" {
		return // it is prose
	}
	if u.Keys == nil && (!isSettings || !isHosts) {
		admitted := s.admit(name, f)
		if !admitted {
			return
		}
	}
	var err error
	switch {
	case extension == ".md":
		err = f.parseFrontMatter(u.Keys)
	case isSettings:
		f.Language = languageOf(name, f.Content)
		err = f.parseContent()
	default:
		if u.Keys == nil {
			s.addText(name, f)
		}
		return
	}
	switch {
	case err != nil && strings.Contains(f.Content, u.Holding): // the host may make more of it than we can
		s.addText(name, f)
	case u.Keys == nil && f.Root != nil:
		s.addValue(UnreadPart{Name: name, Pos: f.Pos}, f, f.Root)
	}
	for _, key := range u.Keys {
		if n := f.Root.At(strings.Split(key, "/")...); n != nil && !isEmpty(n) && strings.Contains(canonical(n), u.Holding) {
			s.addValue(UnreadPart{Name: name + "#" + key, Pos: cmp.Or(n.Pos, f.Pos), Narrows: u.Narrows}, f, n)
		}
	}
}

// canonical returns a value as JSON, whatever its layout and the order of its keys.
func canonical(n *doc.Node) string { return canon.JSON(string(n.JSON()), canon.Ignore{}) }

func isEmpty(n *doc.Node) bool { return n.Text == "" && len(n.Items)+len(n.Members) == 0 }

func (s *unreadSearch) addText(name string, f *File) {
	if isShared(s.root, f.Path) {
		s.add(UnreadPart{Name: name, Pos: f.Pos}, f.Content)
		s.addStarted(s.scripts.InText(name, f.Content))
	}
}

func (s *unreadSearch) addValue(part UnreadPart, f *File, n *doc.Node) {
	if isShared(s.root, f.Path) {
		name, key, _ := strings.Cut(part.Name, "#")
		s.add(part, canonical(n))
		s.addStarted(s.scripts.InSettings(name, path.Base(key), n))
	}
}

func (s *unreadSearch) addStarted(started []hookscan.Part) {
	for _, part := range ordered.Distinct(started) {
		f := s.read(part.File)
		if f == nil {
			continue
		}
		if part.Task == "" {
			s.add(UnreadPart{Name: part.File, Pos: f.Pos}, f.Content)
			continue
		}
		f.Language = languageOf(part.File, f.Content)
		_ = f.parseContent() // no task of a broken file runs
		if n := f.Root.At("scripts", part.Task); n != nil {
			s.add(UnreadPart{Name: part.File + "#scripts/" + part.Task, Pos: n.Pos}, canonical(n))
		}
	}
}

func (s *unreadSearch) add(part UnreadPart, text string) {
	if !slices.ContainsFunc(s.found, func(p UnreadPart) bool { return p.Name == part.Name }) {
		part.Host, part.Digest, part.Pos = s.host, Digest(text), diag.Pos{File: part.Pos.File, Line: part.Pos.Line}
		s.found = append(s.found, part)
	}
}
