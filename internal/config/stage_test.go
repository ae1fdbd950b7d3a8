package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// restage stages a host's files, checks that no CANARY is in them, and loads
// them as that host would. A route's last argument says which entry it is.
func (m *machine) restage(c *Config, host string) (*Config, *Stage) {
	root, err := filepath.EvalSymlinks(m.TempDir())
	require.NoError(m, err)
	stage, err := c.Stage(root, host, func(s *Server, transport string, shadowed error) (Route, error) {
		if transport != stdio {
			return Route{URL: "http://127.0.0.1:1/" + s.Name, Header: "X-Key", Value: "k"}, nil
		}
		return Route{Argv: []string{"bridge", s.Name, map[bool]string{true: "winner", false: "shadowed"}[shadowed == nil]}}, nil
	})
	require.NoError(m, err)
	require.NoError(m, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			assert.NotContains(m, string(content), "CANARY", path)
		}
		return err
	}))
	m.Setenv("HOME", stage.Home)
	return m.load(Options{Dir: stage.Dir, Host: host}), stage
}

func TestClaudesStageKeepsLayersAndRulesAndNothingElse(t *testing.T) {
	m := newMachine(t,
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
	c := m.load(Options{Host: "claude"})
	staged, stage := m.restage(c, "claude")

	tools := []string{"docs/wipe", "docs/find", "wiki/find", "mail/send"}
	assert.Equal(t, m.actions(c, "", "", tools...), m.actions(staged, "", "", tools...))
	assert.Equal(t, []string{"bridge", "docs", "winner"}, m.launch(staged, "docs").Argv)
	assert.Len(t, staged.Server("docs").shadows, 1)
	assert.Equal(t, "http://127.0.0.1:1/wiki", m.launch(staged, "wiki").URL)
	assert.False(t, staged.Server("mail").Enabled)
	assert.Equal(t, []time.Duration{7 * time.Second, 4 * time.Second}, []time.Duration{staged.Server("docs").StartTimeout, staged.Server("docs").CallTimeout})
	assert.Equal(t, []string{"the hooks in settings.json were not run"}, stage.Notes)
}

func TestCodexsStageKeepsItsMergeAndTakesAScenariosServers(t *testing.T) {
	m := newMachine(t,
		"~/.codex/config.toml", `notify = ["CANARY"]
			[model_providers.own]
			experimental_bearer_token = "CANARY"
			[projects."<project>"]
			trust_level = "trusted"
			[mcp_servers.docs]
			command = "old"
			env = {TOKEN = "CANARY"}
			disabled_tools = ["wipe"]
			[mcp_servers.mail]
			command = "mail"`,
		".codex/config.toml", "[mcp_servers.docs]\ncommand = \"new\"\ntool_timeout_sec = 1.5\ntools.find.approval_mode = \"approve\"",
	)
	var inline Spec
	node, err := doc.ParseYAML("s.yaml", `{servers: {docs: {fake: a.yaml, required: true}, added: {fake: a.yaml}}, policy: {deny: [mcp.added]}}`)
	require.NoError(t, err)
	require.NoError(t, doc.Decode(node, &inline))
	c := m.load(Options{Host: "codex", Inline: &inline, Flags: Flags{Disable: []string{"mail"}}})
	staged, stage := m.restage(c, "codex")

	tools := []string{"docs/wipe", "docs/find", "docs/other"}
	assert.Equal(t, m.actions(c, "", "", tools...), m.actions(staged, "", "", tools...))
	assert.Equal(t, []string{"docs", "added"}, staged.Names())
	assert.Equal(t, []string{"bridge", "docs", "winner"}, m.launch(staged, "docs").Argv)
	assert.True(t, staged.Server("docs").Required)
	assert.Equal(t, 1500*time.Millisecond, staged.Server("docs").CallTimeout)
	require.Len(t, stage.Notes, 1)
	assert.Contains(t, stage.Notes[0], "only the host's own rules apply")
}

func TestAServerOfTheOrganisationCannotBeStaged(t *testing.T) {
	m := newMachine(t, "/etc/claude-code/managed-mcp.json", `{"mcpServers": {"corp": {"command": "corp"}}}`)
	_, err := m.load(Options{Host: "claude"}).Stage(t.TempDir(), "claude", func(*Server, string, error) (Route, error) {
		return Route{Argv: []string{"bridge"}}, nil
	})
	require.ErrorContains(t, err, "past the tap")
}
