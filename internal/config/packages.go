package config

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A runner is a command that fetches a package and runs it.
type runner struct {
	// commands are the words that start it.
	commands []string
	// from are the flags whose value is the package. Of the other flags, valued
	// take a value or, if there are none, all do but the switches.
	from, valued, switches string
	// exact matches a package with one version, and example shows one.
	exact, example string
}

const containerSwitches = "-i -t -d -q -P -it -ti -itd --rm --init --interactive --tty --detach --quiet --privileged --read-only " +
	"--publish-all --no-healthcheck --oom-kill-disable --sig-proxy --replace"

var runners = []runner{
	{
		commands: []string{"npx", "bunx", "pnpx", "bun x", "npm exec", "npm x", "pnpm dlx", "yarn dlx"},
		from:     "-p --package", valued: "--registry --cache --prefix --userconfig --loglevel --node-options -c --call -w --workspace",
		exact: `.@(npm:.+@)?[v=]?\d+\.\d+\.\d+([-+][\w.+-]+)?$|#[0-9a-f]{7,}$|#v?\d+\.\d+\.\d+$|\.tgz$`, example: "NAME@1.2.3",
	},
	{
		commands: []string{"uvx", "uv tool run", "pipx run"},
		from:     "--from --spec",
		valued: "-p -w -i -f -c --python --with --with-editable --with-requirements --index --index-url --default-index --extra-index-url " +
			"--find-links --constraints --directory --project --env-file --cache-dir --prerelease --pip-args --refresh-package --exclude-newer",
		exact: `(===?|@) ?v?\d+(\.\d+)*[a-z0-9.+!-]*$|@[0-9a-f]{7,}(#.*)?$|\.(whl|tar\.gz)$`, example: "NAME==1.2.3",
	},
	{commands: []string{"go run"}, valued: "-C -tags -ldflags -mod", exact: `^[^@]*$|@(v\d+\.\d+\.\d+\S*|[0-9a-f]{7,})$`, example: "NAME@v1.2.3"},
	{commands: []string{"docker run", "podman run", "docker container run", "podman container run"}, switches: containerSwitches, exact: exactImage, example: "NAME:1.2.3"},
}

// exactImage matches a digest, or a tag with a digit in it: latest, main and stable all move.
const exactImage = `@sha256:|:[^/:]*\d[^/:]*$`

var exactPatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	all := map[string]*regexp.Regexp{}
	for _, r := range runners {
		all[r.exact] = regexp.MustCompile(r.exact)
	}
	return all
})

// fetched returns the package or the image that a server runs, and its runner, or nil.
func (r *Reach) fetched() (Text, *runner) {
	if r.Image.Set() {
		return r.Image, &runners[len(runners)-1]
	}
	args, by := r.runnerArgs()
	if by == nil {
		return Text{}, nil
	}
	return by.target(args), by
}

// runnerArgs returns what a server's runner is given, and that runner, or nil.
func (r *Reach) runnerArgs() ([]Text, *runner) {
	// A runner may stand behind cmd /c, env, sh -c or a recorder.
	var argv []Text
	for i, arg := range append([]Text{r.Command}, r.Args...) {
		parts := []string{arg.V}
		if i > 1 && slices.Contains([]string{"-c", "-lc", "/c", "-Command"}, r.Args[i-2].V) {
			parts = strings.Fields(arg.V)
		}
		for _, part := range parts {
			argv = append(argv, Text{V: part, Pos: arg.Pos})
		}
	}
	for i, word := range argv {
		rest := programName(word.V) + " " + strings.Join(texts(argv[i+1:]), " ")
		for j := range runners {
			for _, command := range runners[j].commands {
				if strings.HasPrefix(rest, command+" ") {
					return argv[i+1+min(strings.Count(command, " "), len(argv)-i-1):], &runners[j]
				}
			}
		}
	}
	return nil, nil
}

func programName(command string) string {
	name := path.Base(strings.ReplaceAll(command, `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// target finds the package among a runner's arguments.
func (r *runner) target(args []Text) Text {
	among := func(flags, flag string) bool { return slices.Contains(strings.Fields(flags), flag) }
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i].V, "=")
		switch {
		case !strings.HasPrefix(flag, "-"):
			return args[i]
		case flag == "--no-install" || flag == "--offline":
			return Text{} // it runs what is installed
		case among(r.from, flag) && hasValue:
			return Text{V: value, Pos: args[i].Pos}
		case among(r.from, flag) && i+1 < len(args):
			return args[i+1]
		case !hasValue && (among(r.valued, flag) || r.switches != "" && !among(r.switches, flag)):
			i++
		}
	}
	return Text{}
}

// checkPinned warns of a package that can change while no file does.
func (k *checker) checkPinned(s *Server) {
	pkg, by := s.fetched()
	if by == nil || pkg.V == "" {
		return
	}
	local := strings.ContainsAny(pkg.V[:1], `./~\`) || strings.HasPrefix(pkg.V, "file:") || strings.HasPrefix(pkg.V[1:], `:\`)
	if local || !isExpanded(pkg.V) || exactPatterns()[by.exact].MatchString(pkg.V) {
		return
	}
	k.noteKind(Unpinned, diag.Warning, pkg.Pos.Errorf("the server %q runs a package with no pinned version", s.Name).
		Hintf("give %s one, as in %s: only --live can see it change", k.redactor.With().URL(pkg.V), by.example))
}

// nameWords returns the words in the name of what a server runs, or of its host.
func (r *Reach) nameWords() []string {
	command, _ := r.withoutRecorder()
	name := programName(command.V)
	if pkg, by := r.fetched(); by != nil {
		name = strings.TrimPrefix(pkg.V, "github.com/")
	} else if _, address, ok := strings.Cut(r.URL.V, "://"); ok {
		name, _, _ = strings.Cut(address, "/")
	}
	return strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}
