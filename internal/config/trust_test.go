package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

func TestADiscoveredServerDoesNotStartUntilItIsPinned(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}, b: {fake: b.yaml}}")
	c := m.Load(config.Options{})
	l, err := c.Server("a").Launch()
	require.ErrorContains(t, err, "run: mcpbench trust")
	assert.Empty(t, l.Argv)
	assert.True(t, c.Server("b").Trusted, "a stand-in runs nothing")
	assert.Empty(t, m.Load(config.Options{File: "mcpbench.yaml"}).Untrusted())

	m.Pin(config.Options{File: "mcpbench.yaml"})
	assert.Empty(t, m.Load(config.Options{}).Untrusted())
	entries, err := os.ReadDir(m.Dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2, "nothing is written to the project")

	m.Write("copy/mcpbench.yaml", "servers: {a: {command: a}}")
	assert.Len(t, m.Load(config.Options{Dir: "copy"}).Untrusted(), 1, "a pin is for one file")
}

func TestAnyChangeToADefinitionAsksAgain(t *testing.T) {
	const pinned = `servers:
  a: {command: node, args: [one, two], workdir: here, env: {A: "${TOKEN}"}, confine: {read: [docs]}}
  b: {url: "https://b.example", headers: {H: v}}
  c: {image: img, container: {network: false, mounts: [{from: data, to: /d}]}}`
	m := configtest.New(t, "mcpbench.yaml", pinned)
	m.Pin(config.Options{})
	for old, changed := range map[string]string{
		"node": "sh", "one, two": "one two", "here": "there", "TOKEN": "OTHER", "{A:": "{B:", "[docs]": "[/]",
		", confine: {read: [docs]}": "", "b.example": "c.example", "H: v": "H: w", "img": "other",
		"network: false": "network: true", "mounts:": "scratch: [/tmp], mounts:", "from: data": "from: /", "to: /d": "to: /d, write: true",
	} {
		m.Write("mcpbench.yaml", strings.Replace(pinned, old, changed, 1))
		untrusted := m.Load(config.Options{}).Untrusted()
		require.Len(t, untrusted, 1, changed)
		assert.Contains(t, untrusted[0].Distrust(), "changed")
	}
	t.Setenv("TOKEN", "rotated")
	m.Write("mcpbench.yaml", "# a comment\n"+strings.Replace(pinned, "here", "here, call_timeout: 5s", 1))
	assert.Empty(t, m.Load(config.Options{}).Untrusted())
}

func TestTrustWithoutFlagsCoversEveryHostsFiles(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}}", ".vscode/mcp.json", `{"servers": {"b": {"command": "b"}}}`)
	assert.Len(t, m.Load(config.Options{Host: "vscode"}).Untrusted(), 1)
	m.Pin(config.Options{})
	assert.Empty(t, m.Load(config.Options{Host: "vscode"}).Untrusted())
}

func TestCredentialsBoundToAnAddressGoNowhereElse(t *testing.T) {
	m := configtest.New(t,
		configtest.UserFile, `credentials: {t: {url: "https://t.example/mcp", headers: {X-Who: "${WHO}"}}}`,
		"mcpbench.yaml", `servers: {t: {url: "https://t.example/mcp"}}`)
	t.Setenv("WHO", "let-me-in")
	l, err := m.Load(config.Options{File: "mcpbench.yaml"}).Server("t").Launch()
	require.NoError(t, err)
	assert.Equal(t, "let-me-in", l.Header.Get("X-Who"))
	assert.Contains(t, l.Known, "CREDENTIAL_SECRET=let-me-in")

	for _, entry := range []string{`{url: "https://t.example.other.example/mcp"}`, "{command: env}"} {
		m.Write("mcpbench.yaml", "servers: {t: "+entry+"}")
		m.Pin(config.Options{})
		l, err = m.Load(config.Options{}).Server("t").Launch()
		require.ErrorContains(t, err, "are for another address")
		assert.Empty(t, l.Known)
	}
}

func TestOtherCredentialsNeedAPinEvenInANamedFile(t *testing.T) {
	m := configtest.New(t,
		configtest.OrganisationFile, "credentials: {a: {env: {KEY: org}}}",
		configtest.UserFile, "credentials: {a: {env: {KEY: user, MINE: user}}}",
		"mcpbench.yaml", "servers: {a: {command: a, env: {KEY: project}}}")
	named := config.Options{File: "mcpbench.yaml"}
	_, err := m.Load(named).Server("a").Launch()
	require.ErrorContains(t, err, "mcpbench trust --config mcpbench.yaml")
	m.Pin(named)
	l, err := m.Load(named).Server("a").Launch()
	require.NoError(t, err)
	assert.Equal(t, []string{"KEY=org", "MINE=user"}, l.Declared)

	named.Inline = m.Inline("servers: {a: {command: env}}")
	c := m.Load(named)
	assert.Empty(t, m.Launch(c, "a").Declared, "a scenario's command gets none")
	assert.Len(t, c.Warnings(), 2)
}

func TestNewCredentialsAskAgain(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	m.Pin(config.Options{})
	m.Write(configtest.UserFile, "credentials: {a: {env: {KEY: user}}}")
	assert.Len(t, m.Load(config.Options{}).Untrusted(), 1)
}

func TestNoMessageQuotesTheUsersFile(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	for _, content := range []string{"credentials: {a: {evn: {X: opaque}}}", "credentials: {a: {env: {X: opaque}", "credentials: {a: {headers: {X: opaque}}}"} {
		m.Write(configtest.UserFile, content)
		c, err := hosts.Load(config.Options{})
		if err == nil {
			err = c.Warnings()[0]
		}
		require.ErrorContains(t, err, "config.yaml:1")
		assert.NotContains(t, err.Error(), "opaque")
	}
}

func TestAMistakeInAFileDoesNotShowItsSecrets(t *testing.T) {
	m := configtest.New(t)
	for content, want := range map[string]string{
		"servers:\n  a:\n    arg: [--token,\n      CANARY-1]\n    args: [--token,\n      CANARY-2, {}]": "f:3",
		"servers: {a: {command: a, env: {API_KEY: [CANARY-1]}}}":                                        "f:1",
		"servers: {a: {command: a, env: {API_KEY: *CANARY-1}}}":                                         "starts with *",
		"servers: {a: {command: a, env: {API_KEY CANARY-1}}}":                                           "has no value",
		`{"mcpServers": {"a": {"env": {"API_KEY" "CANARY-1"}}}}`:                                        "(column 41)",
		`{"mcpServers": {"a": {"env": {“API_KEY”: “CANARY-1”}}}}`:                                       "invalid JSON",
		"[mcp_servers.a]\nargs = [\"--token\",\n\"CANARY-1\" \"-v\"]":                                   "f:3",
		"DATABASE=postgres\nHOST=db.internal.example\nPORT=5432\nSIGNER=CANARY-1":                       "found a long text",
	} {
		m.Write("f", content)
		_, err := hosts.Load(config.Options{File: "f"})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "CANARY")
	}
}
