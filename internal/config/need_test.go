package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

const needsBrowser = "servers:\n  browser: {required: true, call_timeout: 5s}\npolicy: {deny: [mcp.browser.eval]}"

func TestAProjectsNeedIsMetByTheUsersOrTheOrganisationsServer(t *testing.T) {
	for _, file := range []string{configtest.UserFile, configtest.OrganisationFile} {
		m := configtest.New(t, "mcpbench.yaml", needsBrowser, file, "servers: {browser: {command: theirs}}")
		c := m.Load(config.Options{})
		s := c.Server("browser")
		assert.Equal(t, []string{"theirs"}, m.Launch(c, "browser").Argv)
		assert.True(t, s.Required && s.Trusted)
		assert.Equal(t, 5*time.Second, s.CallTimeout)
		assert.Equal(t, 2, s.NeededAt.Line)
		assert.Equal(t, "deny", m.Actions(c, "", "", "browser/eval"))
	}
}

func TestAnUnmetNeedSaysWhoCouldMeetIt(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", needsBrowser)
	m.Refuses(config.Options{}, `mcpbench.yaml:2: the project needs the server "browser", and neither the user's nor the organisation's`, "config.yaml")
	m.Load(config.Options{Flags: config.Flags{Disable: []string{"browser"}}})
	m.Load(config.Options{File: "mcpbench.yaml", Inline: m.Inline("servers: {browser: {fake: f.yaml}}")})

	m.Write("mcpbench.yaml", "servers: {browser: {}}")
	c := m.Load(config.Options{})
	assert.True(t, c.Server("browser").Skipped)
	require.Len(t, c.Warnings(), 1)
}

func TestAProjectCannotTurnOnTheUsersServerByNeedingIt(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {browser: {enabled: true}}",
		configtest.UserFile, "servers: {browser: {command: theirs, enabled: false}}")
	assert.Empty(t, configtest.Enabled(m.Load(config.Options{})))
	m.Write("mcpbench.yaml", needsBrowser)
	m.Refuses(config.Options{}, "which the user has turned off")
}
