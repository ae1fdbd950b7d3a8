package neocode_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

const neocodeFile = "~/.neocode/config.yaml"

func TestNeoCodeServersHaveEveryField(t *testing.T) {
	m := configtest.New(t, neocodeFile, `selected_provider: any
tools:
  webfetch: {max_response_bytes: 1}
  mcp:
    servers:
      - id: " Notes "
        enabled: true
        source: STDIO
        version: v2
        stdio: {command: node, args: [notes.js, "${HOME}"], workdir: ./srv, start_timeout_sec: 7, call_timeout_sec: 9, restart_backoff_sec: 3}
        env: [{name: KEY, value_env: OUTER_KEY}, {name: MODE, value: " fast "}]
      - {id: plain, enabled: true, version: , stdio: {command: x, call_timeout_sec: -1}}
      - {id: unsaid, stdio: {command: x}}
      - {id: "off", enabled: false}
`)
	t.Setenv("OUTER_KEY", "k")
	c := m.Load(config.Options{Host: "neocode"})
	assert.Equal(t, []string{"notes", "plain"}, configtest.Enabled(c))
	notes, plain, l := c.Server("notes"), c.Server("plain"), m.Launch(c, "notes")
	assert.Equal(t, []time.Duration{7e9, 9e9, 3e9, 5e9, 15e9, 1e9},
		[]time.Duration{notes.StartTimeout, notes.CallTimeout, notes.RestartBackoff, plain.StartTimeout, plain.CallTimeout, plain.RestartBackoff})
	assert.Equal(t, []string{"node", "notes.js", "${HOME}"}, l.Argv)
	assert.Equal(t, filepath.Join(m.Dir, "srv"), l.Dir, "relative to the workspace, not to the file")
	assert.Subset(t, l.Env, []string{"KEY=k", "MODE=fast", "OUTER_KEY=k"})
	assert.True(t, notes.Required && notes.Trusted)
	assert.Contains(t, m.Findings(config.Options{Host: "neocode"}), `NeoCode skips the server "unsaid"`)

	t.Setenv("OUTER_KEY", " ")
	_, err := notes.Launch()
	require.ErrorContains(t, err, "OUTER_KEY is not set, or is blank")
}

func TestNeoCodeExposure(t *testing.T) {
	const servers = "tools:\n  mcp:\n    servers: [{id: a, enabled: true, stdio: {command: x}}, {id: b, enabled: true, stdio: {command: x}}]\n"
	m := configtest.New(t, neocodeFile, servers+`    exposure:
      allowlist: [A, " "]
      denylist: ["*.del*"]
      agents: [{agent: default, allowlist: [mcp.a.get, mcp.b]}, {agent: Coder, allowlist: []}]`)
	opts := config.Options{Host: "neocode"}
	c := m.Load(opts)
	tools := []string{"a/Get/" + configtest.ReadOnly, "a/put", "a/DELETE", "b/get"}
	assert.Equal(t, "ask deny deny deny", m.Actions(c, "", "", tools...))
	assert.Equal(t, "ask ask deny deny", m.Actions(c, "", "coder", tools...))
	assert.Equal(t, "deny deny deny deny", m.Actions(c, "", "unlisted", tools...))
	assert.Contains(t, m.Findings(opts), `NeoCode itself does not apply the rule for the agent "default"`)

	m.Write(neocodeFile, servers+"    exposure: {allowlist: [], denylist: [mcp.c.rm]}")
	c = m.Load(opts)
	assert.Equal(t, "ask ask ask ask", m.Actions(c, "", "unlisted", tools...))
	assert.ErrorContains(t, c.Warnings()[0], "matches no server")
}

func TestNeoCodeFailsFastOnABadFile(t *testing.T) {
	m := configtest.New(t)
	const on = "id: a, enabled: true, stdio: {command: x}"
	for mcp, want := range map[string]string{
		"servers: [{id: a}, {id: A}]":                                       "is used twice",
		"servers: [{enabled: false}]":                                       "needs an id",
		"servers: [{id: a, source: http}]":                                  `the source "http" is not supported`,
		"servers: [{id: a, enabled: true}]":                                 "has no stdio.command",
		"servers: [{id: a, stdio: {comand: x}}]":                            `did you mean "command"?`,
		"servers: [{id: a, stdio: {call_timeout_sec: 1.5}}]":                "a whole number",
		"servers: [{" + on + ", env: [{value: v}]}]":                        "needs a name",
		"servers: [{" + on + ", env: [{name: A}]}]":                         "exactly one of value and value_env",
		"servers: [{" + on + ", env: [{name: A, value: v, value_env: B}]}]": "exactly one of value and value_env",
		"exposure: {agents: [{agent: a}, {agent: A}]}":                      "has two rules",
		"exposure: {agents: [{agent: a, denylist: []}]}":                    `unknown key "denylist"`,
	} {
		m.Write("config.yaml", "tools: {mcp: {"+mcp+"}}")
		m.Refuses(config.Options{File: "config.yaml"}, "config.yaml:1", want)
	}
}
