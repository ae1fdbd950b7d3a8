package codex_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

const (
	codexUser    = "~/.codex/config.toml"
	codexProject = ".codex/config.toml"
	codexTrust   = "[projects.'<project>']\ntrust_level = 'trusted'\n"
)

var asCodex = config.Options{Host: "codex"}

func TestCodexMergesLayersByField(t *testing.T) {
	m := configtest.New(t,
		"/etc/codex/config.toml", "[mcp_servers.a]\ncommand = 'system'\nrequired = true\nenv = {A = 'system', B = 'system'}",
		codexUser, codexTrust+"[mcp_servers.a]\nargs = ['one', 'two']\n[mcp_servers.b]\ncommand = 'b'\n[mcp_servers.c]\ncommand = 'c'",
		"~/.codex/quick.config.toml", "[mcp_servers.a]\ntool_timeout_sec = 1.5",
		codexProject, "[mcp_servers.a]\nargs = ['three']\nenv.B = 'project'\n[mcp_servers.b]\nenabled = false")
	c := m.Load(config.Options{Host: "codex", Profile: "quick"})
	a, l := c.Server("a"), m.Launch(c, "a")
	assert.Equal(t, []string{"system", "three"}, l.Argv)
	assert.Equal(t, []string{"A=system", "B=project"}, l.Declared)
	assert.Equal(t, []any{true, 1500 * time.Millisecond, false}, []any{a.Required, a.CallTimeout, a.Trusted})
	assert.Equal(t, []string{"a", "c"}, configtest.Enabled(c))
	assert.Equal(t, []string{"quick"}, c.Profiles())
	require.ErrorContains(t, c.Warnings()[0], "it still gets A from")
	assert.Equal(t, []string{"a", "b"}, m.Load(config.Options{File: codexProject}).Names())
}

func TestCodexIgnoresAProjectThatItDoesNotTrust(t *testing.T) {
	m := configtest.New(t, codexUser, "[mcp_servers.a]\ncommand = 'user'", codexProject, "[mcp_servers.a]\ncommand = 'project'\n[mcp_servers.b]\ncommand = 'b'")
	c := m.Load(asCodex)
	assert.Equal(t, []string{"a"}, configtest.Enabled(c))
	assert.Equal(t, []string{"user"}, m.Launch(c, "a").Argv)
	require.ErrorContains(t, c.Warnings()[0], "Codex ignores this file until it trusts the project")
}

func TestCodexFields(t *testing.T) {
	m := configtest.New(t, codexProject, `#:schema https://example.com/schema.json
[profiles.old]
approval_policy = "never"
[[skills.config]]
path = "docs"
[mcp_servers.local]
command = "./srv"
cwd = "tools"
args = [
  "-lc",
  "cd \"$(pwd)\" ${HOME}",
]
env_vars = ["PASSED", {name = "UNSET_HERE", source = "local"}]
startup_timeout_ms = 100
startup_timeout_sec = 12
colour = "red"
[mcp_servers.local.env]
LIST = "Z*,$TMP"
[mcp_servers.web]
url = "https://a.example/mcp"
auth = "oauth"
bearer_token_env_var = "PASSED"
env_http_headers = {X-Absent = "UNSET_HERE"}
http_headers = {X-Team = "blue"}
[mcp_servers."bad name"]
command = "x"
[mcpServers.lost]
command = "x"`)
	t.Setenv("PASSED", "yes")
	t.Setenv("OTHER_TOKEN", "other")
	opts := config.Options{File: codexProject}
	c := m.Load(opts)
	l := m.Launch(c, "local")
	assert.Equal(t, []string{filepath.Join(m.Dir, "tools/srv"), "-lc", `cd "$(pwd)" ${HOME}`}, l.Argv)
	assert.Equal(t, []string{"PASSED=yes", "LIST=Z*,$TMP"}, l.Declared)
	assert.NotContains(t, l.Env, "OTHER_TOKEN=other")
	assert.Equal(t, 12*time.Second, c.Server("local").StartTimeout)
	assert.Equal(t, map[string][]string{"Authorization": {"Bearer yes"}, "X-Team": {"blue"}}, map[string][]string(m.Launch(c, "web").Header))
	t.Setenv("PASSED", "")
	findings := m.Findings(opts)
	for _, want := range []string{`ignores the key "colour"`, `ignores the key "mcpServers"`, `does not start a server named "bad name"`, "error .codex/config.toml:22: the variable PASSED"} {
		assert.Contains(t, findings, want)
	}
}

func TestOneBadServerFailsAllOfCodex(t *testing.T) {
	m := configtest.New(t)
	for entry, want := range map[string]string{
		"enabled = false":                                         "has neither command nor url",
		"command = 'x'\nurl = 'y'":                                "has both command and url",
		"url = 'y'\nargs = []":                                    "has both url and args",
		"command = 'x'\nenv = {PORT = 80}":                        "env must hold text",
		"url = 'y'\nbearer_token = 'z'":                           "bearer_token_env_var",
		"command = 'x'\ndefault_tools_approval_mode = 'approved'": `did you mean "approve"?`,
		"command = 'x'\n[agents]\n[agents]":                       "config.toml:4: invalid TOML",
	} {
		m.Write(codexUser, "[mcp_servers.a]\n"+entry)
		m.Refuses(asCodex, want)
	}
}

