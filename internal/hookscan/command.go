package hookscan

import (
	"path"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/lazy"
)

var (
	interpreter = lazy.Regexp(`^(?:\.|source|(?:ba|da|z|k)?sh|fish|pwsh|powershell|py|python[\d.]*|node|nodejs|bun|deno|tsx|ts-node|ruby|perl|php|lua|java)$`)
	// inlineCommand matches what a command line follows.
	inlineCommand = lazy.Regexp(`^(?:-[a-z]*c|(?i:-command|/c)|eval|trap|concurrently)$`)
	folderFlag    = lazy.Regexp(`^(?:cd|pushd|-C|-w|--(?:prefix|cwd|dir|directory|project|workspace))$`)
	// A tool's name is the value of these, and not the program.
	packageFlag = lazy.Regexp(`^(?:-p|--(?:with|from|group|only-group|extra|package|filter))$`)
)

// readers are the programs and subcommands that do not start the files they are given, or only as tests.
var readers = strings.Fields(`[ test --test --check echo printf write-host write-output test-path read cat head tail less grep egrep rg sed wc diff cmp sort tee
	ls stat file touch cp mv rm ln mkdir chmod basename dirname realpath readlink which type git sha256sum shasum md5sum
	build check lint fmt format typecheck vet py_compile compileall
	mypy pyright ruff flake8 pylint black isort bandit pytest unittest tsc vue-tsc eslint oxlint prettier biome jest vitest mocha playwright
	tsup tsdown esbuild webpack rollup vite swc babel shellcheck shfmt gofmt goimports golangci-lint rustfmt rubocop rspec phpstan phpunit`)

func programName(word string) string {
	name, _, _ := strings.Cut(strings.ToLower(path.Base(word)), "@")
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func isRunner(word string) bool {
	name := programName(word)
	return name != "." && (interpreter().MatchString(name) || packageManager().MatchString(name) || name == "uv" || name == "npx")
}

// command follows the words of one command, up to a shell script that takes the rest. It passes over a reader's.
func (s *scan) command(words []string) {
	if len(words) == 0 || slices.Contains(readers, strings.ToLower(words[0])) {
		return
	}
	words = words[:min(len(words), mostValues)]
	s.startTasks(words)
	s.startEntryPoints(words)
	before, runsNext, reading := "", true, false
	for i, word := range words {
		if flag, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(flag, "-") {
			before, word = flag, value
		}
		name := programName(word)
		folders := s.foldersAfter(before, word)
		switch {
		case reading:
			reading = !isRunner(word) // the reader's name was only a label
		case inlineCommand().MatchString(before) && strings.ContainsAny(word, " \n"):
			s.once(word, nil, func() { s.shell(word, words[i+1:]) })
		case folders != nil:
			s.enter(folders)
		default:
			taken := s.startScripts(word, before, runsNext && (i > 0 || strings.ContainsAny(word, "./")), words[i+1:])
			if taken {
				return
			}
			if name == "go" && slices.Contains(words[i:], "run") {
				s.startGoPackage(words[i+1:])
			}
			reading = slices.Contains(readers, name) && !packageFlag().MatchString(before)
		}
		runsNext = word != "" && interpreter().MatchString(name) || word == "exec" || runsNext && precedesScript(before, word)
		before = word
	}
}

// precedesScript tells the words that may stand between an interpreter and its script.
func precedesScript(before, word string) bool {
	return word == "run" || word != "--run" && strings.HasPrefix(word, "-") || slices.Contains([]string{"-r", "--require", "--import", "--loader", "-X", "-W"}, before)
}

// startScripts follows those that a word names, and reports whether a shell script has taken the arguments.
// With runs, the word stands where only a program can, so that it need not look like code.
func (s *scan) startScripts(word, before string, runs bool, args []string) (taken bool) {
	isModule := before == "-m" || before == "--module"
	if !runs && !isModule && (!strings.ContainsAny(word, "./") || strings.ContainsAny(strings.TrimPrefix(word, unknown), "*"+unknown)) {
		return false
	}
	spellings := []string{word}
	if module := strings.ReplaceAll(word, ".", "/"); isModule {
		spellings = []string{module + ".py", module + "/__main__.py", "src/" + module + ".py", "src/" + module + "/__main__.py"}
	} else if runs && path.Ext(word) == "" && strings.Trim(word, "./"+unknown) != "" {
		spellings = append(spellings, word+".js", word+".ts", word+"/index.js", word+"/__main__.py")
	}
	for _, spelling := range spellings {
		for _, name := range s.filesCalled(spelling) {
			content, ok := s.read(name)
			if ok && (isCode(name, content) || runs && mayBeCode(name, content)) {
				s.follow(name, content, args)
				taken = taken || isShell(name, content)
			}
		}
	}
	return taken
}

func (s *scan) startGoPackage(args []string) {
	i := slices.IndexFunc(args, func(word string) bool { return word == "." || strings.Contains(word, "/") })
	if i < 0 {
		return
	}
	for _, name := range s.glob(knownPart(args[i]) + "/*.go") {
		if content, ok := s.read(name); ok && !strings.HasSuffix(name, "_test.go") {
			s.follow(name, content, nil)
		}
	}
}

func (s *scan) follow(name, content string, args []string) {
	if s.counts(name) {
		s.once(name, args, func() {
			s.found = append(s.found, Part{File: name})
			s.script(name, content, args)
		})
	}
}
