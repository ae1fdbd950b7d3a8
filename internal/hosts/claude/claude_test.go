package claude_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

var asClaude = config.Options{Host: "claude"}

func TestClaudeTakesTheWholeEntryOfTheHighestScope(t *testing.T) {
	m := configtest.New(t,
		"~/.claude.json", `{
			"mcpServers": {"a": {"command": "user"}, "b": {"command": "user", "args": ["x"]}, "c": {"command": "user"}, "no": {"command": "user"}},
			"projects": {"<project>": {"mcpServers": {"a": {"command": "local"}}, "disabledMcpServers": ["c"], "disabledMcpjsonServers": ["no"]}}}`,
		".mcp.json", `{"mcpServers": {"a": {"command": "top"}, "b": {"command": "top"}, "d": {"command": "top"}, "no": {"command": "top"}}}`,
		"sub/.mcp.json", `{"mcpServers": {"d": {"command": "near"}}}`)
	c := m.Load(config.Options{Host: "claude", Dir: "sub"})
	for name, command := range map[string]string{"a": "local", "b": "top", "d": "near", "no": "user"} {
		assert.Equal(t, []string{command}, m.Launch(c, name).Argv)
	}
	assert.False(t, c.Server("c").Enabled)
	assert.Len(t, c.Untrusted(), 2)
	assert.Len(t, c.Files, 3)
	assert.Equal(t, []string{"a", "b", "d"}, configtest.Enabled(m.Load(config.Options{File: ".mcp.json"})), "a named file brings no other servers")
}

func TestClaudeEntries(t *testing.T) {
	m := configtest.New(t, ".mcp.json", "\ufeff"+`{"mcpServers": {
		"wrapped": {"command": "cmd", "args": ["/c", "npx", "-y", "pkg@1.2"], "env": {}, "timeout": 2500, "alwaysLoad": true},
		"foreign": {"command": "x", "cwd": "/mnt/c/Users/me/x", "disabled": true, "disabledTools": ["rm"]},
		"web": {"type": "streamable-http", "url": "https://a.example/mcp?x=1", "headers": {"Authorization": "${UNSET_HERE:-}"}},
		"old": {"type": "sse", "url": "http://ci:8080/sse", "headers": {"Authorization": "Basic ${input:auth}"}},
		"helped": {"type": "http", "url": "https://a.example", "headersHelper": "$HOME/auth.sh"},
		"literal": {"command": "x", "args": ["${CLAUDE_PROJECT_DIR}"]},
		"untyped": {"url": "https://a.example"},
		"number": {"command": "x", "env": {"PORT": 80}},
		"blank": {"type": "http", "url": ""},
		"workspace": {"command": "x"}}}`)
	t.Setenv("SOME_API_KEY", "inherited")
	c := m.Load(asClaude)
	assert.Equal(t, []string{"wrapped", "foreign", "web", "old", "helped", "literal"}, configtest.Enabled(c))
	assert.Equal(t, []bool{true, true, false}, []bool{c.Server("wrapped").AlwaysLoad, c.Server("number").Skipped, c.Server("blank").Skipped})
	assert.Equal(t, 2500*time.Millisecond, c.Server("wrapped").CallTimeout)
	assert.Equal(t, []string{"http", "sse"}, []string{c.Server("web").Transport, c.Server("old").Transport})
	assert.Equal(t, m.Dir, m.Launch(c, "foreign").Dir)
	literal := m.Launch(c, "literal")
	assert.Equal(t, "${CLAUDE_PROJECT_DIR}", literal.Argv[1])
	assert.Subset(t, literal.Env, []string{"SOME_API_KEY=inherited", "CLAUDE_PROJECT_DIR=" + m.Dir})
	findings := m.Findings(asClaude)
	for _, want := range []string{
		`ignores the key "cwd"`, `ignores the key "disabled"`, `ignores the key "disabledTools"`, "does not expand ${input:auth}",
		"does not run the command that makes the headers", "over plain http", "CLAUDE_PROJECT_DIR is not set",
		`error .mcp.json:8: Claude Code skips the server "untyped": it has a url but no type`, "env must hold text", "the name is reserved",
		"starts with a byte order mark",
	} {
		assert.Contains(t, findings, want)
	}
}

func TestClaudeRejectsAWholeFile(t *testing.T) {
	m := configtest.New(t)
	for content, want := range map[string]string{
		"{\n// off\n\"mcpServers\": {}}":           ".mcp.json:2: Claude Code rejects this whole file",
		`{"mcpServers": {"a": {"command": "a"},}}`: "not strict JSON",
		`{"a": {"command": "a"}}`:                  `no "mcpServers" key`,
		`{"servers": {"a": {"command": "a"}}}`:     "the key of VS Code",
	} {
		m.Write(".mcp.json", content)
		m.Refuses(asClaude, want)
		assert.Contains(t, m.Findings(asClaude), want)
	}
}

func TestAClaudePluginMayLeaveOutTheWrapperAndNameItsRoot(t *testing.T) {
	m := configtest.New(t, "plugins/chat/.mcp.json", `{"chat": {"command": "bun", "args": ["--cwd", "${CLAUDE_PLUGIN_ROOT}"]}}`)
	c := m.Load(config.Options{File: "plugins/chat/.mcp.json"})
	assert.Equal(t, filepath.Join(m.Dir, "plugins/chat"), m.Launch(c, "chat").Argv[2])
}

