package config_test

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	docsJSON   = `{"mcpServers": {"docs": {"command": "sh"}}}`
	docsYAML   = "servers: {docs: {command: sh}}\n"
	denyDelete = "policy: {deny: [mcp.docs.delete*]}\n"
)

func catalogOf(server string, tools ...string) *trace.Catalog {
	c := &trace.Catalog{Server: server}
	for _, name := range tools {
		c.Tools = append(c.Tools, trace.Tool{Name: name})
	}
	return c
}

func TestNoSlipLosesADeny(t *testing.T) {
	const settings = `{"permissions": {"deny": ["mcp__docs__delete"]}, "disabledMcpjsonServers": ["docs"]}`
	for name, files := range map[string][]string{
		"the project's settings": {"mcpbench.yaml", "import: [.mcp.json]", ".mcp.json", docsJSON, ".claude/settings.json", settings},
		"the user's settings":    {"mcpbench.yaml", "import: [.mcp.json]", ".mcp.json", docsJSON, "~/.claude/settings.json", settings},
		"the user's Codex file": {
			"mcpbench.yaml", "import: [.codex/config.toml]", ".codex/config.toml", "[mcp_servers.docs]\ncommand = 'sh'",
			"~/.codex/config.toml", "[mcp_servers.docs]\ncommand = 'x'\ndisabled_tools = ['delete']",
		},
		"config.yml": {"mcpbench.yaml", docsYAML, "@/mcpbench/config.yml", denyDelete},
		"a copy of the project's server": {
			"mcpbench.yaml", "servers: {old: {command: sh}, docs: {command: sh}}", configtest.OrganisationFile, "policy: {deny: [mcp.old.delete]}",
		},
		"the address of credentials": {
			"mcpbench.yaml", "servers: {docs: {url: 'https://a.example'}}",
			configtest.OrganisationFile, "policy: {deny: [mcp.old.delete]}\ncredentials: {old: {url: 'https://a.example'}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := configtest.New(t, files...)
			assert.Equal(t, "deny ask", m.Actions(m.Load(config.Options{}), "", "", "docs/delete", "docs/edit"))
		})
	}
}

