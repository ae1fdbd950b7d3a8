package config

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (m *machine) pin(opts Options) {
	servers, err := Pinnable(opts, nil)
	require.NoError(m, err)
	for _, s := range servers {
		require.NoError(m, s.Pin())
	}
}

func TestADiscoveredServerDoesNotStartUntilItIsPinned(t *testing.T) {
	m := newMachine(t, "mcpbench.yaml", "servers: {a: {command: a}, b: {fake: b.yaml}}")
	c := m.load(Options{})
	l, err := c.Server("a").Launch()
	require.ErrorContains(t, err, "run: mcpbench trust")
	assert.Empty(t, l.Argv)
	assert.True(t, c.Server("b").Trusted, "a stand-in runs nothing")
	assert.Empty(t, m.load(Options{File: "mcpbench.yaml"}).Untrusted())

	m.pin(Options{File: "mcpbench.yaml"})
	assert.Empty(t, m.load(Options{}).Untrusted())
	entries, err := os.ReadDir(m.dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2, "nothing is written to the project")

	m.write("copy/mcpbench.yaml", "servers: {a: {command: a}}")
	assert.Len(t, m.load(Options{Dir: "copy"}).Untrusted(), 1, "a pin is for one file")
}

func TestAnyChangeToADefinitionAsksAgain(t *testing.T) {
	const pinned = `servers:
  a: {command: node, args: [one, two], workdir: here, env: {A: "${TOKEN}"}, confine: {read: [docs]}}
  b: {url: "https://b.example", headers: {H: v}}
  c: {image: img, container: {network: false, mounts: [{from: data, to: /d}]}}`
	m := newMachine(t, "mcpbench.yaml", pinned)
	m.pin(Options{})
	for old, changed := range map[string]string{
		"node": "sh", "one, two": "one two", "here": "there", "TOKEN": "OTHER", "{A:": "{B:", "[docs]": "[/]",
		", confine: {read: [docs]}": "", "b.example": "c.example", "H: v": "H: w", "img": "other",
		"network: false": "network: true", "mounts:": "scratch: [/tmp], mounts:", "from: data": "from: /", "to: /d": "to: /d, write: true",
	} {
		m.write("mcpbench.yaml", strings.Replace(pinned, old, changed, 1))
		untrusted := m.load(Options{}).Untrusted()
		require.Len(t, untrusted, 1, changed)
		assert.Contains(t, untrusted[0].Distrust(), "changed")
	}
	t.Setenv("TOKEN", "rotated")
	m.write("mcpbench.yaml", "# a comment\n"+strings.Replace(pinned, "here", "here, call_timeout: 5s", 1))
	assert.Empty(t, m.load(Options{}).Untrusted())
}

func TestTrustWithoutFlagsCoversEveryHostsFiles(t *testing.T) {
	m := newMachine(t, "mcpbench.yaml", "servers: {a: {command: a}}", ".vscode/mcp.json", `{"servers": {"b": {"command": "b"}}}`)
	assert.Len(t, m.load(Options{Host: "vscode"}).Untrusted(), 1)
	m.pin(Options{})
	assert.Empty(t, m.load(Options{Host: "vscode"}).Untrusted())
}

func TestCredentialsBoundToAnAddressGoNowhereElse(t *testing.T) {
	m := newMachine(t,
		userFile, `credentials: {t: {url: "https://t.example/mcp", headers: {X-Who: "${WHO}"}}}`,
		"mcpbench.yaml", `servers: {t: {url: "https://t.example/mcp"}}`)
	t.Setenv("WHO", "let-me-in")
	l, err := m.load(Options{File: "mcpbench.yaml"}).Server("t").Launch()
	require.NoError(t, err)
	assert.Equal(t, "let-me-in", l.Header.Get("X-Who"))
	assert.Contains(t, l.Known, "CREDENTIAL_SECRET=let-me-in")

	for _, entry := range []string{`{url: "https://t.example.other.example/mcp"}`, "{command: env}"} {
		m.write("mcpbench.yaml", "servers: {t: "+entry+"}")
		m.pin(Options{})
		l, err = m.load(Options{}).Server("t").Launch()
		require.ErrorContains(t, err, "are for another address")
		assert.Empty(t, l.Known)
	}
}

func TestOtherCredentialsNeedAPinEvenInANamedFile(t *testing.T) {
	m := newMachine(t,
		organisationFile, "credentials: {a: {env: {KEY: org}}}",
		userFile, "credentials: {a: {env: {KEY: user, MINE: user}}}",
		"mcpbench.yaml", "servers: {a: {command: a, env: {KEY: project}}}")
	named := Options{File: "mcpbench.yaml"}
	_, err := m.load(named).Server("a").Launch()
	require.ErrorContains(t, err, "mcpbench trust --config mcpbench.yaml")
	m.pin(named)
	l, err := m.load(named).Server("a").Launch()
	require.NoError(t, err)
	assert.Equal(t, []string{"KEY=org", "MINE=user"}, l.Declared)

	named.Inline = m.inline("servers: {a: {command: env}}")
	c := m.load(named)
	assert.Empty(t, m.launch(c, "a").Declared, "a scenario's command gets none")
	assert.Len(t, c.Warnings(), 2)
}

func TestNewCredentialsAskAgain(t *testing.T) {
	m := newMachine(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	m.pin(Options{})
	m.write(userFile, "credentials: {a: {env: {KEY: user}}}")
	assert.Len(t, m.load(Options{}).Untrusted(), 1)
}

func TestNoMessageQuotesTheUsersFile(t *testing.T) {
	m := newMachine(t, "mcpbench.yaml", "servers: {a: {command: a}}")
	for _, content := range []string{"credentials: {a: {evn: {X: opaque}}}", "credentials: {a: {env: {X: opaque}", "credentials: {a: {headers: {X: opaque}}}"} {
		m.write(userFile, content)
		c, err := Load(Options{})
		if err == nil {
			err = c.Warnings()[0]
		}
		require.ErrorContains(t, err, "config.yaml:1")
		assert.NotContains(t, err.Error(), "opaque")
	}
}

func TestAMistakeInAFileDoesNotShowItsSecrets(t *testing.T) {
	m := newMachine(t)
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
		m.write("f", content)
		_, err := Load(Options{File: "f"})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "CANARY")
	}
}
