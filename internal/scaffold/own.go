package scaffold

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/project"
)

// Own reports whether a command, started in dir, runs code that is in the
// project at root. An installed package is not the project's, wherever it lies,
// and neither is a server that is only given the project's files as data.
func Own(root, dir string, argv []string) bool {
	root, _ = filepath.Abs(root) // without a working folder, no file is found
	dir, _ = filepath.Abs(dir)
	return launcher{root: resolved(root), dir: resolved(dir)}.runsOwn(argv)
}

// OwnServer is Own for a configured server. It starts nothing, and needs no trust.
func OwnServer(root string, s *config.Server) bool {
	unchecked := *s
	unchecked.Trusted = true
	launch, _ := unchecked.Launch() // a variable that is not set leaves the rest of the command to go by
	return s.Live() && launch.Image == "" && Own(root, launch.Dir, launch.Argv)
}

// A launcher follows a command through the programs that only start another.
type launcher struct {
	root, dir string
	// depth stops a package script that runs itself.
	depth int
}

const (
	installFolders = "node_modules .venv venv site-packages dist-packages vendor .tox .yarn .pixi .conda"
	// dirFlags change the folder, and valuedFlags take a value that is not the program.
	dirFlags    = "--directory --project --prefix --cwd --dir -C --chdir --manifest-path --app-dir"
	valuedFlags = "--with --with-editable --with-requirements --python --env-file --extra --group --package --index -p -r --require --import " +
		"--loader --conditions --config --tsconfig --import-map -W -X -tags -ldflags -mod --transport -t --port --host --name -n --filter -cp -classpath"
)

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func (l launcher) runsOwn(argv []string) bool {
	const deepest = 12
	l.depth++
	if len(argv) == 0 || l.depth > deepest {
		return false
	}
	name := strings.ToLower(filepath.Base(strings.ReplaceAll(argv[0], `\`, "/")))
	name = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd"), "0123456789.")
	args := argv[1:]
	switch {
	case strings.Contains(argv[0], "="):
		return l.runsOwn(args)
	case among("mcpbench dotenv op doppler direnv mise", name):
		return slices.Contains(args, "--") && l.runsOwn(args[slices.Index(args, "--")+1:])
	case among("sh bash zsh dash cmd pwsh powershell", name):
		if i := slices.IndexFunc(args, func(arg string) bool { return among("-c -lc -ec /c /C -Command", arg) }); i >= 0 {
			return l.lineRunsOwn(strings.Join(args[i+1:], " "))
		}
		return l.scriptIsOwn(args)
	case among("python pythonw py pypy", name):
		return l.pythonRunsOwn(args)
	case among("node tsx ts-node vite-node nodemon deno ruby php perl java fastmcp mcp", name):
		return l.scriptIsOwn(args)
	case among("npm pnpm yarn bun", name):
		return l.packageRunsOwn(args)
	case among("env exec cross-env uv uvx pipx poetry pdm pipenv hatch rye pixi conda bundle npx bunx pnpx", name):
		if i := slices.IndexFunc(args, func(arg string) bool { return arg == "--from" || arg == "--spec" }); i >= 0 && i+1 < len(args) {
			return l.holds(args[i+1])
		}
		inner, rest := l.operands(args)
		return len(rest) > 0 && (inner.runsOwn(rest) || among(".py .js .ts", filepath.Ext(rest[0])) && inner.holds(rest[0]))
	case among("uvicorn hypercorn gunicorn", name):
		inner, rest := l.operands(args)
		return len(rest) > 0 && inner.hasModule(rest[0])
	case name == "go":
		inner, rest := l.operands(args)
		return len(rest) > 0 && (inner.holds(rest[0]) || inner.inGoModule(rest[0]))
	case among("cargo dotnet mvn mvnw gradle gradlew swift mix", name):
		inner, rest := l.operands(args)
		return len(rest) > 0 && inner.holds(rest[0]) || slices.ContainsFunc(args, startsBuild) && inner.holds(".")
	}
	return strings.ContainsAny(argv[0], `/\`) && l.holds(argv[0]) || argv[0] == "." && l.holds("package.json") || l.declares(filepath.Base(argv[0]))
}

func startsBuild(arg string) bool { return among("run bootRun spring-boot:run exec:java", arg) }

// operands returns the words from the first that is neither a flag nor a verb
// such as run, and the launcher in the folder that the flags name.
func (l launcher) operands(args []string) (launcher, []string) {
	for ; len(args) > 0; args = args[1:] {
		flag, value, joined := strings.Cut(args[0], "=")
		if !strings.HasPrefix(flag, "-") && !among("run run-script exec x dlx tool watch", flag) {
			break
		}
		if !joined && len(args) > 1 && (among(dirFlags, flag) || among(valuedFlags, flag)) {
			value, args = args[1], args[1:]
		}
		if among(dirFlags, flag) {
			l.dir = l.path(value)
		}
	}
	return l, args
}

func (l launcher) scriptIsOwn(args []string) bool {
	inner, rest := l.operands(args)
	if len(rest) == 0 {
		return false
	}
	file, _, _ := strings.Cut(rest[0], ".py:") // as in server.py:app
	// What a build makes may not be there yet.
	built := among(".js .mjs .cjs .jar", filepath.Ext(file)) && !strings.Contains(file, ":") && inner.inside(file)
	return built || inner.holds(file) || inner.holds(file+".py") || inner.holds(file+".js")
}

func (l launcher) pythonRunsOwn(args []string) bool {
	_, rest := l.operands(args)
	if i := len(args) - len(rest) - 1; i >= 0 && args[i] == "-m" && len(rest) > 0 {
		return l.hasModule(rest[0]) || l.runsOwn(rest)
	}
	return l.scriptIsOwn(args)
}

func (l launcher) hasModule(name string) bool {
	name, _, _ = strings.Cut(name, ":")
	name = strings.ReplaceAll(name, ".", "/")
	return slices.ContainsFunc([]string{name, "src/" + name}, func(path string) bool {
		return l.holds(path+".py") || l.holds(path+"/__main__.py") || l.holds(path+"/__init__.py")
	})
}

func (l launcher) inGoModule(pkg string) bool {
	text, _ := doc.ReadFile(filepath.Join(l.root, "go.mod")) // a project without one has no Go package
	words := strings.Fields(text)
	i := slices.Index(words, "module")
	return i >= 0 && i+1 < len(words) && !strings.Contains(pkg, "@") && strings.HasPrefix(pkg+"/", words[i+1]+"/")
}

func (l launcher) packageRunsOwn(args []string) bool {
	inner, rest := l.operands(args)
	if len(rest) == 0 {
		return false
	}
	if script := inner.manifest("package.json").Get("scripts").Get(rest[0]); script != nil {
		return inner.lineRunsOwn(script.Text)
	}
	return rest[0] == "start" && inner.holds("server.js") || inner.scriptIsOwn(rest) || inner.runsOwn(rest)
}

// lineRunsOwn goes by the last command of a shell line, as the others only prepare for it.
func (l launcher) lineRunsOwn(line string) bool {
	var last []string
	for command := range strings.SplitSeq(strings.NewReplacer("&&", ";", `"`, "", "'", "").Replace(line), ";") {
		switch words := strings.Fields(command); {
		case len(words) == 2 && words[0] == "cd":
			l.dir = l.path(words[1])
		case len(words) > 0:
			last = words
		}
	}
	return l.runsOwn(last)
}

// declares reports whether the project's own package installs a program of that name.
func (l launcher) declares(name string) bool {
	python, js := l.manifest("pyproject.toml"), l.manifest("package.json")
	return python.Get("project").Get("scripts").Has(name) || python.Get("tool").Get("poetry").Get("scripts").Has(name) ||
		js.Get("bin").Has(name) || js.Has("bin") && cmp.Or(js.Get("name"), &doc.Node{}).Text == name
}

// manifest returns the nearest such file of the project, or nil if there is none that can be read.
func (l launcher) manifest(name string) (n *doc.Node) {
	for _, folder := range slices.Backward(project.Folders(l.root, l.dir)) {
		path := filepath.Join(folder, name)
		text, err := doc.ReadFile(path)
		if err != nil || !l.holds(path) {
			continue
		}
		if filepath.Ext(name) == ".toml" {
			n, _ = doc.ParseTOML(path, text)
		} else {
			n, _, _ = doc.ParseJSON(path, text)
		}
		return n
	}
	return nil
}

func (l launcher) path(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(l.dir, name)
	}
	return resolved(name)
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path) // what is not there has no other name
	return cmp.Or(target, path)
}

// holds reports whether a file or folder exists, and is the project's own.
func (l launcher) holds(name string) bool { return exists(l.path(name)) && l.inside(name) }

func (l launcher) inside(name string) bool {
	path := l.path(name)
	if _, ok := project.Within(l.root, path); !ok {
		return false
	}
	return !slices.ContainsFunc(project.Folders(l.root, path)[1:], func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, "pyvenv.cfg"))
		return err == nil || among(installFolders, filepath.Base(folder))
	})
}
