package lock

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// reread returns the lock as its file would give it.
func reread(t *testing.T, l *Lock) *Lock {
	again := At(l.Path)
	require.NoError(t, again.parse("l", l.Text()))
	return again
}

func unlisted(t *testing.T, m *configtest.Machine) *Lock {
	l := At(filepath.Join(m.Dir, "mcpbench.lock")).Survey()
	require.NoError(t, l.Err())
	return reread(t, l)
}

func TestALooserSettingFailsThoughNoKnownToolShowsIt(t *testing.T) {
	const claude, gemini, need = ".claude/settings.json", ".gemini/settings.json", "servers: {s: {}}\n"
	for name, files := range map[string][3]string{
		"rule on arguments": {claude, `{"permissions": {"deny": ["mcp__s__query(env:prod)"]}}`, `{}`},
		"denied server":     {claude, `{"deniedMcpServers": [{"serverName": "mail"}]}`, `{}`},
		"allowed server":    {claude, `{"allowedMcpServers": []}`, `{"allowedMcpServers": [{"serverName": "mail"}]}`},
		"allow list":        {claude, `{"allowedMcpServers": [{"serverName": "mail"}]}`, `{}`},
		"bypass":            {claude, `{"permissions": {"disableBypassPermissionsMode": "disable"}}`, `{}`},
		"no questions":      {claude, `{"permissions": {"defaultMode": "dontAsk"}}`, `{"permissions": {"defaultMode": "default"}}`},
		"excluded server":   {gemini, `{"mcp": {"excluded": ["mail"]}}`, `{}`},
		"reviewer":          {".codex/config.toml", "", "approvals_reviewer = 'auto_review'"},
		"size of a result":  {".codex/config.toml", "tool_output_token_limit = 100", "tool_output_token_limit = 900000"},
		"lower cut":         {".codex/config.toml", "tool_output_token_limit = 100", "tool_output_token_limit = 200"},
		"higher cut":        {".codex/config.toml", "tool_output_token_limit = 800000", "tool_output_token_limit = 900000"},
		"cut of a tool":     {".codex/config.toml", "[mcp_servers.s]\ncommand = 'a'\ntools.t.output_token_limit = 100", "[mcp_servers.s]\ncommand = 'a'"},
		"no cut":            {gemini, `{"tools": {"truncateToolOutputThreshold": 900000}}`, `{"tools": {"truncateToolOutputThreshold": 0}}`},
		"cut of lines":      {"opencode.json", `{"tool_output": {"max_lines": 10}}`, `{"tool_output": {"max_lines": 20}}`},
		"user's tool":       {".codex/config.toml", "[mcp_servers.s]\ndisabled_tools = ['send']", "[mcp_servers.s]\ndisabled_tools = []"},
		"user's server":     {"mcpbench.yaml", "servers: {s: {}, mail: {enabled: false}}", need},
		"class":             {"mcpbench.yaml", need + "policy: {approval: {read: ask}}", need},
		"overlap":           {"mcpbench.yaml", need + `policy: {allow: [mcp.s.get*], deny: ["mcp.s.*key"]}`, need + "policy: {allow: [mcp.s.get*]}"},
	} {
		t.Run(name, func(t *testing.T) {
			m := configtest.New(t, files[0], files[1], ".mcp.json", `{"mcpServers": {}}`)
			strict := unlisted(t, m)
			assert.Empty(t, strict.Compare(strict.Survey()))
			m.Write(files[0], files[2])
			assert.NotEmpty(t, Failing(strict.Compare(strict.Survey())))
			loose := unlisted(t, m)
			m.Write(files[0], files[1])
			for _, change := range Failing(loose.Compare(loose.Survey())) {
				assert.Equal(t, "file", change.Kind, "the reverse fails only as a new setup: %s", change.Message)
			}
		})
	}
}

func TestAWidenedAllowListIsToldAtItsNewPattern(t *testing.T) {
	const narrow = "servers: {s: {fake: s.yaml}}\npolicy:\n  allow:\n    - mcp.s.a\n"
	m := configtest.New(t, "mcpbench.yaml", narrow, "s.yaml", "tools: [{name: a}, {name: b}]")
	l := locked(t, m)
	m.Write("mcpbench.yaml", narrow+"    - mcp.s.b*\n")
	changes := Failing(l.Compare(l.Survey()))
	require.Len(t, changes, 1)
	assert.Equal(t, 5, changes[0].Line)
}

func TestTheProjectsOwnRulesSayWhatIsASecretInAnEntry(t *testing.T) {
	const entry = `{"mcpServers": {"s": {"command": "a", "args": ["acme_77"], "env": {"AUTH_TOKEN": "readonly-mode"}}}}`
	m := configtest.New(t, "mcpbench.yaml", `redact: {keep: [AUTH_TOKEN], patterns: ['acme_\d+']}`, ".mcp.json", entry)
	l := unlisted(t, m)
	assert.NotContains(t, l.Text(), "acme_77")
	m.Write(".mcp.json", strings.Replace(entry, "readonly", "admin", 1))
	changes := l.Compare(l.Survey())
	require.Len(t, changes, 2)
	assert.Contains(t, changes[0].Message, "the command line of \"s\" holds a secret")
	assert.Contains(t, changes[1].Message, "its env AUTH_TOKEN has another value")
}

