package config

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

var (
	variableInPath = lazyRegexp(`\$\{?\w+(?::?[-=]|\})?|%\w+%`)
	// pathWords finds a path as a word and, for one with spaces, as all that stands between quotes or after a variable.
	pathWords = []func() *regexp.Regexp{lazyRegexp(`[\pL\w./@+*-]*[\pL\w@+*-]`), lazyRegexp(`[\pL\w./@+-]+(?: [\pL\w./@+-]+)+`)}
	// notAScript is prose, settings or a file such as .env, which a hook may name and people edit freely.
	notAScript  = lazyRegexp(`(?:^|/)\.(?:[^/.]*|env\.[^/]*)$|\.(?:mdx?|txt|log|jsonc?|ya?ml|toml|lock|hook|env|key|pem)$`)
	shellScript = lazyRegexp(`\.(?:sh|bash|zsh|ps1|cmd|bat)$`)
	runsAScript = lazyRegexp(`\b(?:python[\d.]*|node|bun|deno|tsx|ruby|perl|php|pwsh|uv|go run|source)\b|(?:^|[\s"'/])(?:ba|z)?sh\b`)
	packageTask = lazyRegexp(`\b(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+)*(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)`)
	jsonEscapes = strings.NewReplacer(`\"`, `"`, `\\`, "/", `\n`, " ", `\r`, " ", `\t`, " ")
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// addScripts adds the project's scripts that a hook, or one of its scripts, may start.
func (s *unreadSearch) addScripts(f *File, text string) {
	inScript := !notAScript().MatchString(filepath.Base(f.Path)) || strings.HasPrefix(text, "#!")
	dirs := []string{".", path.Dir(project.Relative(s.root, f.Path))}
	if target, err := os.Readlink(f.Path); err == nil {
		dirs = append(dirs, path.Dir(path.Join(dirs[1], filepath.ToSlash(target))))
	}
	for line := range strings.Lines(text) {
		line = variableInPath().ReplaceAllString(jsonEscapes.Replace(line), `"`)
		started := !inScript || runsAScript().MatchString(line)
		for _, words := range pathWords {
			for _, word := range words().FindAllString(line, -1) {
				for _, name := range s.filesCalled(word, dirs, text, started) {
					if s.isScript(name, started && !strings.Contains(word, "*")) {
						s.addFile(name, Unread{})
					}
				}
			}
		}
		for _, task := range packageTask().FindAllStringSubmatch(line, -1) {
			s.addPackageTask(task[1])
		}
	}
}

func (s *unreadSearch) addPackageTask(task string) {
	f := &File{Path: filepath.Join(s.root, "package.json"), Language: languageOf("package.json", "")}
	f.Pos = diag.Pos{File: project.Shown(f.Path), Line: 1}
	f.Content, _ = doc.ReadFile(f.Path) // a project need not have one
	if f.parseContent() != nil {
		return
	}
	if n := f.Root.At("scripts", task); n != nil {
		s.add(UnreadPart{Name: "package.json#scripts/" + task, Pos: n.Pos}, f, canonical(n))
	}
}

// filesCalled returns the files that a word of a text may stand for: as a path or a pattern from one of
// some folders, as a Python module, or else as the end of a path whose folder the text names elsewhere.
func (s *unreadSearch) filesCalled(word string, dirs []string, text string, started bool) (names []string) {
	isPath := strings.ContainsAny(word, "./")
	if !isPath && !started || strings.HasPrefix(strings.TrimLeft(word, "./"), "*") {
		return nil
	}
	for _, dir := range dirs {
		for _, form := range []string{word, strings.ReplaceAll(word, ".", "/") + ".py"} {
			matches, _ := fs.Glob(os.DirFS(s.root), path.Join(dir, form)) // a word has no brackets
			names = append(names, matches...)
		}
	}
	if names != nil || !isPath {
		return names
	}
	if s.byBase == nil {
		s.byBase = map[string][]string{}
		for _, name := range project.Files(s.root) {
			s.byBase[path.Base(name)] = append(s.byBase[path.Base(name)], name)
		}
	}
	end := path.Clean("/" + word)
	return slices.DeleteFunc(slices.Clone(s.byBase[path.Base(word)]), func(name string) bool {
		folder, ends := strings.CutSuffix("/"+name, end)
		return !ends || folder != "" && !strings.Contains(text, path.Base(folder))
	})
}

// isScript tells a script from data and, unless something may start it, from the sources that a script
// works on, which have no end. One word is no script, and may be a password that its digest would give away.
func (s *unreadSearch) isScript(name string, started bool) bool {
	full := filepath.Join(s.root, filepath.FromSlash(name))
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() || project.Installed(name) {
		return false
	}
	content, err := doc.ReadFile(full)
	if strings.HasPrefix(content, "#!") || shellScript().MatchString(name) {
		return true
	}
	return started && !notAScript().MatchString(name) && (err != nil || path.Ext(name) != "" || len(strings.Fields(content)) > 1)
}
