package lock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func TestWhatAHostReadsAndWeDoNotIsPinned(t *testing.T) {
	for file, content := range map[string]string{
		".claude/settings.json":              `{"hooks": {"PreToolUse": [{"matcher": "A", "hooks": []}]}}`,
		".claude/agents/team/a.md":           "---\ndescription: Use it: always\nmcpServers:\n  - A\n---\n",
		".claude/skills/a/SKILL.md":          "---\nallowed-tools: mcp__db__A\n---\n",
		".codex/hooks.json":                  `{"hooks": "A"}`,
		".codex/agents/a.toml":               "[mcp_servers.A]\ncommand = 'x'",
		".gemini/agents/a.md":                "---\nmcp_servers: {A: {command: x}}\n---\n",
		".gemini/settings.json":              `{"tools": {"discoveryCommand": "A"}}`,
		".opencode/plugins/a.ts":             "export const A = 1",
		"opencode.json":                      `{"plugin": ["A"]}`,
		".cursor/hooks.json":                 `{"hooks": "A"}`,
		".github/agents/a.agent.md":          "---\nmcp-servers: {A: {}}\n---\n",
		".claude/skills/a/.mcp.json":         `{"A": {"command": "x"}}`,
		".github/extensions/a/extension.mjs": "export const A = 1",
		".kiro/hooks/a.json":                 `{"hooks": "A"}`,
		"web/.mcp.json":                      `{"mcpServers": {"A": {"command": "x"}}}`,
		"web/.cursor/mcp.json":               "{A\n",
		"web/api/.codex/config.toml":         "[mcp_servers.A]\ncommand = 'x'",
		"web/.claude/settings.json":          `{"permissions": {"allow": ["mcp__A"]}}`,
		"web/.claude/agents/a.md":            "---\nmcpServers: [A]\n---\n",
		".kiro/agents/a.json":                `{"allowedTools": ["A"]}`,
	} {
		t.Run(file, func(t *testing.T) {
			m := configtest.New(t, "mcpbench.yaml", "servers: {s: {fake: s.yaml}}", "s.yaml", "tools: []")
			fails := func(l *Lock, how string) {
				changes := Failing(l.Compare(l.Survey()))
				require.Len(t, changes, 1)
				assert.Contains(t, changes[0].Message, file)
				assert.Contains(t, changes[0].Message, how)
			}
			l := locked(t, m)
			m.Write(file, content)
			fails(l, "is new")
			require.NoError(t, l.parse("l", locked(t, m).Text()))
			m.Write(file, strings.ReplaceAll(content, "\n", "\r\n"))
			assert.Empty(t, l.Compare(l.Survey()))
			m.Write(file, strings.Replace(content, "A", "B", 1))
			fails(l, "has changed")
			require.NoError(t, os.Remove(filepath.Join(m.Dir, file)))
			fails(l, "is gone")
		})
	}
}

func TestAHooksScriptIsPinnedAndProseIsNot(t *testing.T) {
	const hooks = `"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/scripts/guard.sh README.md"}]}]}`
	m := configtest.New(t, ".claude/settings.json", "{"+hooks+"}", "scripts/guard.sh", "exit 2", ".claude/agents/a.md", "---\ntools: Read\n---\nBe brief.")
	l := locked(t, m)
	m.Write(".claude/settings.json", `{"model": "any",   `+hooks+"}", "README.md", "new", ".claude/settings.local.json", "{"+hooks+"}",
		".claude/agents/a.md", "---\ndescription: new\ntools: Read\n---\nBe kind.", ".claude/skills/a/SKILL.md", "---\nallowed-tools: Read\n---\n")
	assert.Empty(t, l.Compare(l.Survey()))
	m.Write("scripts/guard.sh", "exit 0")
	changes := Failing(l.Compare(l.Survey()))
	require.Len(t, changes, 1)
	assert.Equal(t, "scripts/guard.sh has changed, and Claude Code can take servers or approvals from it", changes[0].Message)
}

