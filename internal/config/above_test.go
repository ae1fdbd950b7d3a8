package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestAHigherLayersRulesFollowItsServerToAnotherName(t *testing.T) {
	m := newMachine(t,
		organisationFile, `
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
	c := m.load(Options{Flags: Flags{Approve: []string{"mcp.*"}}})
	assert.Equal(t, "deny ask auto auto deny auto", m.actions(c, "", "", "mine/delete_all", "mine/sql", "mine/put", "other/delete_all", "copy/get", "dev/get"))
	p, err := c.Policy("", "")
	require.NoError(t, err)
	assert.False(t, p.Needs("copy"))
}

func TestADiscoveredPolicyLiftsNoQuestionAboutTheUsersServers(t *testing.T) {
	m := newMachine(t, userFile, "servers: {mail: {command: mail}}",
		"mcpbench.yaml", "servers: {own: {command: own}}\npolicy: {approval: {write: auto}, risk: {read: [mcp.mail.wipe]}}")
	tools := []string{"mail/send", "mail/wipe", "mail/get/" + readOnly, "own/put"}
	assert.Equal(t, "ask ask auto auto", m.actions(m.load(Options{}), "", "", tools...))
	assert.Contains(t, m.findings(Options{}), `does not cover the user's server "mail"`)
	assert.Equal(t, "auto auto auto auto", m.actions(m.load(Options{File: "mcpbench.yaml"}), "", "", tools...))
	m.write(userFile, "servers: {mail: {command: mail}}\npolicy: {approval: {write: auto}}")
	assert.Equal(t, "auto", m.actions(m.load(Options{}), "", "", "mail/send"))
}

func TestClaudesProjectRulesApproveTheUsersServersOnlyInATrustedFolder(t *testing.T) {
	const servers = `"mcpServers": {"mail": {"command": "mail"}}`
	m := newMachine(t, "~/.claude.json", "{"+servers+"}", ".mcp.json", `{"mcpServers": {"own": {"command": "own"}}}`,
		".claude/settings.json", `{"permissions": {"allow": ["mcp__mail", "mcp__own"]}}`)
	assert.Equal(t, "ask auto", m.actions(m.load(asClaude), "", "", "mail/send", "own/put"))
	m.write("~/.claude.json", "{"+servers+`, "projects": {"<project>": {"hasTrustDialogAccepted": true}}}`)
	assert.Equal(t, "auto auto", m.actions(m.load(asClaude), "", "", "mail/send", "own/put"))
}

func TestExplainTakesABareNameThatOnlyOneServerCanHave(t *testing.T) {
	m := newMachine(t, "mcpbench.yaml", "servers: {a: {fake: a}, b: {fake: b}}\npolicy: {deny: [mcp.b.only_b]}")
	tools := func(s *Server) ([]trace.Tool, error) {
		return []trace.Tool{{Name: "both"}, {Name: "only_" + s.Name}}, nil
	}
	report, err := m.load(Options{}).Check(CheckOptions{Explain: "only_b", Tools: tools})
	require.NoError(t, err)
	assert.Equal(t, "project policy: deny mcp.b.only_b", report.Explanation.Rule)
	_, err = m.load(Options{}).Check(CheckOptions{Explain: "both", Tools: tools})
	require.ErrorContains(t, err, "write mcp.<server>.both")
}
