package hosts_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/analysis/budget"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/hosts/internal/mcpjson"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// quill is a made-up host, in one value.
var quill = &config.Format{
	Host: host.WithAssumedLimits(host.Host{
		Name: "quill", Title: "Quill",
		Model: host.Model{Rewrite: &host.Rewrite{Name: func(server, tool string) string { return tool + "_of_" + server }}},
		Syntax: &host.Syntax{File: ".quill/mcp.json", Write: func(choices []host.Choice) string {
			return host.AllowList(choices, "tools")
		}},
	}),
	ProjectFile: ".quill/mcp.json",
	ServersKey:  "mcpServers",
	Asks:        policy.Never,
	Read: func(r *config.Reader) {
		for _, f := range mcpjson.Files(r, machine.Home(".quill", "mcp.json")) {
			mcpjson.Servers(r, f.Root, f.Scope, nil)
		}
	},
}

func TestAHostIsOneValueAndOneLine(t *testing.T) {
	known := hosts.All
	t.Cleanup(func() { hosts.All = known })
	hosts.All = append(slices.Clone(known), quill)

	m := configtest.New(t)
	m.Refuses(config.Options{}, ".quill/mcp.json")
	m.Refuses(config.Options{Host: "quil"}, `did you mean "quill"?`)
	assert.Contains(t, hosts.WithSyntax(), "quill")
	assert.NotContains(t, hosts.Drivable(), "quill")

	m.Write("~/.quill/mcp.json", `{"mcpServers": {"mail": {"url": "https://mail.example"}}}`,
		".quill/mcp.json", `{"mcpServers": {"docs": {"command": "docs", "args": ["${AS_WRITTEN}"], "colour": "red"}}}`)
	c := m.Load(config.Options{})
	assert.Same(t, hosts.Named("quill"), c.Host, "it is discovered")
	assert.Equal(t, []string{"docs", "${AS_WRITTEN}"}, m.Launch(c, "docs").Argv)
	assert.Equal(t, "auto", m.Actions(c, "", "", "docs/wipe"))
	assert.Contains(t, m.Findings(config.Options{}), `Quill ignores the key "colour"`)
	assert.Equal(t, []string{"mail", "docs"}, m.Load(config.Options{Host: "quill"}).Names())

	assert.Len(t, c.Untrusted(), 1)
	m.Pin(config.Options{})
	assert.Empty(t, m.Load(config.Options{}).Untrusted())

	docs := &trace.Catalog{Server: "docs", Tools: []trace.Tool{{Name: "find", Definition: []byte(`{"inputSchema":{"type":"object"}}`)}}}
	counted := budget.New([]budget.Setup{{Host: c.Host, Catalogs: []*trace.Catalog{docs}}}, budget.Options{Counter: tokens.O200k, Window: 1000})
	assert.Equal(t, "quill", counted.Profiles[0].Host)
	assert.Equal(t, tokens.O200k.Text(`{"name":"find_of_docs","description":"","input_schema":{"type":"object"}}`), counted.Profiles[0].Tokens)
}

func TestEveryHostIsComplete(t *testing.T) {
	names := hosts.Names()
	slices.Sort(names)
	assert.Len(t, slices.Compact(names), len(hosts.All)+1, "a name is used twice")
	for _, f := range hosts.All {
		assert.NotContains(t, []string{f.Name, f.Title, f.Checked}, "", f.Name)
		assert.True(t, f.Read != nil && f.Asks != nil, f.Name)
		assert.True(t, f.ProjectFile != "" || f.Recognise != nil, "no file can be told as %s's", f.Name)
		assert.True(t, f.StartTimeout > 0 && f.CallTimeout > 0 && f.StartAttempts > 0, f.Name)
		if f.Capabilities != "" {
			require.NoError(t, json.Unmarshal([]byte(f.Capabilities), new(mcp.ClientCapabilities)), f.Name)
		}
		assert.Equal(t, f.Program != nil, f.Stage != nil, "%s needs both to be driven", f.Name)
	}
}