func TestRulesThatGoUnreadAreTold(t *testing.T) {
	for _, name := range []string{"mcpbench.yml", ".mcpbench.yaml", "mcp-bench.yaml", "mcpbench.yaml.txt", ".mcpbench/config.yaml"} {
		t.Run(name, func(t *testing.T) {
			configtest.New(t, ".mcp.json", docsJSON, name, denyDelete).Refuses(config.Options{}, "mcpbench does not read it")
		})
	}
	for name, content := range map[string]string{
		"@/mcpbench/policy.yaml": denyDelete, "@/mcpbench.yaml": denyDelete, "~/.mcpbench/config.yaml": denyDelete, "/etc/mcpbench/confg.yaml": denyDelete,
		".claude/settings.json": `{"permission": {"deny": ["mcp__docs"]}}`, ".claude/settings.local.json": `{"permissions": {"denied": ["mcp__docs"]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			warnings := configtest.New(t, ".mcp.json", docsJSON, name, content).Load(config.Options{}).Warnings()
			assert.ErrorContains(t, errors.Join(warnings...), filepath.Base(name))
		})
	}
}

func TestServeFindsTheUsersLayerWithoutTheVariableThatMovedIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the variable moves nothing here")
	}
	m := configtest.New(t, "mcpbench.yaml", docsYAML, "~/dotfiles/mcpbench/config.yaml", denyDelete)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(m.Home, "dotfiles"))
	m.Load(config.Options{})
	t.Setenv("XDG_CONFIG_HOME", "")
	assert.Equal(t, "deny", m.Actions(m.Load(config.Options{Fronted: true}), "", "", "docs/delete"))
}

func TestADenyThatForbidsNothingIsTold(t *testing.T) {
	m := configtest.New(t, ".mcp.json", docsJSON, ".claude/settings.json", `{"permissions": {"deny": ["mcp__docs__delet", "mcp__docs__edit"]}}`,
		configtest.UserFile, "policy: {deny: [mcp.docs.deletes, mcp.*.drop, mcp.wiki.delete*, mcp.wiki.purge]}")
	c := m.Load(config.Options{})
	warnings := c.IdleDenies(catalogOf("docs", "delete", "edit"))
	require.Len(t, warnings, 3)
	require.ErrorContains(t, warnings[0], `did you mean "mcp.docs.delete"`)
	require.ErrorContains(t, warnings[1], `the deny "mcp.wiki.delete*" misses the server "docs"`)
	require.ErrorContains(t, warnings[2], `did you mean "mcp__docs__delete"`)
	assert.Empty(t, c.IdleDenies(&trace.Catalog{Server: "docs", Incomplete: "it is down"}))

	m.Write(".mcp.json", `{"mcpServers": {"docs": {"command": "sh"}, "w": {"command": "npx", "args": ["@acme/wiki-mcp@1.0.0"]}}}`)
	assert.ErrorContains(t, errors.Join(m.Load(config.Options{}).Warnings()...), "looks like wiki")
}

func TestCheckWarnsOfAPackageWithNoPinnedVersion(t *testing.T) {
	m := configtest.New(t)
	warns := func(command string) bool {
		argv := strings.Fields(command)
		m.Write("mcpbench.yaml", "servers: {s: {command: "+argv[0]+", args: "+doc.QuoteList(argv[1:])+"}}")
		return strings.Contains(m.Findings(config.Options{}), "no pinned version")
	}
	for _, command := range []string{
		"npx -y @a/b", "npx a@latest", "npx a@^1.2.3", "npx a@1", "bunx a@1.x", "pnpm dlx a", "cmd /c npx.cmd -y a", "npx -p a b@1.2.3",
		"uvx a", "uvx --python 3.12 a>=1.0", "uvx --from git+https://a.example/b c", "pipx run a", "go run a.example/b@latest",
		"docker run -i --rm -e A=1 -p 80:80 a", "podman run localhost:5000/a:latest", "mcpbench record -- npx a",
	} {
		assert.True(t, warns(command), command)
	}
	for _, command := range []string{
		"npx -y @a/b@1.2.3", "npx --package=a@2026.8.31 b", "npx ./local", "npx --no-install a", "uvx a==1.2", "uvx a@1.2.3 b", "go run ./cmd/a",
		"go run a.example/b@v1.2.3", "docker run -i --rm -v a:b a:1.2", "docker run a@sha256:ab", "node a.js", "npx",
	} {
		assert.False(t, warns(command), command)
	}
	m.Write("mcpbench.yaml", "servers: {a: {command: npx, args: [a]}, b: {command: npx, args: [b]}, c: {command: uvx, args: [c]}}")
	findings := m.Findings(config.Options{})
	assert.Equal(t, 1, strings.Count(findings, "no pinned version"))
	assert.Contains(t, findings, `no pinned version; the same goes for "b", "c"`)
}

func TestApplyKeepsWhatTheUsersCodexFileHides(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", docsYAML+denyDelete, "~/.codex/config.toml", "[mcp_servers.docs]\ncommand = 'sh'\ndisabled_tools = ['purge']",
		".codex/config.toml", "[mcp_servers.docs]\ncommand = 'sh'\ndefault_tools_approval_mode = 'approve'\n")
	a, err := m.Load(config.Options{}).Apply(config.ApplyOptions{Host: "codex", Tools: func(*config.Config, *config.Server) ([]trace.Tool, error) {
		return catalogOf("docs", "delete", "edit", "purge").Tools, nil
	}})
	require.NoError(t, err)
	require.NoError(t, a.Editors[0].Save())
	assert.Equal(t, "deny deny ask", m.Actions(m.Load(config.Options{File: ".codex/config.toml"}), "", "", "docs/delete", "docs/purge", "docs/edit"))
	assert.Contains(t, m.Findings(config.Options{}), "only for the tools that its files name")
}
