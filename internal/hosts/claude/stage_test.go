package claude_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestClaudesStageKeepsLayersAndRulesAndNothingElse(t *testing.T) {
	m := configtest.New(t,
		"~/.claude.json", `{"primaryApiKey": "CANARY", "mcpServers": {
			"docs": {"command": "old", "env": {"TOKEN": "CANARY"}},
			"mail": {"command": "mail"},
			"wiki": {"type": "http", "url": "https://wiki.example/CANARY", "headers": {"Authorization": "CANARY"}}},
			"projects": {"/other": {"history": "CANARY"}}}`,
		"~/.claude/settings.json", `{"env": {"ANTHROPIC_API_KEY": "CANARY", "MCP_TIMEOUT": "7000"}, "hooks": {"Stop": "CANARY"},
			"deniedMcpServers": [{"serverCommand": ["mail"]}]}`,
		".mcp.json", `{"mcpServers": {"docs": {"command": "new", "args": ["CANARY"], "timeout": 4000}}}`,
		".claude/settings.json", `{"permissions": {"deny": ["mcp__docs__wipe"], "allow": ["mcp__docs"]}}`,
	)
	c := m.Load(config.Options{Host: "claude"})
	staged, stage := m.Restage(c, "claude")

	tools := []string{"docs/wipe", "docs/find", "wiki/find", "mail/send"}
	assert.Equal(t, m.Actions(c, "", "", tools...), m.Actions(staged, "", "", tools...))
	assert.Equal(t, []string{"bridge", "docs", "winner"}, m.Launch(staged, "docs").Argv)
	assert.Len(t, m.Shadows(staged, "docs"), 1)
	assert.Equal(t, "http://127.0.0.1:1/wiki", m.Launch(staged, "wiki").URL)
	assert.False(t, staged.Server("mail").Enabled)
	assert.Equal(t, []time.Duration{7 * time.Second, 4 * time.Second}, []time.Duration{staged.Server("docs").StartTimeout, staged.Server("docs").CallTimeout})
	assert.Equal(t, []string{"the hooks in settings.json were not run"}, stage.Notes)
}

func TestAServerOfTheOrganisationCannotBeStaged(t *testing.T) {
	m := configtest.New(t, "/etc/claude-code/managed-mcp.json", `{"mcpServers": {"corp": {"command": "corp"}}}`)
	_, err := m.Load(config.Options{Host: "claude"}).Stage(t.TempDir(), "claude", func(*config.Server, string, error) (config.Route, error) {
		return config.Route{Argv: []string{"bridge"}}, nil
	})
	require.ErrorContains(t, err, "past the tap")
}