func TestEachHostNamesToolsItsOwnWay(t *testing.T) {
	for name, want := range map[string]string{
		"mcpbench": "mcp__My-docs.v2__find page",
		"claude":   "mcp__My-docs_v2__find_page",
		"codex":    "mcp__My_docs_v2__find_page",
		"neocode":  "mcp.my-docs.v2.find page",
		"docker":   "find page",
		"gemini":   "mcp_My-docs.v2_find_page",
		"opencode": "My-docs_v2_find_page",
	} {
		got, ok := hosts.Named(name).Model.ToolName("My-docs.v2", "find page")
		assert.True(t, ok, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAHostFileIsFoundByItselfFromASubfolder(t *testing.T) {
	m := configtest.New(t, "src/x", "")
	_, err := hosts.Load(config.Options{})
	require.ErrorIs(t, err, config.ErrNotFound)
	m.Write(".cursor/mcp.json", `{"mcpServers": {"b": {"command": "b"}}}`, ".mcp.json", `{"mcpServers": {"a": {"command": "a"}}}`)
	c := m.Load(config.Options{Dir: "src"})
	assert.Equal(t, []any{"claude", []string{"a"}, m.Dir}, []any{c.Host.Name, c.Names(), m.Launch(c, "a").Dir})
	require.Len(t, c.Files, 1)
	f := c.Files[0]
	assert.Equal(t, []any{filepath.Join(m.Dir, ".mcp.json"), "claude", config.Project, ".mcp.json"}, []any{f.Path, f.Host, f.Scope, f.Pos.File})
	assert.Contains(t, m.Findings(config.Options{}), "this file was not read [choose it with --host cursor]")
}

func TestAFormatIsToldByContentWhenTheNameSaysNothing(t *testing.T) {
	m := configtest.New(t)
	for content, want := range map[string]string{
		"servers: {a: {command: a}}":                              "mcpbench",
		`{"servers": {"a": {"fake": "a"}}}`:                       "mcpbench",
		`{"servers": {"a": {"command": "a"}}}`:                    "vscode",
		"\ufeff" + `{"mcpServers": {"a": {"command": "a"}}}`:      "claude",
		`{"mcpServers": {"a": {"url": "https://a.example"}}}`:     "cursor",
		"model = 'x'\r\n[mcp_servers.a]\r\ncommand = 'a'":         "codex",
		"registry: {a: {image: a}}":                               "docker",
		"tools: {mcp: {servers: [{id: a, stdio: {command: a}}]}}": "neocode",
	} {
		m.Write("settings", content)
		c := m.Load(config.Options{File: "settings"})
		assert.Equal(t, []any{want, []string{"a"}}, []any{c.Host.Name, c.Names()}, content)
	}
}

func TestTheSurerMatchWins(t *testing.T) {
	m := configtest.New(t)
	const servers = `"mcpServers": {"a": {"command": "a", "args": ["${env:A}"]}}`
	for _, c := range []struct{ file, content, want string }{
		{"a.json", "{" + servers + "}", "cursor"},
		{"a.json", `{"projects": {}, ` + servers + "}", "claude"},
		{"claude_desktop_config.json", "{" + servers + "}", "claude-desktop"},
		{"a.toml", "[projects]\n[mcp_servers.a]\ncommand = 'a'", "codex"},
	} {
		m.Write(c.file, c.content)
		assert.Equal(t, c.want, m.Load(config.Options{File: c.file}).Host.Name, c.content)
	}
}

func TestAHostAsksInItsOwnWayAboutTheServersOfAnothersFile(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "a"}}}`,
		".claude/settings.json", `{"permissions": {"ask": ["mcp__a__get"], "allow": ["mcp__a__wipe"]}}`)
	tools := []string{`a/add/"destructiveHint":false,"openWorldHint":false`, "a/get/" + configtest.ReadOnly, "a/wipe"}
	for name, want := range map[string]string{"claude": "ask ask auto", "codex": "auto auto ask", "vscode": "ask auto ask"} {
		assert.Equal(t, want, m.Actions(m.Load(config.Options{File: ".mcp.json", Host: name}), "", "", tools...), name)
	}
}

func TestOnlyOurOwnHostPassesOnAProxyAndNeverItsLogin(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	t.Setenv("HTTPS_PROXY", "http://proxy.example:3128")
	t.Setenv("HTTP_PROXY", "http://me:hunter2@proxy.example:3128")
	env := m.Launch(m.Load(config.Options{}), "a").Env
	assert.Contains(t, env, "HTTPS_PROXY=http://proxy.example:3128")
	assert.NotContains(t, strings.Join(env, " "), "hunter2")
	assert.NotContains(t, strings.Join(m.Launch(m.Load(config.Options{Host: "codex"}), "a").Env, " "), "proxy.example")
}

func TestADenyInAnotherHostsFileIsNotEnforced(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "a"}}}`, ".claude/settings.json", `{"permissions": {"deny": ["mcp__a__wipe"]}}`)
	gaps := func(name string) []*config.Gap {
		e, err := m.Load(config.Options{File: ".mcp.json", Host: name}).Enforcement("", "")
		require.NoError(t, err)
		return e.Gaps(map[string][]trace.Tool{"a": {{Name: "wipe", Definition: []byte("{}")}}})
	}
	assert.Empty(t, gaps("claude"))
	assert.Len(t, gaps("codex"), 1)
	m.Write("~/.codex/config.toml", "[mcp_servers.a]\ncommand = 'a'\ndisabled_tools = ['wipe']")
	assert.Empty(t, gaps("codex"), "its own file has the rule too")
}
