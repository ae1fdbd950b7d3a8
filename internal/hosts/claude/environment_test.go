package claude_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/hosts/claude"
)

func TestHowLongACallMayBeSilent(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {
		"local": {"command": "x"}, "web": {"type": "http", "url": "https://a.example"}, "patient": {"command": "x", "timeout": 3600000}}}`)
	t.Setenv("MCP_TOOL_TIMEOUT", "7200000")
	for variable, want := range map[string][]time.Duration{
		"": {30 * time.Minute, 5 * time.Minute, 0}, "1000": {time.Second, time.Second, 0}, "0": {0, 0, 0},
	} {
		t.Setenv("CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", variable)
		c := m.Load(asClaude)
		for i, s := range c.Servers {
			assert.Equal(t, want[i], s.IdleTimeout(c.Host), "%s with %q", s.Name, variable)
		}
	}
}

func TestVariablesChangeWhatTheModelIsGiven(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "x"}}}`,
		".claude/settings.json", `{"env": {"MAX_MCP_OUTPUT_TOKENS": "500", "ENABLE_TOOL_SEARCH": "false"}}`)
	model := m.Load(asClaude).Host.Model
	assert.Equal(t, []any{500, false}, []any{model.ResultTokens, model.Defers})
	assert.True(t, claude.Format.Model.Defers, "another configuration is not affected")
}
