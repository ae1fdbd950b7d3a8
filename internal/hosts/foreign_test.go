package hosts_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func entryWith(keys string) string { return `{"mcpServers": {"a": {"command": "a"` + keys + `}}}` }

func TestAPathSaysWhoseAFileIsWhicheverHostIsNamed(t *testing.T) {
	m := configtest.New(t)
	for name, want := range map[string]string{
		".gemini/settings.json": "gemini", ".kiro/settings/mcp.json": "kiro", ".roo/mcp.json": "roo", ".github/mcp.json": "copilot",
		".copilot/mcp-config.json": "copilot", ".codeium/windsurf/mcp_config.json": "windsurf", "claude_desktop_config.json": "claude-desktop",
	} {
		m.Write(name, entryWith(""))
		for _, named := range []string{"", "claude"} {
			assert.Equal(t, want, m.Load(config.Options{File: name, Host: named}).Files[0].Host, name)
		}
	}
}

func TestNoFileIsReadByAnotherHostsRulesInSilence(t *testing.T) {
	m := configtest.New(t)
	for _, c := range []struct{ file, content, named, host, warning string }{
		{"a.json", entryWith(`, "excludeTools": ["wipe"]`), "", "gemini", "read by the rules of Gemini CLI"},
		{"a.json", entryWith(`, "autoApprove": []`), "", "claude", `ignores the key "autoApprove" that Kiro has`},
		{"a.json", entryWith(`, "alwaysAllow": []`), "roo", "roo", "the behaviour of Roo Code is assumed"},
		{"a.json", `{"mcpServers": {"a": {"serverUrl": "https://a.example"}}}`, "", "windsurf", "read by the rules of Windsurf"},
		{"a.json", entryWith(`, "tools": ["*"]`), "", "copilot", "read by the rules of Copilot CLI"},
		{"a.json", entryWith(`, "disabled": true`), "", "claude", `ignores the key "disabled"`},
		{"a.json", entryWith(`, "trust": true, "alwaysAllow": []`), "", "gemini", `ignores the key "alwaysAllow" that Roo Code has`},
		{"a.json", entryWith(`, "includeTools": []`), "claude", "claude", `ignores the key "includeTools" that Gemini CLI has`},
		{".qwen/settings.json", entryWith(""), "", "claude", "its path does not say whose it is"},
		{".junie/mcp/mcp.json", entryWith(""), "", "claude", "its path does not say whose it is"},
	} {
		m.Write(c.file, c.content)
		loaded := m.Load(config.Options{File: c.file, Host: c.named})
		assert.Equal(t, c.host, loaded.Host.Name, c.content)
		require.ErrorContains(t, errors.Join(loaded.Warnings()...), c.warning, c.content)
	}

	m.Write("a.json", entryWith(""))
	assert.Empty(t, m.Load(config.Options{File: "a.json"}).Warnings())
	assert.Contains(t, m.Findings(config.Options{File: "a.json"}), "info a.json: this file is read by the rules of Claude Code")
	m.Write("a.json", `{"mcp": {"a": {"type": "local", "command": ["a"]}}}`)
	assert.Equal(t, "opencode", m.Load(config.Options{File: "a.json"}).Host.Name)
}

func TestAFileWithoutServersIsDiscoveredLast(t *testing.T) {
	m := configtest.New(t, ".gemini/settings.json", `{"ui": {"theme": "dark"}}`, "opencode.json", "{}",
		".opencode/opencode.jsonc", `{"mcp": {"a": {"type": "local", "command": ["a"]}}}`)
	c := m.Load(config.Options{})
	assert.Equal(t, "opencode [a] "+m.Dir, fmt.Sprint(c.Host.Name, " ", c.Names(), " ", filepath.Clean(m.Launch(c, "a").Dir)))
	assert.Len(t, c.Untrusted(), 1)
}
