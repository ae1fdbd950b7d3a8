package hookscan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/lazy"
)

const packageFile = "package.json"

var (
	packageManager = lazy.Regexp(`^(?:npm|pnpm|yarn|bun|nr|turbo|lerna|npm-run-all|run-[sp]|--run)$`)
	pythonManager  = lazy.Regexp(`(?:^|/)(?:uv|poetry|pdm|hatch)(?:\.exe)?$`)
	// anyPackage matches the words with which a package manager runs a task in packages that it chooses itself.
	anyPackage = lazy.Regexp(`^(?:(?:--filter|--workspace)(?:=.*)?|-F|-r|-w|-ws|--recursive|--workspaces|workspaces?|turbo|lerna)$`)
)

// startTasks follows each task that a command gives to a package manager.
func (s *scan) startTasks(words []string) {
	from := slices.IndexFunc(words, func(word string) bool { return packageManager().MatchString(programName(word)) })
	if from < 0 {
		return
	}
	var tasks []string
	before := ""
	for _, word := range words[from+1:] {
		if word == "--" {
			break
		}
		if flag, value, ok := strings.Cut(word, "="); ok {
			before, word = flag, value
		}
		folders := s.foldersAfter(before, word)
		switch {
		case folders != nil:
			s.enter(folders)
		case word == "run", strings.HasPrefix(word, "-"):
		case word == "t":
			tasks = append(tasks, "test")
		case word == "ci" || word == "i" || word == "install":
			tasks = append(tasks, word, "install", "prepare")
		default:
			tasks = append(tasks, word)
		}
		before = word
	}
	if tasks == nil && words[from] == "yarn" {
		tasks = []string{"install", "prepare"}
	}
	files := s.glob(packageFile)
	if slices.ContainsFunc(words, anyPackage().MatchString) {
		files = s.named(packageFile)
	}
	for _, task := range tasks {
		s.startTask(task, files)
	}
}

// startTask follows a task, and those that run before and after it, in each of the files that has it.
func (s *scan) startTask(task string, files []string) {
	for _, file := range files {
		content, _ := s.read(file)
		gjson.Get(content, "scripts").ForEach(func(name, line gjson.Result) bool {
			runs := func(prefix string) bool {
				matches, _ := path.Match(prefix+task, name.Str) // as npm-run-all takes lint:*
				return matches
			}
			if slices.ContainsFunc([]string{"", "pre", "post"}, runs) && s.counts(file) {
				s.once(file+"#"+name.Str, nil, func() {
					s.found = append(s.found, Part{file, name.Str})
					s.enterFolderOf(file)
					s.shell(line.Str, nil)
				})
			}
			return true
		})
	}
}

// startEntryPoints follows the module behind a command of the project's own Python package.
func (s *scan) startEntryPoints(words []string) {
	run := slices.Index(words, "run")
	if run < 0 || !slices.ContainsFunc(words[:run], pythonManager().MatchString) {
		return
	}
	for _, file := range s.glob("pyproject.toml") {
		content, _ := s.read(file)
		root, _ := doc.ParseTOML(file, content) // a broken file has no commands
		for _, word := range words[run+1:] {
			if entry := cmp.Or(root.At("project", "scripts", word), root.At("tool", "poetry", "scripts", word)); entry != nil {
				module, _, _ := strings.Cut(entry.Text, ":")
				s.enterFolderOf(file)
				s.startScripts(module, "-m", true, nil)
				s.startScripts(module+".__init__", "-m", true, nil)
			}
		}
	}
}
