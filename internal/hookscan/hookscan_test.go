package hookscan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

func newProject(t testing.TB) *Project {
	root := t.TempDir()
	for name, content := range map[string]string{
		"scripts/g.py": "exit(2)", "scripts/g.js": "exit(2)", "scripts/g.sh": "exit 2", "scripts/g.ps1": "exit 2", "scripts/g.jq": ".a",
		"scripts/run.sh": `shift; exec python3 "$@"`, "scripts/protect.sh": `grep -q "$1" && exit 2`, "scripts/again.sh": `scripts/again.sh "$@" "$@" x; scripts/again.sh "$@" y`,
		"my scripts/a b.sh": "exit 2", "bin/guard": "exit 2", ".guard.sh": "exit 2", "hooks.d/10.sh": "exit 2", "other/g.py": "exit(2)",
		"guard/__main__.py": "exit(2)", "src/pkg/guard.py": "exit(2)", "tools/guard/main.go": "package main", "tools/guard/main_test.go": "package main",
		"src/cli.ts": "#!/usr/bin/env node\n", "db/schema.rb": "a b", "go.sum": "a b", "Dockerfile": "FROM x", "pw": "hunter22", "db.env": "A=1 B=2", ".venv/bin/tool": "#!/bin/sh",
		"package.json":     `{"scripts": {"guard": "exit 2", "predev": "tsc", "dev": "vite src/cli.ts", "prepare": "true", "check:a": "node scripts/g.js"}}`,
		"pyproject.toml":   "[project.scripts]\nown = 'pkg.guard:main'",
		"web/package.json": `{"scripts": {"stop": "node stop.js"}}`, "web/stop.js": "exit(2)",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return &Project{Root: root, Counts: func(string) bool { return true }}
}

func names(parts []Part) string {
	var all []string
	for _, part := range ordered.Distinct(parts) {
		all = append(all, strings.TrimSuffix(part.File+"#"+part.Task, "#"))
	}
	return strings.Join(all, " ")
}

var shellCases = map[string][]string{
	"scripts/g.py": {
		`python3 "${CLAUDE_PROJECT_DIR:-.}/scripts/g.py"`, `python3 "${DIR:-$(git rev-parse --show-toplevel)}/scripts/g.py"`,
		`python3 "${0%/*}/../../scripts/g.py"`, `python3 -u "$(dirname "$0")/../../scripts/g.py"`, `python %CLAUDE_PROJECT_DIR%\scripts\g.py`,
		`${PYTHON:-python3} scripts/g.py`, `exec "$PYTHON" scripts/g.py`, "python3 \\\n  scripts/g.py", `py -3 -X utf8 scripts/g.py`,
		`uv --directory "$DIR" run --with ruff scripts/g.py`, `uv run --directory scripts g.py`, `cd "$DIR/scripts" && python3 g.py`,
		`python3 -m scripts.g`, `python3 < scripts/g.py`, `if ! timeout 5 unknown-runner scripts/g.py; then exit 2; fi`, `bash -lc 'python3 scripts/g.py'`,
		"G=\"$ROOT/scripts\"\npython3 $G/g.py", "CMD=(python3 scripts/g.py)\n\"${CMD[@]}\"", "CMD='python3 scripts/g.py'\n$CMD",
		`conda run -n test python scripts/g.py`, `S=$(realpath "$(dirname "$0")/../../scripts/g.py"); python3 "$S"`, `main() { python3 "$S"; }; S=scripts/g.py; main`,
		"python3 - <<PY\nsubprocess.run(['python3', 'scripts/g.py'])\nPY",
		"start() { python3 \"$1\"; }\nstart scripts/g.py", "[ -f go.sum ] && G=go.sum || G=scripts/g.py\nuv run \"$G\"",
	},
	"scripts/g.js":                {`npx -y tsx@4 scripts/g.js`, `node -r ts-node/register scripts/g`, `node --import=./scripts/g.js`, `node $env:DIR/scripts/g.js`},
	"scripts/g.sh":                {"set -e\nscripts/g.sh", `${GUARD:-scripts/g.sh}`, `. "$DIR"/scripts/g.sh`, `trap 'sh scripts/g.sh' EXIT`, `eval "$(cat scripts/g.sh)"`},
	"scripts/g.ps1":               {`pwsh .\scripts\g.ps1`, `& (Join-Path (git rev-parse --show-toplevel) 'scripts/g.ps1')`, `if (Test-Path go.sum) { & "$PSScriptRoot\scripts\g.ps1" }`},
	"scripts/g.jq":                {`jq -e -f scripts/g.jq`},
	"scripts/run.sh scripts/g.py": {`bash scripts/run.sh now scripts/g.py`},
	"scripts/protect.sh":          {`scripts/protect.sh db/schema.rb`},
	"scripts/again.sh":            {`scripts/again.sh`},
	"my scripts/a b.sh":           {`"$DIR/my scripts/a b.sh" now`, `my\ scripts/a\ b.sh`},
	"bin/guard":                   {`./bin/guard package.json`, `sh bin/guard`},
	".guard.sh":                   {`sh .guard.sh`},
	"hooks.d/10.sh":               {`for f in hooks.d/*.sh; do . $f; done`, `sh "hooks.d/$name.sh"`},
	"guard/__main__.py":           {`python3 -m guard`, `python3 guard`},
	"src/pkg/guard.py":            {`uv run --module pkg.guard`, `uv run -q own stop`},
	"tools/guard/main.go":         {`go run ./tools/guard`, `go run tools/guard/main.go`},
	"package.json#guard": {
		`if ! npm run -s guard; then exit 2; fi`, `CI=1 pnpm guard`, `(yarn guard)`, `OUT=$(node --run guard)`, `npm --prefix "$DIR" run guard -- dev`,
		`turbo run lint guard`, `step() { shift; "$@"; }; step typecheck npm run guard`,
		"task() { npm run \"$1\"; }\ntask guard",
	},
	"package.json#predev package.json#dev": {`npm run dev`},
	"package.json#prepare":                 {`npm ci`, `yarn --frozen-lockfile`},
	"package.json#check:a scripts/g.js":    {`npx run-s 'check:*'`},
	"web/package.json#stop web/stop.js":    {`cd web && npm run stop`, `npm --prefix=web run stop`, `pnpm --filter site run stop`},
	"": {
		`uv run mypy scripts/g.py`, `python3 -m pytest scripts/g.py`, `ruff check scripts/*.py`, `shellcheck scripts/*.sh`, `.venv/bin/tool`, `tsup src/cli.ts`,
		`echo "Start it with npm run dev, or scripts/g.sh"`, `true # as python3 scripts/g.py does`, `. ./db.env; cat ./pw; . ./pw`, `npm run stop`,
		"PROTECTED=(\n  go.sum\n  db/schema.rb\n)\nfor p in \"${PROTECTED[@]}\"; do [[ $f == $p ]] && exit 2; done",
		`case "$f" in go.sum|Dockerfile|scripts/g.sh) exit 2;; esac`, `[ "$f" = db/schema.rb ]`, `python3 "$f".py`,
	},
}

func TestWhatAShellStarts(t *testing.T) {
	p := newProject(t)
	for want, texts := range shellCases {
		for _, text := range texts {
			assert.Equal(t, want, names(p.InText(".claude/hooks/a.sh", text)), text)
			assert.Equal(t, want, names(p.InSettings(".claude/settings.json", "command", doc.Str(text))), text)
		}
	}
}

func TestAScriptTooDeepToParseIsReadByItsLines(t *testing.T) {
	p := newProject(t)
	for _, opening := range []string{"(", "${a[", "{ ", "! ", "$(("} {
		assert.Equal(t, "scripts/g.py", names(p.InText("a.sh", "python3 scripts/g.py\n"+strings.Repeat(opening, 200_000/len(opening)))))
	}
}

func TestWhatAProgramStarts(t *testing.T) {
	p := newProject(t)
	for text, want := range map[string]string{
		`subprocess.run([sys.executable, "scripts/g.py"])`:                         "scripts/g.py",
		"cmd = [\n  'uv',\n  'run',\n  f'{root}/scripts/g.py',\n]\nos.system(cmd)": "scripts/g.py",
		`subprocess.run(["python3", os.path.join(root, "scripts", "g.py")])`:       "scripts/g.py",
		`spawnSync(process.execPath, ["scripts/g.js"])`:                            "scripts/g.js",
		"execSync(`cd ${root} && npm run guard`)":                                  "package.json#guard",
		"const npm = win ? 'npm.cmd' : 'npm'\nspawn(npm, ['guard'])":               "package.json#guard",
		"const s = 'scripts/g.js'; /`/.test(s)\nexecSync(`node \"${s}\" check`)":   "scripts/g.js",
		"S = 'scripts/g.py'\nsubprocess.run([py, str(S), '--json'])":               "scripts/g.py",
		"const s = path.join(root, 'scripts', 'g.js'); fork(s)":                    "scripts/g.js",
		"const reminder = 'npm run guard'":                                         "",
		"GUARD = 'scripts/g.sh'\nsubprocess.run([GUARD])":                          "scripts/g.sh",
		"PROTECTED = [\n  'db/schema.rb',\n  'scripts/g.sh',\n]":                   "",
		"PROTECTED = ['db/schema.rb']\nsubprocess.run(['ruff', 'scripts/g.py'])":   "",
		"# run(['python3', 'scripts/g.py'])\nprint('Try npm run dev')":             "",
	} {
		assert.Equal(t, want, names(p.InText(".claude/hooks/a.py", text)), text)
	}
}

func TestOnlySettingsThatHoldACommandCount(t *testing.T) {
	p := newProject(t)
	list := func(items ...string) *doc.Node {
		n := &doc.Node{Kind: doc.List}
		for _, item := range items {
			n.Items = append(n.Items, doc.Str(item))
		}
		return n
	}
	entry := func(command string, args ...string) *doc.Node {
		return new(doc.Node).With("command", doc.Str(command)).With("args", list(args...))
	}
	assert.Equal(t, "scripts/g.py", names(p.InSettings("a.json", "hooks", entry("uv", "run", "${CLAUDE_PROJECT_DIR}/scripts/g.py"))))
	assert.Equal(t, "scripts/g.js", names(p.InSettings("a.json", "plugin", list("some-package", "file://./scripts/g.js"))))
	assert.Empty(t, p.InSettings("a.json", "hooks", entry("mypy", "scripts/g.py")))
	assert.Empty(t, p.InSettings("a.json", "prompt", doc.Str("Protect scripts/g.py")))
}

func TestFilesOfValuesAreToldFromHooks(t *testing.T) {
	for name, content := range map[string]string{
		"a.sh": "set -a\nexport A=$B C=d", "a.ps1": `$env:PW = "x"`, "a.py": "# Ours.\nPW = 'x'\n", "a.js": "export const pw = 'x';",
		"token": "x", "a.json": `[{"command": "ls"}]`, "a.jsonl": `{"command": "ls"}` + "\n{}",
	} {
		assert.True(t, OnlyValues(name, content), name)
	}
	for name, content := range map[string]string{"a.sh": "A=1\nexit 2", "a.py": "PW = 'x'\nexit(2)", "a.json": `{"hooks": {}}`, "a.hook": `{"then": {}}`} {
		assert.False(t, OnlyValues(name, content), name)
	}
}

func FuzzInText(f *testing.F) {
	p := newProject(f)
	for _, texts := range shellCases {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, file := range []string{"a.sh", "a.py", "a.hook"} {
			for _, part := range p.InText(file, text) {
				require.True(t, filepath.IsLocal(part.File), part.File)
				require.FileExists(t, filepath.Join(p.Root, part.File))
			}
		}
	})
}
