package config_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func TestAnyOtherProgramGetsOneListOfRoutes(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", `servers:
  docs: {command: docs, env: {TOKEN: CANARY}, call_timeout: 2s}
  wiki: {url: "https://wiki.example/CANARY"}
  idle: {command: idle, enabled: false}
policy: {deny: [mcp.docs.wipe]}`)
	stage, err := m.Load(config.Options{}).Stage(t.TempDir(), "", func(s *config.Server, transport string, _ error) (config.Route, error) {
		return config.Route{Argv: []string{"bridge", s.Name}, URL: "http://127.0.0.1:1/" + transport, Header: "X-Key", Value: "k"}, nil
	})
	require.NoError(t, err)
	written, err := os.ReadFile(stage.ServersFile)
	require.NoError(t, err)
	assert.JSONEq(t, `{"mcpServers": {
		"docs": {"timeout": 2000, "type": "stdio", "command": "bridge", "args": ["docs"]},
		"wiki": {"type": "http", "url": "http://127.0.0.1:1/http", "headers": {"X-Key": "k"}}}}`, string(written))
	require.Len(t, stage.Notes, 1)
	assert.Contains(t, stage.Notes[0], "only the host's own rules apply")
}