func TestCodexFiltersAndApprovals(t *testing.T) {
	m := configtest.New(t, codexUser, `[mcp_servers]
listed = {command = "x", enabled_tools = ["get", "rm"], disabled_tools = ["rm", "g*"]}
none = {command = "x", enabled_tools = []}
auto = {command = "x"}
writes = {command = "x", default_tools_approval_mode = "writes"}
free = {command = "x", default_tools_approval_mode = "approve", tools.get.approval_mode = "prompt"}`)
	c := m.Load(asCodex)
	const harmless = `"destructiveHint":false,"openWorldHint":false`
	assert.Equal(t, "ask deny deny deny", m.Actions(c, "", "", "listed/get", "listed/Get", "listed/rm", "none/get"))
	assert.Equal(t, "ask auto auto auto", m.Actions(c, "", "", "auto/x", "auto/x/"+configtest.ReadOnly, "auto/x/"+harmless, "auto/x/"+configtest.ReadOnly+`,"destructiveHint":true`))
	assert.Equal(t, "auto ask auto ask", m.Actions(c, "", "", "writes/x/"+configtest.ReadOnly, "writes/x/"+harmless, "free/rm", "free/get/"+configtest.ReadOnly))
	require.ErrorContains(t, c.Warnings()[0], `takes "g*" as an exact name`)

	m.Write("/etc/codex/requirements.toml", "[mcp_servers]\nauto.identity.command = 'x'\nfree.identity.command = 'y'")
	assert.Equal(t, []string{"auto"}, configtest.Enabled(m.Load(asCodex)))
}

func TestApprovalPolicyNever(t *testing.T) {
	const servers = "\n[mcp_servers.a]\ncommand = 'x'\ntools.get.approval_mode = 'prompt'"
	const never, full = "approval_policy = 'never'\n", "sandbox_mode = 'danger-full-access'\n"
	for _, c := range []struct {
		system, user, required, want string
		unattended                   bool
	}{
		{user: never + full, want: "auto auto"},
		{system: never, user: full, want: "auto auto"},
		{user: never + "default_permissions = ':danger-full-access'", want: "auto auto"},
		{user: full, want: "ask ask"},
		{system: never + full, user: "approval_policy = 'on-request'", want: "ask ask"},
		{user: never, want: "ask ask", unattended: true},
		{user: never + full, required: "allowed_approval_policies = ['on-request']", want: "ask ask"},
		{user: never, required: "allowed_sandbox_modes = ['read-only']", want: "ask ask", unattended: true},
	} {
		m := configtest.New(t, "/etc/codex/config.toml", c.system, codexUser, c.user+servers, "/etc/codex/requirements.toml", c.required)
		cfg := m.Load(asCodex)
		p, err := cfg.Policy("", "")
		require.NoError(t, err)
		assert.Equal(t, []any{c.want, c.unattended}, []any{m.Actions(cfg, "", "", "a/wipe", "a/get"), p.Unattended}, c)
	}
	m := configtest.New(t, codexUser, never+full+servers, "/etc/codex/requirements.toml", "allowed_sandbox_modes = ['read-only']")
	m.Refuses(asCodex, "Codex does not start")
}

func TestCodexDoesNotStartWithAnUnknownPolicy(t *testing.T) {
	const server = "\n[mcp_servers.a]\ncommand = 'x'"
	for _, line := range []string{`approval_policy = "untrusted"`, `sandbox_mode = "full"`} {
		configtest.New(t, codexUser, line+server).Refuses(asCodex, "config.toml:1: Codex does not start with "+line)
	}
	for _, line := range []string{"approval_policy.granular = {rules = true}", "approval_policy.reject = {rules = true}", "sandbox_mode.mode = 'read-only'"} {
		configtest.New(t, codexUser, line+server).Refuses(asCodex, "config.toml:1: Codex does not start with")
	}
	const granular = "approval_policy.granular = {rules = true, sandbox_approval = false, mcp_elicitations = true}"
	m := configtest.New(t, codexUser, granular+server, "/etc/codex/config.toml", `approval_policy = "untrusted"`)
	assert.Equal(t, []string{"a"}, configtest.Enabled(m.Load(asCodex)), "only the value that wins counts")
	assert.False(t, m.Load(asCodex).Host.Model.Declines)
	m.Write(codexUser, strings.Replace(granular, "mcp_elicitations = true", "mcp_elicitations = false", 1)+server)
	assert.True(t, m.Load(asCodex).Host.Model.Declines)
}

func TestRequirementsMayMatchAnIdentity(t *testing.T) {
	m := configtest.New(t, codexUser, "[mcp_servers]\ndb = {command = 'srv', args = ['--port=80']}\nweb.url = 'https://a.example/mcp'")
	for listed, want := range map[string][]string{
		"db.identity.command = {executable = 'srv', args = [{match = 'exact', value = '--port=80'}]}":       {"db"},
		`db.identity.command = {executable = 'srv', args = [{match = 'regex', expression = '--port=\d+'}]}`: {"db"},
		"db.identity.command = {executable = 'srv', args = [{match = 'regex', expression = 'port'}]}":       nil,
		"db.identity.command = {executable = 'srv', args = []}":                                             nil,
		"db.identity.command = {executable = 'other', args = [{match = 'prefix', value = '--'}]}":           nil,
		"web.identity.url = {match = 'prefix', value = 'https://a.example/'}":                               {"web"},
		"web.identity.url = {match = 'prefix'}":                                                             nil,
		"web.identity.url = 'https://a.example/'":                                                           nil,
	} {
		m.Write("/etc/codex/requirements.toml", "[mcp_servers]\n"+listed)
		assert.Equal(t, want, configtest.Enabled(m.Load(asCodex)), listed)
	}
}
