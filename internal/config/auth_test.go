package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestOnlyAPinLendsALoginToAProjectsServer(t *testing.T) {
	m := configtest.New(t, "named.yaml", "servers: {a: {url: 'https://a.example'}}", configtest.UserFile, "servers: {mine: {url: 'https://a.example'}}")
	opts := config.Options{File: "named.yaml"}
	withheld := func(server string) string { return m.Launch(m.Load(opts), server).Auth.Withheld }
	assert.Empty(t, withheld("mine"))
	assert.Contains(t, withheld("a"), "run: mcpbench trust a --config")
	require.NoError(t, m.Load(opts).Server("a").Pin())
	assert.Empty(t, withheld("a"))

	opts.Inline = m.Inline("servers: {a: {url: 'https://a.example'}, mine: {url: 'https://b.example'}}")
	assert.Contains(t, withheld("a"), "a scenario declares")
	assert.Contains(t, withheld("mine"), "a scenario declares")
	opts.Inline = nil
	m.Write("named.yaml", "servers: {a: {url: 'https://b.example'}}")
	assert.NotEmpty(t, withheld("a"))
}

func TestAPinAndTheLockCoverAuthButNotItsSecret(t *testing.T) {
	const pinned = "servers: {a: {url: 'https://a.example', auth: {client_id: ci, client_secret: hunter2, scopes: [read], grant: client_credentials}}}"
	m := configtest.New(t, "mcpbench.yaml", pinned)
	m.Pin(config.Options{})
	before := m.Load(config.Options{}).Server("a")
	assert.NotContains(t, fmt.Sprint(before.Written()[0].Text, before.Written()[1].Text), "hunter2")
	for _, change := range [][2]string{
		{"id: ci", "id: cd"}, {"[read]", "[read, write]"}, {"client_credentials", "authorization_code"}, {"hunter2", "'${OTHER}'"}, {"hunter2", "rotated"},
	} {
		m.Write("mcpbench.yaml", strings.Replace(pinned, change[0], change[1], 1))
		after, same := m.Load(config.Options{}).Server("a"), change[1] == "rotated"
		assert.Equal(t, same, after.Trusted, change)
		assert.Equal(t, same, after.ReachDigest() == before.ReachDigest(), change)
	}
}

func TestCredentialsSupplyAuth(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {url: 'https://a.example', auth: {grant: client_credentials, scopes: [read]}}}")
	named := config.Options{File: "mcpbench.yaml"}
	alone := m.Load(named).Server("a")
	_, err := alone.Launch()
	require.ErrorContains(t, err, "needs a client_id")

	t.Setenv("ODD_NAME", "hunter2")
	m.Write(configtest.UserFile, "credentials: {a: {auth: {client_id: ci, client_secret: '${ODD_NAME}'}}}")
	c := m.Load(named)
	assert.False(t, c.Server("a").Trusted, "the project chose where the secret goes")
	assert.Equal(t, alone.ReachDigest(), c.Server("a").ReachDigest(), "the lock is the same for every user")
	l := m.Launch(c, "a")
	assert.Equal(t, []any{"ci", "hunter2", []string{"read"}, true}, []any{l.Auth.ClientID, l.Auth.ClientSecret, l.Auth.Scopes, l.Auth.ClientCredentials})
	assert.Contains(t, l.Known, "CREDENTIAL_SECRET=hunter2")

	m.Write("mcpbench.yaml", "servers: {a: {command: a, auth: {client_id: ci}}}")
	m.Refuses(named, "has auth without a url")
}
