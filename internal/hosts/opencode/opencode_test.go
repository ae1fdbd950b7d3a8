package opencode_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

const (
	userFile   = "~/.config/opencode/opencode.json"
	twoServers = `"mcp": {"a": {"type": "local", "command": ["a"]}, "a.b": {"type": "local", "command": ["b"]}}`
)

var asOpenCode = config.Options{Host: "opencode"}

func TestLayersMergeByField(t *testing.T) {
	m := configtest.New(t,
		userFile, `{"experimental": {"mcp_timeout": 2000}, "mcp": {"a": {"type": "local", "command": ["user"], "environment": {"A": "1"}},
			"off": {"type": "remote", "url": "https://a.example"}, "mine": {"type": "local", "command": ["mine"]}}}`,
		"opencode.json", `{"mcp": {"a": {"type": "local", "command": ["json"]}, "off": {"enabled": false}}}`,
		"opencode.jsonc", `{"mcp": {"a": {"type": "local", "command": ["jsonc", "x"], "environment": {"B": "2"}},}} // last`,
		".opencode/opencode.json", `{"mcp": {"servers": {"next": {"type": "local", "command": ["n"], "timeout": {"catalog": 5, "execution": 5}},
			"idle": {"type": "local", "command": ["n"], "disabled": true}}}}`)
	c := m.Load(asOpenCode)
	assert.Equal(t, []string{"a", "mine", "next"}, configtest.Enabled(c))
	l := m.Launch(c, "a")
	assert.Equal(t, [][]string{{"jsonc", "x"}, {"A=1", "B=2"}}, [][]string{l.Argv, l.Declared})
	assert.Equal(t, []time.Duration{2 * time.Second, 5 * time.Millisecond}, []time.Duration{c.Server("a").IdleTimeout(c.Host), c.Server("next").StartTimeout})

	named := m.Load(config.Options{File: "opencode.json"})
	assert.Equal(t, []string{"a", "next"}, configtest.Enabled(named))
	assert.Len(t, named.Untrusted(), 2, "the files beside the named one were only discovered")
}

func TestABadEntryStopsOpenCodeUnlessItHasASwitch(t *testing.T) {
	m := configtest.New(t)
	for _, entry := range []string{`{"command": ["a"]}`, `{"type": "local", "command": "a"}`, `{"type": "stdio", "command": ["a"]}`, `{"type": "remote"}`, `7`} {
		m.Write("opencode.json", `{"mcp": {"a": `+entry+`}}`)
		m.Refuses(asOpenCode, "OpenCode rejects its whole configuration")
	}
	m.Write("opencode.json", `{"mcp": {"a": {"type": "local", "command": "a", "enabled": true}}}`)
	assert.Empty(t, configtest.Enabled(m.Load(asOpenCode)))
	assert.Contains(t, m.Findings(asOpenCode), "takes nothing but enabled")
}

func TestReferences(t *testing.T) {
	m := configtest.New(t, "~/key", "from home\n", ".opencode/key", "beside", ".opencode/opencode.json", `{"mcp": {"a": {"type": "local",
		"command": ["a", "{env:V}{env:UNSET}", "${V}", "${env:V}", "{file:~/key}", "{file:key}"], "environment": {"API_KEY": "{env:V}"}}}}`)
	t.Setenv("V", "v")
	assert.Equal(t, []string{"a", "v", "${V}", "$v", "from home", "beside"}, m.Launch(m.Load(config.Options{}), "a").Argv)
	findings := m.Findings(config.Options{})
	assert.Contains(t, findings, "OpenCode does not expand ${V}")
	assert.NotContains(t, findings, "holds a secret")
}

func TestTheLastRuleDecides(t *testing.T) {
	for rules, want := range map[string]string{
		`"tools": {}`:         "auto auto auto",
		`"permission": "ask"`: "ask ask ask",
		`"permission": {"*": "deny", "a_get *": "allow", "a_wipe": {"*": "deny", "?": "allow"}}`:     "auto auto deny",
		`"permission": {"*": "deny", "a_get": {"x": "deny"}, "a_wipe": {"*": "deny", "x": "allow"}}`: "ask ask deny",
		`"permission": {"*": "ask", "a_get": {"x": "allow"}}`:                                        "ask ask ask",
		`"tools": {"a": false}`:                                                "auto auto auto",
		`"tools": {"a_*": false, "a_get": true}`:                               "auto deny deny",
		`"tools": {"a_get": true, "a_*": false}`:                               "deny deny deny",
		`"tools": {"a_wipe": false}, "permission": {"*": "allow"}`:             "auto auto auto",
		`"permission": {"*": "deny", "a_b_*": "ask", "a_g?t": {"*": "allow"}}`: "auto deny ask",
		`"permission": {"a_wipe": {"prod": "deny"}, "bash": "deny"}`:           "auto auto auto",
	} {
		m := configtest.New(t, "opencode.json", "{"+rules+", "+twoServers+"}")
		assert.Equal(t, want, m.Actions(m.Load(asOpenCode), "", "", "a/get", "a/wipe", "a.b/wipe"), rules)
	}
}

