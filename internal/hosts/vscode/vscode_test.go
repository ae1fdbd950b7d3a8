package vscode_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestVSCode(t *testing.T) {
	m := configtest.New(t,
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
	c := m.Load(config.Options{Host: "vscode", Dir: ".vscode"})
	assert.Equal(t, []string{"mine", "local", "remote"}, c.Names())
	l := m.Launch(c, "local")
	assert.Equal(t, []string{"node", m.Dir}, l.Argv)
	assert.Equal(t, []string{"A=one two", "B=2"}, l.Declared)

	c = m.Load(config.Options{File: ".vscode/mcp.json"})
	_, err := c.Server("remote").Launch()
	require.ErrorContains(t, err, "set the variable MCPBENCH_INPUT_APP_KEY")
	t.Setenv("MCPBENCH_INPUT_APP_KEY", "k3y")
	l = m.Launch(c, "remote")
	assert.Equal(t, []string{"sse", "https://demo.example/x", "k3y"}, []string{c.Server("remote").Transport, l.URL, l.Header.Get("X-Code")})
}

func TestVSCodeExpandsATildeAndRunsAReadUnasked(t *testing.T) {
	m := configtest.New(t, ".vscode/mcp.json", `{"servers": {"a": {"command": "~/srv", "args": ["~", "~/data/", "~other", "x=~/y"], "cwd": "~/work"}}}`)
	c := m.Load(config.Options{Host: "vscode"})
	l := m.Launch(c, "a")
	assert.Equal(t, []string{m.Home + "/srv", m.Home, m.Home + "/data/", "~other", "x=~/y"}, l.Argv)
	assert.Equal(t, m.Home+"/work", l.Dir)
	assert.Equal(t, "ask auto auto", m.Actions(c, "", "", "a/x", "a/x/"+configtest.ReadOnly, "a/x/"+configtest.ReadOnly+`,"destructiveHint":true`))
}

func TestOnlyAnInputThatIsNotDeclaredIsAnError(t *testing.T) {
	m := configtest.New(t, ".vscode/mcp.json", `{"inputs": [{"id": "key"}], "servers": {
		"a": {"url": "https://a.example/${input:key}"},
		"b": {"url": "https://b.example/${input:kye}"}}}`)
	findings := m.Findings(config.Options{File: ".vscode/mcp.json"})
	assert.Contains(t, findings, `warning .vscode/mcp.json:2: the input "key"`)
	assert.Contains(t, findings, `error .vscode/mcp.json:3: the input "kye"`)
}

func TestVSCodeApprovesAllOnlyFromTheUsersSettings(t *testing.T) {
	const all, read = `{"chat.tools.global.autoApprove": true}`, "a/find/" + configtest.ReadOnly
	m := configtest.New(t, ".vscode/mcp.json", `{"servers": {"a": {"command": "x"}, "b": {"command": "y"}}}`, ".vscode/settings.json", all)
	actions := func() string {
		return m.Actions(m.Load(config.Options{Host: "vscode"}), "", "", "a/edit", "a/drop", "b/drop", read)
	}
	assert.Equal(t, "ask ask ask auto", actions())
	m.Write("@/Code/User/settings.json", all, ".vscode/settings.json", "")
	assert.Equal(t, "auto auto auto auto", actions())
	m.Write(".vscode/settings.json", `{"chat.tools.eligibleForAutoApproval": {"a/drop": false, "find": false, "edit": true}}`)
	assert.Equal(t, "auto ask auto ask", actions())
}
