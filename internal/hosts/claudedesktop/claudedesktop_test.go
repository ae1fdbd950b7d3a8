package claudedesktop_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestClaudeDesktop(t *testing.T) {
	m := configtest.New(t, "@/Claude/claude_desktop_config.json",
		`{"mcpServers": {"a": {"command": "a", "env": {"K": "${OTHER_TOKEN}"}}, "web": {"url": "https://a.example"}}}`)
	t.Setenv("OTHER_TOKEN", "other")
	c := m.Load(config.Options{Host: "claude-desktop"})
	assert.Equal(t, []string{"a"}, configtest.Enabled(c))
	assert.Contains(t, m.Launch(c, "a").Env, "K=${OTHER_TOKEN}")
	assert.NotContains(t, m.Launch(c, "a").Env, "OTHER_TOKEN=other")
}
