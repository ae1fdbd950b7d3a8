package claude_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

const (
	managedSettings = "/etc/claude-code/managed-settings.json"
	dropIns         = "/etc/claude-code/managed-settings.d/"
	userSettings    = "~/.claude/settings.json"
)

func TestManagedSettingsDecideWhichRulesCount(t *testing.T) {
	const (
		onlyManaged = `{"allowManagedPermissionRulesOnly": true}`
		denyA       = `{"permissions": {"deny": ["mcp__db__a"]}}`
		ownRules    = `{"permissions": {"deny": ["mcp__db__a"], "allow": ["mcp__db__b"]}}`
		bypass      = `{"permissions": {"defaultMode": "bypassPermissions"}}`
	)
	for _, c := range []struct {
		want  string
		files []string
	}{
		{"deny ask", []string{dropIns + "10.json", denyA}},
		{"ask ask", []string{dropIns + ".hidden.json", denyA, dropIns + "10.json.off", denyA}},
		{"ask ask", []string{managedSettings, onlyManaged, userSettings, ownRules}},
		{"deny ask", []string{managedSettings, denyA, dropIns + "10.json", onlyManaged, userSettings, ownRules}},
		{"deny auto", []string{dropIns + "10.json", onlyManaged, dropIns + "20.json", `{"allowManagedPermissionRulesOnly": false}`, userSettings, ownRules}},
		{"deny auto", []string{".claude/settings.json", onlyManaged, userSettings, ownRules}},
		{"auto auto", []string{managedSettings, onlyManaged, userSettings, bypass}},
		{"ask ask", []string{managedSettings, `{"permissions": {"disableBypassPermissionsMode": "disable"}}`, userSettings, bypass}},
	} {
		m := configtest.New(t, append(c.files, ".mcp.json", `{"mcpServers": {"db": {"command": "x"}}}`)...)
		assert.Equal(t, c.want, m.Actions(m.Load(asClaude), "", "", "db/a", "db/b"), c.files)
	}
}

func TestServerListsExpandVariablesAndIgnoreADotAfterTheHost(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {
		"db": {"command": "/opt/srv"}, "kept": {"command": "/usr/srv"},
		"web": {"type": "http", "url": "https://a.example.:9/mcp"}, "other": {"type": "http", "url": "https://b.example/mcp"}}}`,
		managedSettings, `{"deniedMcpServers": [
			{"serverCommand": ["${TOOLS}/srv"]}, {"serverUrl": "https://a.example:9/*"}, {"serverUrl": "https://${UNSET_HERE:-b}.example./*"}]}`)
	t.Setenv("TOOLS", "/opt")
	assert.Equal(t, []string{"kept"}, configtest.Enabled(m.Load(asClaude)))
}