func TestARuleThatMissesItsServerIsTold(t *testing.T) {
	m := configtest.New(t, "opencode.json", `{"tools": {"a": false, "mcp_a_wipe": false, "deploy": false}, `+twoServers+"}")
	findings := m.Findings(asOpenCode)
	assert.Contains(t, findings, `the rule "a" matches no tool of a`)
	assert.Contains(t, findings, `the rule "mcp_a_wipe" matches no tool of a`)
	assert.NotContains(t, findings, "deploy")
}

func TestAnAgentMayUndoTheFilesRules(t *testing.T) {
	m := configtest.New(t, "opencode.json", `{"tools": {"a_*": false, "a_get": true}, `+twoServers+`,
		"agent": {"build": {"permission": {"a_get": "ask"}}, "admin": {"tools": {"a_wipe": true}}}}`)
	c := m.Load(asOpenCode)
	for agent, want := range map[string]string{"": "ask deny", "build": "ask deny", "plan": "auto deny", "admin": "auto auto"} {
		assert.Equal(t, want, m.Actions(c, "", agent, "a/get", "a/wipe"), agent)
	}
	assert.Equal(t, "ask deny", m.Actions(m.Load(config.Options{File: "opencode.json", Host: "claude"}), "", "", "a/get", "a/wipe"))

	m.Write("mcpbench.yaml", "import: [opencode.json]\nagents: {ours: {}}")
	imported := m.Load(config.Options{})
	assert.Equal(t, "ask deny", m.Actions(imported, "", "ours", "a/get", "a/wipe"))
	assert.Equal(t, "ask", m.Actions(imported, "", "admin", "a/wipe"), "what it allows follows our policy")
}

func TestAStageKeepsTheRulesAndNoSecret(t *testing.T) {
	m := configtest.New(t, userFile, `{"plugin": ["CANARY"], "provider": {"x": "CANARY"}, "mcp": {"a": {"type": "local", "command": ["CANARY"]},
			"web": {"type": "remote", "url": "https://CANARY", "headers": {"A": "CANARY"}}}}`,
		"opencode.jsonc", `{"tools": {"a_wipe": false}, "agent": {"build": {"prompt": "CANARY", "permission": {"web_*": "ask"}}},
			"mcp": {"a": {"type": "local", "command": ["x", "CANARY"], "environment": {"A": "CANARY"}}}}`)
	staged, _ := m.Restage(m.Load(asOpenCode), "opencode")
	assert.Equal(t, []string{"bridge", "a", "winner"}, m.Launch(staged, "a").Argv)
	assert.Equal(t, "auto deny ask", m.Actions(staged, "", "", "a/get", "a/wipe", "web/get"))
}

func TestTheAgentThatOpenCodeStartsWithDecides(t *testing.T) {
	const opens = "permission:\n  a_wipe: allow\n---\nCANARY"
	for _, c := range []struct{ settings, file, content string }{
		{"", ".opencode/agent/build.md", "---\ndescription: Use it: always\n" + opens},
		{"", ".opencode/modes/build.md", "---\r\ntools: {a_wipe: true}\r\n---\r\n"},
		{"", ".opencode/agents/team/other.md", "---\nname: build\n" + opens},
		{`"default_agent": "team/lead",`, "~/.config/opencode/agents/team/lead.md", "---\n" + opens},
		{`"agent": {"build": {"disable": true}}, "agents": {"plan": {"disabled": true}},`, "~/.opencode/agent/mine.md", "---\n" + opens},
		{`"agent": {"build": {"tools": {"a_wipe": false}}},`, userFile, `{"mode": {"build": {"tools": {"a_wipe": true}}}}`},
	} {
		m := configtest.New(t, "opencode.json", `{"tools": {"a_*": false}, `+c.settings+twoServers+"}", c.file, c.content)
		assert.Equal(t, "deny auto", m.Actions(m.Load(asOpenCode), "", "", "a/get", "a/wipe"), c)
		staged, _ := m.Restage(m.Load(asOpenCode), "opencode")
		assert.Equal(t, "deny auto", m.Actions(staged, "", "", "a/get", "a/wipe"), c)
	}
}

func TestWhatIsNotImitatedIsTold(t *testing.T) {
	m := configtest.New(t, "opencode.json", `{"plugin": ["x"], `+twoServers+"}", ".opencode/plugins/mine.ts", "")
	assert.Len(t, m.Load(asOpenCode).Warnings(), 2)
	m.Write("opencode.json", `{"permission": {"{env:SERVER}_*": "allow"}, `+twoServers+"}")
	m.Refuses(asOpenCode, "does not expand the reference")
}

func TestSettingsInVariablesComeLast(t *testing.T) {
	m := configtest.New(t, "opencode.json", `{"permission": "deny", `+twoServers+"}")
	t.Setenv("OPENCODE_CONFIG_CONTENT", `{"permission": {"a_*": "ask"}, "mcp": {"c": {"type": "local", "command": ["c"]}}}`)
	t.Setenv("OPENCODE_PERMISSION", `{"a_wipe": "allow"}`)
	assert.Equal(t, "ask auto deny", m.Actions(m.Load(asOpenCode), "", "", "a/get", "a/wipe", "c/get"))
	t.Setenv("OPENCODE_DISABLE_PROJECT_CONFIG", "true")
	assert.Equal(t, []string{"c"}, configtest.Enabled(m.Load(asOpenCode)))
}
