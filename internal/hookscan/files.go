package hookscan

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lazy"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
)

var (
	shellExtension = lazy.Regexp(`\.(?:sh|bash|zsh|fish|ps1|cmd|bat)$`)
	codeExtension  = lazy.Regexp(`\.(?:py|[cm]?[jt]s|[jt]sx|rb|pl|php|lua|go|rs|java|jar|kts|csx?|fsx|exs|clj|bb|dart|swift|R|jq|awk|rego|nu|tcl|groovy|wasm|exe)$`)
	shellShebang   = lazy.Regexp(`\A#!.*\b(?:ba|da|z|k)?sh\b`)
	// assignments matches a program that only gives strings their names.
	assignments = lazy.Regexp(`\A(?:\s*(?:(?:#|//).*|[\w$:. ]+= *(?:"[^"\n]*"|'[^'\n]*');?))*\s*\z`)
	// dataFile is prose, settings or a file such as .env, which a hook may source and people edit freely.
	dataFile = lazy.Regexp(`(?:^|/)\.(?:[^/.]*|env\.[^/]*)$|\.(?:mdx?|txt|log|jsonc?|ya?ml|toml|lock|env|key|pem)$`)
)

func isCode(name, content string) bool {
	return strings.HasPrefix(content, "#!") || shellExtension().MatchString(name) || codeExtension().MatchString(name)
}

// mayBeCode leaves out a file of one word, which may be a password that its digest would give away.
func mayBeCode(name, content string) bool {
	return !dataFile().MatchString(name) && len(strings.Fields(content)) > 1
}

func isShell(name, content string) bool {
	if strings.HasPrefix(content, "#!") {
		return shellShebang().MatchString(content)
	}
	return !codeExtension().MatchString(name)
}

// OnlyValues reports whether a file is neither code nor a host's list of hooks, or is a script that only sets variables.
func OnlyValues(name, content string) bool {
	if !isCode(name, content) {
		return !gjson.Valid(content) || !gjson.Get(content, "hooks").Exists() && !gjson.Get(content, "then").Exists()
	}
	if assignments().MatchString(content) {
		return true
	}
	file := parseShell(content)
	return file != nil && isShell(name, content) && !slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool {
		switch n := stmt.Cmd.(type) {
		case *syntax.DeclClause:
			return false
		case *syntax.CallExpr:
			return len(n.Args) > 0 && n.Args[0].Lit() != "set"
		}
		return true
	})
}

// read returns the text of a regular file of the project's own.
func (p *Project) read(name string) (content string, ok bool) {
	content = cached(&p.contents, name, func() string {
		full := filepath.Join(p.Root, filepath.FromSlash(name))
		if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() || project.Installed(name) {
			return ""
		}
		text, err := doc.ReadFile(full)
		if err != nil {
			return "#!" // a compiled program
		}
		return cmp.Or(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	})
	return content, content != ""
}

func cached[V any](cache *map[string]V, key string, compute func() V) V {
	value, ok := (*cache)[key]
	if !ok {
		if *cache == nil {
			*cache = map[string]V{}
		}
		value = compute()
		(*cache)[key] = value
	}
	return value
}

// named returns the project's files that have a last name.
func (p *Project) named(base string) []string {
	if p.byBase == nil {
		p.byBase = map[string][]string{}
		for _, name := range project.Files(p.Root) {
			p.byBase[path.Base(name)] = append(p.byBase[path.Base(name)], name)
		}
	}
	return p.byBase[base]
}

// knownPart drops the folder that a path gets as the hook runs, and makes a pattern of any other unknown.
func knownPart(word string) string {
	word = strings.TrimPrefix(word, "file://")
	if i := strings.LastIndex(word, unknown+"/"); i >= 0 {
		word = word[i+1:]
	}
	return strings.ReplaceAll(strings.TrimPrefix(word, unknown), unknown, "*")
}

// glob returns what a path or a pattern names, from each folder in which the hook may be.
func (s *scan) glob(pattern string) (names []string) {
	for _, dir := range s.dirs {
		full := path.Join(dir, pattern)
		names = append(names, cached(&s.matches, full, func() []string {
			matches, _ := fs.Glob(os.DirFS(s.Root), full) // a malformed pattern names nothing
			return matches
		})...)
	}
	return ordered.Distinct(names)
}

// filesCalled returns the files that a word may stand for. A path from an
// unknown folder may also be the end of one whose folder the text names elsewhere.
func (s *scan) filesCalled(word string) []string {
	known := knownPart(word)
	folder, base := path.Split(known)
	if base == "" || strings.Contains(folder, "*") || strings.Contains(base, "*") && strings.Trim(folder, "./") == "" {
		return nil
	}
	if names := s.glob(known); names != nil || known == word {
		return names
	}
	end := path.Clean("/" + known)
	return slices.DeleteFunc(slices.Clone(s.named(base)), func(name string) bool {
		folder, ends := strings.CutSuffix("/"+name, end)
		return !ends || folder != "" && !strings.Contains(s.text, path.Base(folder))
	})
}

// foldersAfter returns the project's folders that a word names, if it follows cd or the like.
func (s *scan) foldersAfter(before, word string) (folders []string) {
	if !folderFlag().MatchString(before) || len(s.dirs) >= mostValues {
		return nil
	}
	for _, name := range s.glob(knownPart(word)) {
		if info, err := os.Stat(filepath.Join(s.Root, name)); err == nil && info.IsDir() {
			folders = append(folders, name)
		}
	}
	return folders[:min(len(folders), mostValues-len(s.dirs))]
}

// enter adds folders in which the hook may be.
func (s *scan) enter(folders []string) { s.dirs = ordered.Distinct(s.dirs, folders) }

// enterFolderOf adds a file's folder and, for a link, its target's.
func (s *scan) enterFolderOf(file string) {
	dirs := []string{path.Dir(file)}
	if target, err := os.Readlink(filepath.Join(s.Root, file)); err == nil {
		dirs = append(dirs, path.Dir(path.Join(dirs[0], filepath.ToSlash(target))))
	}
	s.enter(dirs)
}