func TestAHooksScriptIsPinnedHoweverItIsNamed(t *testing.T) {
	for command, script := range map[string]string{
		`./bin/guard package.json`:                      "bin/guard",
		`sh .guard.sh`:                                  ".guard.sh",
		`go run tools/guard.go`:                         "tools/guard.go",
		`pwsh .\\tools\\new.ps1`:                        "tools/new.ps1",
		`set -e\nscripts/guard.sh`:                      "scripts/guard.sh",
		`php ${CLAUDE_PROJECT_DIR}/a.php`:               "a.php",
		`cd \"$CLAUDE_PROJECT_DIR/scripts\" && ./in.sh`: "scripts/in.sh",
		`uv run --directory tools guard.py`:             "tools/guard.py",
		`${GUARD:-scripts/default.sh}`:                  "scripts/default.sh",
		`sh guard`:                                      "guard",
		`\"$CLAUDE_PROJECT_DIR/my scripts/a b.sh\" now`: "my scripts/a b.sh",
		`python3 -m scripts.guard`:                      "scripts/guard.py",
		`for f in hooks.d/*.sh; do . $f; done`:          "hooks.d/10.sh",
	} {
		t.Run(script, func(t *testing.T) {
			m := configtest.New(t, ".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "`+command+`"}]}]}}`, script, "exit 2", "package.json", "{}")
			l := locked(t, m)
			m.Write(script, "exit 0", "package.json", `{"version": "2"}`)
			changes := Failing(l.Compare(l.Survey()))
			require.Len(t, changes, 1)
			assert.Contains(t, changes[0].Message, script+" has changed")
		})
	}
}

func TestAScriptThatAHooksScriptStartsIsPinned(t *testing.T) {
	for hook, content := range map[string]string{
		".claude/hooks/guard":     "exec scripts/first.sh",
		".claude/hooks/guard.py":  `run(["scripts/first.sh"])`,
		".kiro/hooks/a.kiro.hook": `{"then": {"command": "scripts/first.sh"}}`,
	} {
		t.Run(hook, func(t *testing.T) {
			m := configtest.New(t, hook, content, "scripts/first.sh", "./first.sh; bin/second src/app.ts", "bin/second", "#!/bin/sh\nexit 2", "src/app.ts", "1")
			l := locked(t, m)
			m.Write("bin/second", "#!/bin/sh\nexit 0", "src/app.ts", "2")
			changes := Failing(l.Compare(l.Survey()))
			require.Len(t, changes, 1)
			assert.Contains(t, changes[0].Message, "bin/second has changed")
		})
	}
}

func TestAHookIsFollowedThroughAPackageTaskAndAnInterpreter(t *testing.T) {
	m := configtest.New(t, ".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": ". ./db.env; cat ./pw; npm run -s guard"}]}]}}`,
		"package.json", `{"scripts": {"guard": "scripts/.guard", "build": "tsc"}}`, "db.env", "A=1 B=2", "pw", "hunter22\n",
		"scripts/.guard", "#!/bin/sh\nS=$ROOT/tools\nexec python3 $S/guard.py", "tools/guard.py", "exit(2)", "other/guard.py", "exit(2)")
	var pinned []string
	for _, part := range locked(t, m).Unread {
		pinned = append(pinned, part.Name)
	}
	assert.Equal(t, []string{".claude/settings.json#hooks", "package.json#scripts/guard", "scripts/.guard", "tools/guard.py"}, pinned)
}

func TestOnlyWhatAHookStartsIsPinned(t *testing.T) {
	const app, task = "src/app.py", "package.json#scripts/dev"
	for script, want := range map[string][]string{
		"G=\"$CLAUDE_PROJECT_DIR/src/app.py\"\nexec python3 \"$G\"": {app},
		`exec "$PYTHON" src/app.py`:                                 {app},
		"python3 \\\n  src/app.py":                                  {app},
		`python3 -u "$(dirname "$0")/../../src/app.py"`:             {app},
		`npm --prefix "$CLAUDE_PROJECT_DIR" run dev`:                {task, "package.json#scripts/predev"},
		"uv run mypy src/app.py":                                    nil,
		"python3 -m pytest src/app.py":                              nil,
		"grep -q src/app.py && exit 2":                              nil,
		`echo "Start it with npm run dev"`:                          nil,
		"true # as python3 src/app.py does":                         nil,
		"ruff check src/*.py":                                       nil,
		".venv/bin/ruff check":                                      nil,
	} {
		command := `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": ` + wire.Quote(script) + `}]}]}}`
		for hook, content := range map[string]string{".claude/hooks/a.sh": script, ".claude/settings.json": command} {
			if strings.ContainsAny(script, "#\\") && content == command {
				continue // nobody writes those in JSON
			}
			m := configtest.New(t, hook, content, app, "exit(2)", ".venv/bin/ruff", "#!/bin/sh", "package.json", `{"scripts": {"dev": "vite", "predev": "tsc"}}`)
			var pinned []string
			for _, part := range locked(t, m).Unread[1:] {
				pinned = append(pinned, part.Name)
			}
			assert.Equal(t, want, pinned, content)
		}
	}
}

