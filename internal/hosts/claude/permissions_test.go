package claude_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const twoServers = `{"mcpServers": {"db": {"command": "x"}, "db__main": {"command": "y"}}}`

func TestRulesAndModesAsClaudeCodeAppliesThem(t *testing.T) {
	for permissions, actions := range map[string]string{
		`{"allow": ["mcp__db"]}`:                                    "auto auto ask",
		`{"allow": ["mcp__db__main__*"], "ask": ["mcp__db__main"]}`: "ask ask ask",
		`{"allow": ["mcp__db__main"]}`:                              "ask ask ask",
		`{"deny": ["mcp__db__main"]}`:                               "ask ask deny",
		`{"allow": ["mcp__db__*"]}`:                                 "auto auto ask",
		`{"deny": ["mcp__db"]}`:                                     "deny deny deny",
		`{"deny": ["mcp__d*b"]}`:                                    "ask ask ask",
		`{"allow": ["mcp__db__main__*"]}`:                           "ask ask auto",
		`{"allow": ["mcp__db"], "defaultMode": "plan"}`:             "ask auto ask",
		`{"ask": ["mcp__db__edit"], "defaultMode": "auto"}`:         "ask auto auto",
	} {
		m := configtest.New(t, ".mcp.json", twoServers, "~/.claude/settings.json", `{"permissions": `+permissions+"}")
		c := m.Load(config.Options{Host: "claude"})
		assert.Equal(t, actions, m.Actions(c, "", "", "db/edit", "db/find/"+configtest.ReadOnly, "db__main/edit"), permissions)
	}
}

func TestAProjectThatAsksForTooMuchGetsTheUsersMode(t *testing.T) {
	const byRules, plan = "auto ask", "ask auto"
	inMode := func(mode string) string {
		return `{"permissions": {"allow": ["mcp__db__edit"], "defaultMode": "` + mode + `"}}`
	}
	for _, test := range []struct{ local, project, user, actions string }{
		{"bypassPermissions", "plan", "default", byRules},
		{"bypassPermissions", "default", "plan", plan},
		{"auto", "default", "plan", plan},
		{"plan", "auto", "bypassPermissions", plan},
	} {
		m := configtest.New(t, ".mcp.json", twoServers,
			".claude/settings.local.json", inMode(test.local), ".claude/settings.json", inMode(test.project), "~/.claude/settings.json", inMode(test.user))
		assert.Equal(t, test.actions, m.Actions(m.Load(config.Options{Host: "claude"}), "", "", "db/edit", "db/find/"+configtest.ReadOnly), test)
	}
}

func TestARuleOnAParameterJudgesEachCall(t *testing.T) {
	m := configtest.New(t, ".mcp.json", twoServers, "~/.claude/settings.json",
		`{"permissions": {"allow": ["mcp__db"], "deny": ["mcp__db__run(table: user*)"], "ask": ["mcp__db__run(limit:3)"]}}`)
	rules, err := m.Load(config.Options{Host: "claude"}).Policy("", "")
	require.NoError(t, err)
	onTool := rules.Decide("db", trace.Tool{Name: "run"})
	for arguments, action := range map[string]string{`{}`: "auto", `{"table":"users","limit":3}`: "deny", `{"table":"pages","limit":3}`: "ask", `{"table":["users"]}`: "auto"} {
		assert.Equal(t, action, rules.ForArguments(onTool, "db", trace.Tool{Name: "run"}, arguments).Action, arguments)
	}
}

func TestTheListsOfServersAlsoJudgeThoseThatAScenarioAdds(t *testing.T) {
	m := configtest.New(t, ".mcp.json", twoServers, ".claude/settings.json", `{"deniedMcpServers": [{"serverName": "shop"}]}`)
	c := m.Load(config.Options{Host: "claude", Inline: m.Inline("servers: {shop: {command: x}, wiki: {command: y}}")})
	assert.Equal(t, "deny ask", m.Actions(c, "", "", "shop/buy", "wiki/get"))
}

func TestAnAllowListTakesOnlyPlainNames(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"my.db": {"command": "x"}, "my-db": {"command": "y"}}}`,
		".claude/settings.json", `{"allowedMcpServers": [{"serverName": "my.db"}, {"serverName": "my-db"}]}`)
	assert.Equal(t, []string{"my-db"}, configtest.Enabled(m.Load(config.Options{Host: "claude"})))
}

func TestAnInvalidLocalRuleKeepsTheStateFromRejectingAServer(t *testing.T) {
	rule := func(list, text string) string { return `{"permissions": {"` + list + `": ["` + text + `"]}}` }
	for local, enabled := range map[string]bool{
		rule("allow", "mcp__db__*"): false, rule("allow", "Bash(ls *)"): false, rule("ask", "mcp__*"): false, rule("deny", "mcp__db__get(a:b)"): false,
		rule("allow", "mcp__db__get()"): true, rule("allow", "mcp__*__*"): true, rule("allow", "*get"): true, rule("allow", "mcp__db__get(a:b)"): true,
		rule("ask", "mcp__db__get(*)"): true, `{"allowedMcpServers": [{"serverName": "db"}, {"serverName": "my.db"}]}`: true,
	} {
		m := configtest.New(t, ".mcp.json", twoServers, ".claude/settings.local.json", local)
		m.Write("~/.claude.json", `{"projects": {"`+filepath.ToSlash(m.Dir)+`": {"disabledMcpjsonServers": ["db"]}}}`)
		assert.Equal(t, enabled, m.Load(config.Options{Host: "claude"}).Server("db").Enabled, local)
	}
}

func TestLocalSettingsThatAreNotCommittedNeedNoTrust(t *testing.T) {
	m := configtest.New(t, ".mcp.json", twoServers,
		".claude/settings.local.json", `{"permissions": {"allow": ["mcp__db__local"]}}`,
		".claude/settings.json", `{"permissions": {"allow": ["mcp__db__shared"], "defaultMode": "auto"}, "disabledMcpServers": ["db"]}`)
	m.Write("~/.claude.json", `{"projects": {"`+filepath.ToSlash(m.Dir)+`": {"hasTrustDialogAccepted": false}}}`)
	opts := config.Options{Host: "claude"}
	c := m.Load(opts)
	assert.Equal(t, "auto ask", m.Actions(c, "", "", "db/local", "db/shared"))
	assert.Contains(t, configtest.Enabled(c), "db")
	assert.Contains(t, m.Findings(opts), "ignores disabledMcpServers in a settings file")
}

func TestABrokenEntryIsStagedBroken(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"db": {"url": "https://db.example/mcp"}}}`, "~/.claude.json", `{"mcpServers": {"db": {"command": "x"}}}`)
	staged, _ := m.Restage(m.Load(config.Options{Host: "claude"}), "claude")
	assert.Equal(t, config.Stdio, staged.Server("db").Transport)
}

func TestASettingsFileThatClaudeCodeIgnoresIsRefused(t *testing.T) {
	for more, why := range map[string]string{
		``:                               "it is not strict JSON",
		`"includeCoAuthoredBy": "false"`: "includeCoAuthoredBy must be true or false",
		`"sandbox": {"network": []}`:     "sandbox.network must be a mapping",
		`"hooks": {"PreToolUse": [{"command": "x"}]}`: "hooks.PreToolUse must be a list",
	} {
		m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "x"}}}`, ".claude/settings.json", `{"permissions": {"deny": ["mcp__a"]}, `+more+`}`)
		m.Refuses(config.Options{Host: "claude"}, "settings.json:1: Claude Code ignores this whole file: "+why)
	}
}
