package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVSCode(t *testing.T) {
	m := newMachine(t,
		"@/Code/User/mcp.json", `{"servers": {"mine": {"command": "x"}, "local": {"command": "user"}}}`,
		".env", "# comment\nexport A=\"one two\"\nB=file # why\n",
		".vscode/mcp.json", `{
		"inputs": [{"type": "promptString", "id": "app-key", "password": true}, {"id": "app", "default": "demo"}],
		"servers": {
			// "gone": {"url": "https://gone.example"},
			"local": {"command": "node", "args": ["${workspaceFolder}"], "envFile": "${workspaceFolder}/.env",
				"env": {"B": 2, "C": null}, "dev": {"watch": "dist/**/*.js"}},
			"remote": {"type": "sse", "url": "https://${input:app}.example/x", "headers": {"X-Code": "${input:app-key}"}},
		}}`)
	c := m.load(Options{Host: "vscode", Dir: ".vscode"})
	assert.Equal(t, []string{"mine", "local", "remote"}, c.Names())
	l := m.launch(c, "local")
	assert.Equal(t, []string{"node", m.dir}, l.Argv)
	assert.Equal(t, []string{"A=one two", "B=2"}, l.Declared)

	c = m.load(Options{File: ".vscode/mcp.json"})
	_, err := c.Server("remote").Launch()
	require.ErrorContains(t, err, "set the variable MCPBENCH_INPUT_APP_KEY")
	t.Setenv("MCPBENCH_INPUT_APP_KEY", "k3y")
	l = m.launch(c, "remote")
	assert.Equal(t, []string{"sse", "https://demo.example/x", "k3y"}, []string{c.Server("remote").Transport, l.URL, l.Header.Get("X-Code")})
}

func TestCursor(t *testing.T) {
	m := newMachine(t,
		"~/.cursor/mcp.json", `{"mcpServers": {"web": {"url": "https://a.example/mcp?f=a%2Cb"}}}`,
		".cursor/mcp.json", `{"mcpServers": {"local": {"command": "node", "args": ["${workspaceFolder}${/}a.mjs", "${userHome}"]}, "bad": {}}}`)
	c := m.load(Options{Host: "cursor"})
	assert.Equal(t, []string{"web", "local"}, enabled(c))
	assert.Equal(t, "https://a.example/mcp?f=a%2Cb", m.launch(c, "web").URL)
	assert.Equal(t, []string{"node", filepath.Join(m.dir, "a.mjs"), m.home}, m.launch(c, "local").Argv)
	assert.Equal(t, "ask", m.actions(c, "", "", "web/get/"+readOnly))

	m.write(".cursor/mcp.json", `{"servers": {"a": {"command": "a"}}}`)
	assert.Contains(t, m.findings(Options{}), `Cursor ignores the key "servers"`)
}

func TestClaudeDesktop(t *testing.T) {
	m := newMachine(t, "@/Claude/claude_desktop_config.json",
		`{"mcpServers": {"a": {"command": "a", "env": {"K": "${OTHER_TOKEN}"}}, "web": {"url": "https://a.example"}}}`)
	t.Setenv("OTHER_TOKEN", "other")
	c := m.load(Options{Host: "claude-desktop"})
	assert.Equal(t, []string{"a"}, enabled(c))
	assert.Contains(t, m.launch(c, "a").Env, "K=${OTHER_TOKEN}")
	assert.NotContains(t, m.launch(c, "a").Env, "OTHER_TOKEN=other")
}