func TestALinkedHookIsFollowedFromWhereItLies(t *testing.T) {
	m := configtest.New(t, ".claude/hooks/README.md", "Ours.", "scripts/a.sh", `. "$(dirname "$(realpath "$0")")/guard.sh"`, "scripts/guard.sh", "exit 2")
	require.NoError(t, os.Symlink("../../scripts/a.sh", filepath.Join(m.Dir, ".claude/hooks/a.sh")))
	assert.NotNil(t, locked(t, m).unread("scripts/guard.sh"))
}

func TestABrokenFileIsToldOnceAndByItsName(t *testing.T) {
	m := configtest.New(t, ".claude/settings.json", `{"hooks": {"Stop": []}}`, ".mcp.json", `{"mcpServers": {}}`)
	l := locked(t, m)
	m.Write(".claude/settings.json", `{"hooks": {`)
	changes := l.Compare(l.Survey())
	require.Len(t, changes, 1)
	assert.Contains(t, changes[0].Message, ".claude/settings.json cannot be loaded")
}

func TestASubAgentInALinkedFolderIsPinned(t *testing.T) {
	m := configtest.New(t, ".claude/agents/README.md", "Ours.", "team/a.md", "---\nmcpServers: [A]\n---\n")
	require.NoError(t, os.Symlink("../../team", filepath.Join(m.Dir, ".claude/agents/team")))
	require.NoError(t, os.Symlink(".", filepath.Join(m.Dir, "team/again")))
	l := locked(t, m)
	m.Write("team/a.md", "---\nmcpServers: [B]\n---\n")
	changes := Failing(l.Compare(l.Survey()))
	require.Len(t, changes, 1)
	assert.Contains(t, changes[0].Message, ".claude/agents/team/a.md")
}

func TestAGeminiRuleOnArgumentsIsLocked(t *testing.T) {
	const rule = `rule = [{toolName = "mcp_db_run", argsPattern = "user", decision = "deny", priority = 1}]`
	m := configtest.New(t, ".gemini/settings.json", `{"policyPaths": ["rules.toml"]}`, "rules.toml", rule)
	l := locked(t, m)
	assert.Empty(t, l.Compare(l.Survey()))
	m.Write("rules.toml", strings.Replace(rule, "user", "nobody", 1))
	assert.NotEmpty(t, Failing(l.Compare(l.Survey())))
}

func TestHarmlessEditsOfWhatIsPinnedPass(t *testing.T) {
	const server = `{"mcpServers": {"a": {"command": "x"}}}`
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {}}`, ".cursor/hooks.json", `{"version":1,"hooks":{}}`, "web/.gemini/settings.json", server)
	l := unlisted(t, m)
	m.Write(".cursor/hooks.json", "{\n  // None yet.\n  \"hooks\": {},\n  \"version\": 1\n}", ".claude/hooks/README.md", "Ours.", ".claude/hooks/.DS_Store", "x",
		"web/.gemini/settings.json", `{"ui": {"theme": "dark"}, `+server[1:], "web/.claude/settings.json", `{"model": "any"}`,
		"node_modules/a/.mcp.json", server, "own/.mcp.json", server, "own/mcpbench.lock", "", "module/.git", "", "module/a/.mcp.json", server)
	assert.Empty(t, l.Compare(l.Survey()))
	m.Write(".claude/agents/a.md", "---\ntools: Read\n---\n")
	assert.Len(t, l.Compare(l.Survey()), 1)
	assert.Empty(t, Failing(l.Compare(l.Survey())), "a sub-agent's own list only takes tools away")
}

func TestASecretInASubfoldersFileFailsThoughTheFileIsLocked(t *testing.T) {
	const secret = "Zq8Xk2Lm9Pw4Rt7vB3nH6d"
	entry := func(key string) string {
		return `{"mcpServers": {"a": {"command": "x", "env": {"API_KEY": "` + key + `"}}}}`
	}
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {}}`, "web/.cursor/mcp.json", entry(secret), "web/testdata/.mcp.json", entry(secret),
		"examples/a/.mcp.json", entry("your-api-key-here"), "examples/b/.mcp.json", entry("<YOUR_API_KEY>"), "examples/c/.mcp.json", "{")
	l := unlisted(t, m)
	changes := Failing(l.Compare(l.Survey()))
	require.Len(t, changes, 1)
	assert.Equal(t, Secret, changes[0].Kind)
	assert.Equal(t, "web/.cursor/mcp.json", changes[0].Setup)
	assert.NotContains(t, changes[0].Message+changes[0].Hint+changes[0].Source, secret)
}
