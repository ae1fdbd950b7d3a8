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
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/project"
)

// startsNext matches what stands before a program: the start of a command, an assignment, or an interpreter with its flags.
const startsNext = `(?:^|[;&|{=` + "`" + `]|\$\(|\b(?:exec|then|do|else|source|timeout \S+|` +
	`python[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|pwsh|java|lua|(?:uv|go|bun|deno) run)|(?:^|[\s"'/])(?:ba|z)?sh)` +
	`(?:[\s"',]+(?:--[\w-]+[\s=]+[^\s-]\S*|-[\w=-]+))*[\s"',\[]*$`

var (
	startsInScript = lazyRegexp(startsNext)
	// In settings, any value may be a command.
	startsInSettings = lazyRegexp(startsNext + `|(?:^|[:\[,])\s*"+$`)
	comment          = lazyRegexp(`(?m)(?:^|[ \t])(?:#|// ).*$`)
	folderInPath     = lazyRegexp(`\$\((?:dirname|git|pwd|cd|realpath)[^()]*(?:\([^()]*\)[^()]*)*\)|\$\{?\w+(?::?[-=]|\})?|%\w+%`)
	// pathWords finds a path as a word and, for one with spaces, as all that stands between quotes or after a variable.
	pathWords = []func() *regexp.Regexp{lazyRegexp(`[\pL\w./@+*-]*[\pL\w@+*-]`), lazyRegexp(`[\pL\w./@+-]+(?: [\pL\w./@+-]+)+`)}
	// notAScript is prose, settings or a file such as .env, which a hook may name and people edit freely.
	notAScript  = lazyRegexp(`(?:^|/)\.(?:[^/.]*|env\.[^/]*)$|\.(?:mdx?|txt|log|jsonc?|ya?ml|toml|lock|hook|env|key|pem)$`)
	shellScript = lazyRegexp(`\.(?:sh|bash|zsh|ps1|cmd|bat)$`)
	onlyValues  = lazyRegexp(`\A(?:\s*(?:#.*|(?:export +)?\w+=.*))*\s*\z`)
	packageTask = lazyRegexp(`\b(?:npm|pnpm|yarn|bun)\s+(?:(?:--prefix|--cwd|--dir|-C)\s+\S+\s+|-\S+\s+|run(?:-script)?\s+)*([\w:.-]+)`)
	jsonEscapes = strings.NewReplacer(`\"`, `"`, `\\`, "/", `\n`, ";", `\r`, " ", `\t`, " ", "\\\n", " ")
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// A mention is a word of a hook that may name a file.
type mention struct {
	word string
	// started says that it stands where a program does, and module that it follows Python's -m.
	started, module bool
}

// addScripts adds the project's scripts that a hook, or one of its scripts, may start.
func (s *unreadSearch) addScripts(f *File, text string) {
	starts := startsInSettings()
	if !notAScript().MatchString(filepath.Base(f.Path)) || strings.HasPrefix(text, "#!") {
		starts, text = startsInScript(), comment().ReplaceAllString(text, "")
	}
	dirs := []string{".", path.Dir(project.Relative(s.root, f.Path))}
	if target, err := os.Readlink(f.Path); err == nil {
		dirs = append(dirs, path.Dir(path.Join(dirs[1], filepath.ToSlash(target))))
	}
	mentions, tasks := s.mentionsIn(text, starts)
	for _, m := range ordered.Distinct(mentions) {
		for _, name := range s.filesCalled(m, dirs, text) {
			if s.isScript(name, m.started && !strings.Contains(m.word, "*")) {
				s.addFile(name, Unread{})
			}
		}
	}
	for _, task := range ordered.Distinct(tasks) {
		s.addPackageTask(task)
	}
}

// mentionsIn returns the words that may name a file, and the tasks of package.json that are started.
func (s *unreadSearch) mentionsIn(text string, starts *regexp.Regexp) (mentions []mention, tasks []string) {
	const longestLead = 120
	for line := range strings.Lines(folderInPath().ReplaceAllString(jsonEscapes.Replace(text), `"`)) {
		lead := func(at []int) string { return line[max(0, at[0]-longestLead):at[0]] }
		for _, words := range pathWords {
			for _, at := range words().FindAllStringIndex(line, -1) {
				word, module := line[at[0]:at[1]], strings.HasSuffix(lead(at), "-m ")
				if module || strings.Contains(word, "/") || s.named(word) != nil {
					mentions = append(mentions, mention{word, starts.MatchString(lead(at)), module})
				}
			}
		}
		for _, at := range packageTask().FindAllStringSubmatchIndex(line, -1) {
			if starts.MatchString(lead(at)) {
				tasks = append(tasks, line[at[2]:at[3]])
			}
		}
	}
	return mentions, tasks
}

func (s *unreadSearch) addPackageTask(task string) {
	f := &File{Path: filepath.Join(s.root, "package.json"), Language: languageOf("package.json", "")}
	f.Pos = diag.Pos{File: project.Shown(f.Path), Line: 1}
	f.Content, _ = doc.ReadFile(f.Path) // a project need not have one
	if f.parseContent() != nil {
		return
	}
	for _, name := range []string{"pre" + task, task, "post" + task} {
		if n := f.Root.At("scripts", name); n != nil {
			s.add(UnreadPart{Name: "package.json#scripts/" + name, Pos: n.Pos}, f, canonical(n))
		}
	}
}

// filesCalled returns the files that a mention may stand for: as a path or a pattern from one of
// some folders, or else as the end of a path whose folder the text names elsewhere.
func (s *unreadSearch) filesCalled(m mention, dirs []string, text string) (names []string) {
	word, isShell := m.word, shellScript().MatchString(m.word)
	if m.module && m.started {
		word = strings.ReplaceAll(word, ".", "/") + ".py"
	}
	folder, base := path.Split(word)
	isPattern := strings.Contains(word, "*")
	if isPattern && (strings.Contains(folder, "*") || strings.Trim(folder, "./") == "" || !isShell && base != "*") || !m.started && !strings.ContainsAny(word, "./") {
		return nil
	}
	for _, dir := range dirs {
		matches, _ := fs.Glob(os.DirFS(s.root), path.Join(dir, word)) // a word has no brackets
		names = append(names, matches...)
	}
	if names != nil || !strings.ContainsAny(word, "./") || !m.started && !isShell {
		return names
	}
	end := path.Clean("/" + word)
	return slices.DeleteFunc(slices.Clone(s.named(base)), func(name string) bool {
		folder, ends := strings.CutSuffix("/"+name, end)
		return !ends || folder != "" && !strings.Contains(text, path.Base(folder))
	})
}

// named returns the project's files that have a last name.
func (s *unreadSearch) named(base string) []string {
	if s.byBase == nil {
		s.byBase = map[string][]string{}
		for _, name := range project.Files(s.root) {
			s.byBase[path.Base(name)] = append(s.byBase[path.Base(name)], name)
		}
	}
	return s.byBase[base]
}

// isScript tells a script from data and, unless it is started, from the sources that a script
// works on, which have no end. One word is no script, and may be a password that its digest would give away.
func (s *unreadSearch) isScript(name string, started bool) bool {
	full := filepath.Join(s.root, filepath.FromSlash(name))
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() || project.Installed(name) {
		return false
	}
	content, err := doc.ReadFile(full)
	if err == nil && onlyValues().MatchString(content) && project.Untracked(full) {
		return false // it is a person's own, like .env
	}
	if strings.HasPrefix(content, "#!") || shellScript().MatchString(name) {
		return true
	}
	return started && !notAScript().MatchString(name) && (err != nil || path.Ext(name) != "" || len(strings.Fields(content)) > 1)
}
