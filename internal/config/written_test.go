package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func shown(values []config.Value) (text string) {
	for _, v := range values {
		text += v.Key + "=" + v.Text + "\n"
	}
	return text
}

func TestOnlyAChangeInHowAServerIsReachedChangesItsDigest(t *testing.T) {
	m := configtest.New(t, configtest.UserFile, "credentials: {s: {env: {KEY: k3y-of-the-user}}}")
	server := func(entry string) *config.Server {
		m.Write("mcpbench.yaml", "servers: {s: {"+entry+"}}")
		return m.Load(config.Options{}).Server("s")
	}
	const env = `env: {MODE: readonly, TOKEN: "${T}"}`
	plain := server("command: node, args: [a b, c], " + env)
	assert.NotRegexp(t, "readonly|KEY", shown(plain.Written()))
	for entry, same := range map[string]bool{
		`call_timeout: 1s, env: {TOKEN: "${T}", MODE: readonly}, command: node, args: [a b, c]`: true,
		"command: mcpbench, args: [record, --name, s, --, node, a b, c], " + env:                true,
		"command: mcpbench, args: [record, --fault, crash, --, node, a b, c], " + env:           false,
		"command: ./mcpbench, args: [record, --, node, a b, c], " + env:                         false,
		"command: node, args: [a, b, c], " + env:                                                false,
		`command: node, args: [a b, c], env: {MODE: admin, TOKEN: "${T}"}`:                      false,
		`command: node, args: [a b, c], env: {MODE: readonly, TOKEN: "${U}"}`:                   false,
	} {
		assert.Equal(t, same, server(entry).ReachDigest() == plain.ReachDigest(), entry)
	}
}

func TestProjectOnlyLeavesOutWhatIsNotCommitted(t *testing.T) {
	const denies = `{"permissions": {"deny": ["mcp__docs__%s"]}}`
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"docs": {"command": "a"}}}`, "../.mcp.json", `{"mcpServers": {"above": {"command": "a"}}}`,
		".claude/settings.json", fmt.Sprintf(denies, "a"), ".claude/settings.local.json", fmt.Sprintf(denies, "b"),
		"~/.claude/settings.json", fmt.Sprintf(denies, "c"), configtest.UserFile, "policy: {deny: [mcp.docs.d]}")
	t.Setenv("MCP_TIMEOUT", "1")
	c := m.Load(config.Options{Host: "claude", ProjectOnly: true})
	assert.Equal(t, []string{"docs"}, c.Names())
	assert.Equal(t, "deny ask ask ask", m.Actions(c, "", "", "docs/a", "docs/b", "docs/c", "docs/d"))
	assert.Equal(t, c.Host.StartTimeout, c.Server("docs").StartTimeout)
}

func TestAnEntryThatRunsServeIsKnownAsAGateway(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {
		"a": {"command": "npx", "args": ["-y", "mcpbench@1.2", "--db", "x", "serve", "--defer", "--profile=review", "--config", "our.yaml", "--deny", "mcp.x"]},
		"b": {"command": "mcpbench", "args": ["fake", "serve"]},
		"c": {"command": "other", "args": ["serve"]}}}`)
	c := m.Load(config.Options{})
	g := c.Server("a").Gateway()
	require.NotNil(t, g)
	assert.Equal(t, []string{"review", filepath.Join(m.Dir, "our.yaml"), "mcp.x"}, []string{g.Profile, g.File, g.Deny[0]})
	assert.True(t, g.Defer)
	assert.Nil(t, c.Server("b").Gateway())
	assert.Nil(t, c.Server("c").Gateway())
}

func TestAnotherVariableChangesTheDigestWhereASecretMayStand(t *testing.T) {
	m := configtest.New(t)
	for _, entry := range []string{
		`command: a, env: {API_KEY: "${USER:-}:${NAME:-}"}`, `command: a, args: [--password, "${USER:-}:${NAME:-}"]`,
		`command: a, args: ["postgres://app:${NAME}-1@db"]`, `url: "https://a.example/mcp?token=${USER}.${NAME}"`,
	} {
		digest := func(name string) string {
			m.Write("mcpbench.yaml", "servers: {s: {"+strings.Replace(entry, "NAME", name, 1)+"}}")
			return m.Load(config.Options{}).Server("s").ReachDigest()
		}
		assert.NotEqual(t, digest("READER"), digest("ADMIN"), entry)
	}
}