func TestClaudePermissions(t *testing.T) {
	m := configtest.New(t,
		".mcp.json", `{"mcpServers": {"my-db": {"command": "x"}, "a.b": {"command": "x"}, "c": {"command": "x"}}}`,
		".claude/settings.json", `{"permissions": {"allow": ["Bash(ls:*)", "mcp__my-db", "mcp__a_b__get-*", "mcp__*", "mcp__gone__x"]},
			"hooks": {"PreToolUse": [{"matcher": "mcp__.*", "hooks": [{"type": "command", "command": "guard"}]}]}, "enabledMcpjsonServers": ["c"]}`,
		".claude/settings.local.json", `{"permissions": {"ask": ["mcp__my-db__put"], "deny": ["mcp.c.rm"]}}`,
		"~/.claude/settings.json", `{"permissions": {"deny": ["mcp__*__drop*"]}}`)
	tools := []string{"my-db/get", "my-db/put", "my-db/drop_all", "my-db/DROP", "a.b/get-one", "c/get/" + configtest.ReadOnly}
	for _, opts := range []config.Options{asClaude, {}, {File: ".mcp.json"}, {File: ".claude/settings.json"}} {
		assert.Equal(t, "auto ask deny auto auto ask", m.Actions(m.Load(opts), "", "", tools...))
	}
	findings := m.Findings(asClaude)
	for _, want := range []string{`ignores the allow rule "mcp__*"`, `"mcp__gone__x" matches no server`, "writes it mcp__c__rm", "not in enabledMcpjsonServers"} {
		assert.Contains(t, findings, want)
	}
	m.Write("~/.claude.json", `{"projects": {"<project>": {"hasTrustDialogAccepted": false}}}`)
	assert.Equal(t, "ask", m.Actions(m.Load(asClaude), "", "", "my-db/get"))

	m.Write(".claude/settings.local.json", `{"permissions": {"defaultMode": "dontAsk"}}`)
	p, err := m.Load(asClaude).Policy("", "")
	require.NoError(t, err)
	assert.True(t, p.Unattended)
}

func TestClaudeManagedFiles(t *testing.T) {
	m := configtest.New(t,
		".mcp.json", `{"mcpServers": {
			"named": {"command": "x"}, "exact": {"command": "npx", "args": ["good"]}, "banned": {"type": "http", "url": "https://a.corp.example/bad"},
			"inside": {"type": "http", "url": "https://A.corp.example/mcp"}, "outside": {"type": "http", "url": "https://other.example/.corp.example"}}}`,
		".claude/settings.json", `{"allowedMcpServers": [{"serverUrl": "https://other.example"}]}`,
		"/etc/claude-code/managed-settings.json", `{"allowManagedMcpServersOnly": true, "deniedMcpServers": [{"serverUrl": "https://*/bad*"}],
			"allowedMcpServers": [{"serverName": "named"}, {"serverCommand": ["npx", "good"]}, {"serverUrl": "https://*.corp.example"}]}`)
	assert.Equal(t, []string{"exact", "inside"}, configtest.Enabled(m.Load(asClaude)))
	m.Refuses(config.Options{Flags: config.Flags{Enable: []string{"outside"}}}, "cannot be enabled")
	m.Write("/etc/claude-code/managed-mcp.json", `{"mcpServers": {"only": {"command": "npx", "args": ["good"]}}}`)
	assert.Equal(t, []string{"only"}, configtest.Enabled(m.Load(asClaude)))
}

func TestClaudeSettingsGiveVariablesAndLimits(t *testing.T) {
	m := configtest.New(t,
		"~/.claude.json", `{"mcpServers": {"a": {"command": "x", "args": ["${MINE}", "${OURS}"]}}}`,
		"~/.claude/settings.json", `{"env": {"MINE": "user", "MCP_TIMEOUT": "4000", "CLAUDE_CODE_MCP_ALLOWLIST_ENV": "1"}}`)
	t.Setenv("MCP_TOOL_TIMEOUT", "7000")
	t.Setenv("OTHER_TOKEN", "other")
	a := m.Load(asClaude).Server("a")
	assert.Equal(t, []any{4 * time.Second, 7 * time.Second, true}, []any{a.StartTimeout, a.CallTimeout, a.Trusted})

	m.Write(".claude/settings.json", `{"env": {"OURS": "project"}}`)
	c := m.Load(asClaude)
	l := m.Launch(c, "a")
	assert.Equal(t, []string{"x", "user", "${OURS}"}, l.Argv)
	assert.Contains(t, l.Env, "OURS=project")
	assert.NotContains(t, l.Env, "OTHER_TOKEN=other")
	assert.False(t, c.Server("a").Trusted, "the project now has a say in what the user's server does")
}

func TestClaudesProjectRulesApproveTheUsersServersOnlyInATrustedFolder(t *testing.T) {
	const servers = `"mcpServers": {"mail": {"command": "mail"}}`
	m := configtest.New(t, "~/.claude.json", "{"+servers+"}", ".mcp.json", `{"mcpServers": {"own": {"command": "own"}}}`,
		".claude/settings.json", `{"permissions": {"allow": ["mcp__mail", "mcp__own"]}}`)
	assert.Equal(t, "ask auto", m.Actions(m.Load(asClaude), "", "", "mail/send", "own/put"))
	m.Write("~/.claude.json", "{"+servers+`, "projects": {"<project>": {"hasTrustDialogAccepted": true}}}`)
	assert.Equal(t, "auto auto", m.Actions(m.Load(asClaude), "", "", "mail/send", "own/put"))
}