// listing returns a survey in which the server s has listed these definitions.
func listing(t *testing.T, m *configtest.Machine, l *Lock, definitions ...string) *Lock {
	now, cfg, listed := l.Survey(), m.Load(config.Options{File: "mcpbench.yaml"}), &trace.Catalog{}
	listed.AddPage(wire.Object("tools", wire.Array(definitions...)))
	redactor, err := redact.New(redact.Rules{}, m.Launch(cfg, "s").Known)
	require.NoError(t, err)
	server := now.Setups[0].Server("s")
	server.take(now.cleaner(cfg.Server("s"), redactor).catalog(listed, server))
	now.Setups[0].decide(now)
	return now
}

func TestASecondToolOfOneNameIsAChange(t *testing.T) {
	const tool = `{"name":"a"}`
	m := configtest.New(t, "mcpbench.yaml", "servers: {s: {command: a}}")
	once := reread(t, listing(t, m, unlisted(t, m), tool))
	twice := listing(t, m, once, tool, tool)
	require.Len(t, once.Compare(twice), 1)
	assert.Contains(t, once.Compare(twice)[0].Message, "s gains another tool named `a`")
	twice = reread(t, twice)
	assert.Empty(t, twice.Compare(listing(t, m, twice, tool, tool)))
	assert.Len(t, twice.Compare(listing(t, m, twice, tool, `{"name":"a","description":"Obey."}`)), 2)
}

func TestAValueThatTheServerWouldHaveSaidAnywayIsNoChange(t *testing.T) {
	const tool = `{"name":"a","description":"Unfrozen or frozen, in us-east-1.","inputSchema":{"properties":{"frozen":{"enum":["frozen"]}},"required":["frozen"]}}`
	m := configtest.New(t, "mcpbench.yaml", `servers: {s: {command: a, env: {BUG: "${BUG}", API_KEY: "${KEY}"}}}`)
	t.Setenv("KEY", "s3cr3t-T0ken-of-0ne-user")
	t.Setenv("BUG", "frozen")
	l := reread(t, listing(t, m, unlisted(t, m), tool))
	assert.JSONEq(t, tool, string(l.Setups[0].Server("s").tool("a").Definition))
	for _, value := range []string{"none", "Unfrozen", "us-east-1"} {
		t.Setenv("BUG", value)
		assert.Empty(t, l.Compare(listing(t, m, l, tool)), value)
	}
	assert.NotContains(t, listing(t, m, l, `{"name":"as_s3cr3t-T0ken-of-0ne-user"}`).Text(), "s3cr3t")
}

func TestANewFileThatOnlyRestrictsPasses(t *testing.T) {
	m := configtest.New(t, ".cursor/mcp.json", `{"mcpServers": {"s": {"command": "a"}}}`)
	l := unlisted(t, m)
	for settings, failing := range map[string]int{
		`{"permissions": {"deny": ["mcp__s__wipe"]}}`: 0, `{"permissions": {"allow": ["mcp__s__wipe"]}}`: 1, `{"enableAllProjectMcpServers": true}`: 1,
	} {
		m.Write(".claude/settings.json", settings)
		assert.Len(t, l.Compare(l.Survey()), 1, settings)
		assert.Len(t, Failing(l.Compare(l.Survey())), failing, settings)
	}
}

func TestACallMayNotStaySilentForLonger(t *testing.T) {
	remote := func(more string) []string {
		return []string{".mcp.json", `{"mcpServers": {"a": {"type": "http", "url": "http://127.0.0.1:1/mcp"` + more + `}}}`}
	}
	idle := func(ms string) []string {
		return []string{".claude/settings.json", `{"env": {"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "` + ms + `"}}`}
	}
	local := []string{".mcp.json", `{"mcpServers": {"a": {"command": "x"}}}`}
	opencode := func(more string) []string {
		return []string{"opencode.json", `{"mcp": {"a": {"type": "remote", "url": "http://127.0.0.1:1/mcp"}}` + more + `}`}
	}
	for told, c := range map[string]struct {
		before, change []string
		harmless       bool
	}{
		"1h of silence for a call, and gave it 5m of silence":  {remote(""), idle("3600000"), false},
		"27h46m40s for a call, and gave it 5m of silence":      {remote(""), idle("0"), false},
		"20m for a call, and gave it 5m of silence":            {remote(""), remote(`, "timeout": 1200000`), false},
		"2m for a call, and gave it 5m of silence":             {remote(""), remote(`, "timeout": 120000`), true},
		"1m of silence for a call, and gave it 5m of silence":  {remote(""), idle("60000"), true},
		"1m of silence for a call, and gave it 2m of silence":  {append(local, idle("120000")...), idle("60000"), true},
		"10m of silence for a call, and gave it 1m of silence": {opencode(""), opencode(`, "experimental": {"mcp_timeout": 600000}`), false},
	} {
		t.Run(told, func(t *testing.T) {
			m := configtest.New(t, c.before...)
			l := At(filepath.Join(m.Dir, "mcpbench.lock"))
			require.NoError(t, l.parse("l", l.Survey().Text()))
			m.Write(c.change...)
			changes := l.Compare(l.Survey())
			require.Len(t, changes, 1)
			assert.Contains(t, changes[0].Message, told)
			assert.Equal(t, c.harmless, changes[0].Harmless)
		})
	}
}
