package hosts_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// hostFiles are sound, and each is read beside the others of its host.
var hostFiles = []struct{ host, name, text string }{
	{"gemini", ".gemini/settings.json", `{"mcpServers": {"a": {"command": "x", "env": {"K": "${V:-d}"}, "includeTools": ["t"], "timeout": 5}},
		"mcp": {"allowed": ["a"]}, "tools": {"allowed": ["mcp_a_*"], "exclude": ["u"]}, "general": {"defaultApprovalMode": "plan"}}`},
	{"gemini", "~/.gemini/policies/a.toml", "[[rule]]\nmcpName = 'a'\ntoolName = ['t']\nargsPattern = 'x+'\ndecision = 'deny'\npriority = 3\nmodes = ['plan']\n"},
	{"gemini", ".gemini/.env", "V=\"a b\" # c\nexport W=1\n"},
	{"opencode", "opencode.json", `{"mcp": {"a": {"type": "local", "command": ["x", "{env:V}"]}, "r": {"type": "remote", "url": "http://a"}},
		"tools": {"a_*": false}, "permission": {"a_t": {"*": "ask"}}, "agent": {"build": {"permission": "allow"}}}`},
	{"opencode", ".opencode/agents/build.md", "---\nmode: primary\npermission:\n  a_*: deny\ntools: {a_t: true}\n---\nBe brief.\n"},
	{"kiro", ".kiro/settings/mcp.json", `{"mcpServers": {"a": {"command": "x", "autoApprove": ["*"], "disabledTools": ["t"], "timeout": 5}}}`},
	{"claude", ".mcp.json", `{"mcpServers": {"a": {"command": "mcpbench", "args": ["record", "--name", "a", "--was", "x", "--", "x"]}}}`},
	{"claude", ".claude/settings.json", `{"permissions": {"deny": ["mcp__a__t(k:v*)"], "allow": ["mcp__a"], "defaultMode": "plan"}, "hooks": {"PreToolUse": []}}`},
}

func FuzzAHostsFileIsReadOrRefused(f *testing.F) {
	for i, file := range hostFiles {
		f.Add(uint8(i), file.text)
	}
	m := configtest.New(f)
	for _, file := range hostFiles {
		m.Write(file.name, file.text)
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		m.TB = t
		file := hostFiles[int(choice)%len(hostFiles)]
		m.Write(file.name, text)
		defer m.Write(file.name, file.text)
		c, err := hosts.Load(config.Options{Host: file.host, Dir: m.Dir})
		if err != nil {
			require.NotNil(t, diag.First(err), err)
			return
		}
		if rules, err := c.Policy("", ""); err == nil {
			require.Contains(t, []string{policy.Auto, policy.Ask, policy.Deny}, rules.Decide("a", trace.Tool{Name: "t", Definition: []byte("{}")}).Action)
		}
	})
}
