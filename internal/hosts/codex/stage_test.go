package codex_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestCodexsStageKeepsItsMergeAndTakesAScenariosServers(t *testing.T) {
	m := configtest.New(t,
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
	inline := m.Inline(`{servers: {docs: {fake: a.yaml, required: true}, added: {fake: a.yaml}}, policy: {deny: [mcp.added]}}`)
	c := m.Load(config.Options{Host: "codex", Inline: inline, Flags: config.Flags{Disable: []string{"mail"}}})
	staged, stage := m.Restage(c, "codex")

	tools := []string{"docs/wipe", "docs/find", "docs/other"}
	assert.Equal(t, m.Actions(c, "", "", tools...), m.Actions(staged, "", "", tools...))
	assert.Equal(t, []string{"docs", "added"}, staged.Names())
	assert.Equal(t, []string{"bridge", "docs", "winner"}, m.Launch(staged, "docs").Argv)
	assert.True(t, staged.Server("docs").Required)
	assert.Equal(t, 1500*time.Millisecond, staged.Server("docs").CallTimeout)
	require.Len(t, stage.Notes, 1)
	assert.Contains(t, stage.Notes[0], "only the host's own rules apply")
}
