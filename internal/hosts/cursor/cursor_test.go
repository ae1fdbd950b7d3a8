package cursor_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestCursor(t *testing.T) {
	m := configtest.New(t,
		"~/.cursor/mcp.json", `{"mcpServers": {"web": {"url": "https://a.example/mcp?f=a%2Cb"}}}`,
		".cursor/mcp.json", `{"mcpServers": {"local": {"command": "node", "args": ["${workspaceFolder}${/}a.mjs", "${userHome}"]}, "bad": {}}}`)
	c := m.Load(config.Options{Host: "cursor"})
	assert.Equal(t, []string{"web", "local"}, configtest.Enabled(c))
	assert.Equal(t, "https://a.example/mcp?f=a%2Cb", m.Launch(c, "web").URL)
	assert.Equal(t, []string{"node", filepath.Join(m.Dir, "a.mjs"), m.Home}, m.Launch(c, "local").Argv)
	assert.Equal(t, "ask", m.Actions(c, "", "", "web/get/"+configtest.ReadOnly))

	m.Write(".cursor/mcp.json", `{"servers": {"a": {"command": "a"}}}`)
	assert.Contains(t, m.Findings(config.Options{}), `Cursor ignores the key "servers"`)
}
