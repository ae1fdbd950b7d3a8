package assumed_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestEachHostsOwnKeysApply(t *testing.T) {
	for _, c := range []struct{ host, file, keys, variable, actions string }{
		{"kiro", ".kiro/settings/mcp.json", `"autoApprove": ["get"], "disabledTools": ["wipe"], "timeout": 5000`, "${V}", "auto ask deny"},
		{"kiro", "~/.kiro/settings/mcp.json", `"autoApprove": ["*"], "timeout": 5000`, "${V}", "auto auto auto"},
		{"roo", ".roo/mcp.json", `"alwaysAllow": ["get"], "disabledTools": ["wipe"], "timeout": 5`, "${env:V}", "auto ask deny"},
		{"copilot", "~/.copilot/mcp-config.json", `"type": "local", "tools": ["get", "add"], "timeout": 5000`, "$V", "ask ask deny"},
		{"copilot", ".github/mcp.json", `"tools": ["*"], "timeout": 5000`, "${V}", "ask ask ask"},
	} {
		t.Run(c.file, func(t *testing.T) {
			m := configtest.New(t, c.file, `{"mcpServers": {"off": {"command": "a", "disabled": true},
				"a": {"command": "a", "env": {"W": "`+c.variable+`"}, `+c.keys+`}}}`)
			t.Setenv("V", "value")
			loaded := m.Load(config.Options{Host: c.host})
			assert.Equal(t, []string{"a"}, configtest.Enabled(loaded))
			assert.Equal(t, c.actions, m.Actions(loaded, "", "", "a/get", "a/add", "a/wipe"))
			assert.Equal(t, []string{"W=value"}, m.Launch(loaded, "a").Declared)
			assert.Equal(t, 5*time.Second, loaded.Server("a").CallTimeout)
			require.ErrorContains(t, errors.Join(loaded.Warnings()...), "is assumed")
			assert.NotContains(t, m.Findings(config.Options{Host: c.host}), "ignores")
		})
	}
}

func TestWindsurfNamesItsURLItsOwnWay(t *testing.T) {
	m := configtest.New(t, "~/.codeium/windsurf/mcp_config.json",
		`{"mcpServers": {"a": {"serverUrl": "https://a.example/mcp", "disabledTools": ["wipe"]}, "bad": {"command": "b", "disabled": "maybe"}}}`)
	c := m.Load(config.Options{Host: "windsurf"})
	assert.Equal(t, "https://a.example/mcp", m.Launch(c, "a").URL)
	assert.Equal(t, "ask deny", m.Actions(c, "", "", "a/get", "a/wipe"))
	assert.True(t, c.Server("bad").Skipped)
}

func TestClinesFileIsKnownByItsName(t *testing.T) {
	m := configtest.New(t, "cline_mcp_settings.json",
		`{"mcpServers": {"a": {"type": "streamableHttp", "url": "https://a.example", "autoApprove": ["get"]}, "off": {"url": "https://b.example/mcp", "disabled": true}}}`)
	c := m.Load(config.Options{File: "cline_mcp_settings.json"})
	assert.Equal(t, []string{"a"}, configtest.Enabled(c))
	assert.Equal(t, "auto ask", m.Actions(c, "", "", "a/get", "a/wipe"))
	assert.Equal(t, config.SSE, c.Server("off").Transport)
}

func TestAnAssumedHostSaysSoForOurOwnServersToo(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	assert.ErrorContains(t, errors.Join(m.Load(config.Options{File: "mcpbench.yaml", Host: "roo"}).Warnings()...), "the behaviour of Roo Code is assumed")
}
