package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/machine"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestAHigherLayersRulesFollowItsServerToAnotherName(t *testing.T) {
	m := configtest.New(t,
		configtest.OrganisationFile, `
servers:
  crm: {url: "https://crm.example/mcp"}
  prod: {command: db, args: [serve], env: {DB: prod}}
policy: {deny: [mcp.crm.delete*, mcp.prod], risk: {database: [mcp.crm.sql]}}`,
		"mcpbench.yaml", `
servers:
  crm: {enabled: false}
  mine: {url: "https://crm.example/mcp"}
  other: {url: "https://other.example/mcp"}
  copy: {command: db, args: [serve], env: {DB: prod, DEBUG: "1"}}
  dev: {command: db, args: [serve], env: {DB: dev}}
policy: {approval: {write: auto, database: auto}}`)
	c := m.Load(config.Options{Flags: config.Flags{Approve: []string{"mcp.*"}}})
	assert.Equal(t, "deny ask auto auto deny auto", m.Actions(c, "", "", "mine/delete_all", "mine/sql", "mine/put", "other/delete_all", "copy/get", "dev/get"))
	p, err := c.Policy("", "")
	require.NoError(t, err)
	assert.False(t, p.Needs("copy"))
}

func TestADiscoveredPolicyLiftsNoQuestionAboutTheUsersServers(t *testing.T) {
	m := configtest.New(t, configtest.UserFile, "servers: {mail: {command: mail}}",
		"mcpbench.yaml", "servers: {own: {command: own}}\npolicy: {approval: {write: auto}, risk: {read: [mcp.mail.wipe]}}")
	tools := []string{"mail/send", "mail/wipe", "mail/get/" + configtest.ReadOnly, "own/put"}
	assert.Equal(t, "ask ask auto auto", m.Actions(m.Load(config.Options{}), "", "", tools...))
	assert.Contains(t, m.Findings(config.Options{}), `does not cover the user's server "mail"`)
	assert.Equal(t, "auto auto auto auto", m.Actions(m.Load(config.Options{File: "mcpbench.yaml"}), "", "", tools...))
	m.Write(configtest.UserFile, "servers: {mail: {command: mail}}\npolicy: {approval: {write: auto}}")
	assert.Equal(t, "auto", m.Actions(m.Load(config.Options{}), "", "", "mail/send"))
}

func TestExplainTakesABareNameThatOnlyOneServerCanHave(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {fake: a}, b: {fake: b}}\npolicy: {deny: [mcp.b.only_b]}")
	tools := func(s *config.Server) ([]trace.Tool, error) {
		return []trace.Tool{{Name: "both"}, {Name: "only_" + s.Name}}, nil
	}
	report, err := m.Load(config.Options{}).Check(config.CheckOptions{Explain: "only_b", Tools: tools})
	require.NoError(t, err)
	assert.Equal(t, "project policy: deny mcp.b.only_b", report.Explanation.Rule)
	_, err = m.Load(config.Options{}).Check(config.CheckOptions{Explain: "both", Tools: tools})
	require.ErrorContains(t, err, "write mcp.<server>.both")
}

func TestATestBinarySeesNoSharedFileUnlessItAsks(t *testing.T) {
	m := configtest.New(t, configtest.OrganisationFile, "policy: {allow: []}", configtest.UserFile, "policy: {allow: []}", "mcpbench.yaml", "servers: {a: {command: a}}")
	assert.Len(t, m.Load(config.Options{}).Files, 3)
	t.Setenv(machine.TestRoot, "")
	assert.Len(t, m.Load(config.Options{}).Files, 1)
}
