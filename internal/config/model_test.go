package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
)

func modelMachine(t *testing.T, file, model string) *configtest.Machine {
	m := configtest.New(t, "mcpbench.yaml", "servers: {docs: {fake: docs.yaml}}\n")
	m.Write(file, "servers: {docs: {fake: docs.yaml}}\nmodel: "+model+"\n")
	t.Setenv("OPENAI_API_KEY", "openai-key-of-the-user")
	t.Setenv("ANTHROPIC_API_KEY", "anthropic-key-of-the-user")
	t.Setenv("OWN", "another-key-of-the-user")
	return m
}

// No request is sent here: Endpoint only says where one would go.
func TestWhereAProjectMaySendAKey(t *testing.T) {
	for fields, allowed := range map[string]bool{
		``:                                 true,
		`key: "${OWN}"`:                    true,
		`url: "https://api.openai.com/v1"`: true,
		`url: "http://127.0.0.1:1/v1"`:     true,
		`url: "http://[::1]:1"`:            true,
		`url: "http://localhost:1", key: "${ANTHROPIC_API_KEY}"`: true,

		`url: "https://models.invalid/v1"`:                         false,
		`url: "http://api.openai.com/v1"`:                          false,
		`url: "https://api.openai.com.models.invalid"`:             false,
		`url: "https://api.openai.com@models.invalid"`:             false,
		`url: "http://127.0.0.1.models.invalid"`:                   false,
		`url: "https://api.anthropic.com"`:                         false,
		`url: "${UNSET:-https://models.invalid}"`:                  false,
		`url: "https://models.invalid/${OPENAI_API_KEY}", key: ""`: false,
		`key: "${ANTHROPIC_API_KEY}"`:                              false,
	} {
		t.Run(fields, func(t *testing.T) {
			m := modelMachine(t, "mcpbench.yaml", "{api: openai, name: m, "+fields+"}")
			e, err := m.Load(config.Options{File: "mcpbench.yaml"}).Model.Endpoint()
			if allowed {
				require.NoError(t, err)
				assert.NotEmpty(t, e.Key)
				return
			}
			require.ErrorContains(t, err, "mcpbench trust --model")
			assert.NotContains(t, err.Error(), "key-of-the-user")
			assert.Empty(t, e.Key+e.URL)
		})
	}
}

func TestAModelsPinHoldsUntilItsAddressOrKeyChanges(t *testing.T) {
	const pinned = `{api: openai, name: m, url: "https://models.invalid"`
	m := modelMachine(t, "mcpbench.yaml", pinned+"}")
	written, err := config.ModelIn("mcpbench.yaml")
	require.NoError(t, err)
	require.NoError(t, written.AsServer().Pin())
	for model, trusted := range map[string]bool{
		pinned + ", max_turns: 3}":                             true,
		pinned + `, key: "${OWN}"}`:                            false,
		`{api: openai, name: m, url: "https://other.invalid"}`: false,
	} {
		m.Write("mcpbench.yaml", "model: "+model)
		_, err := m.Load(config.Options{}).Model.Endpoint()
		assert.Equal(t, trusted, err == nil, "%s: %v", model, err)
	}
}

func TestTheUsersOwnAddressNeedsNoPin(t *testing.T) {
	m := modelMachine(t, configtest.UserFile, `{api: anthropic, name: m, url: "https://models.invalid"}`)
	e, err := m.Load(config.Options{}).Model.Endpoint()
	require.NoError(t, err)
	assert.Equal(t, "anthropic-key-of-the-user", e.Key)

	t.Setenv("OPENAI_BASE_URL", "https://proxy.invalid/v1")
	m.Write("mcpbench.yaml", "model: {api: openai, name: m}")
	e, err = m.Load(config.Options{}).Model.Endpoint()
	require.NoError(t, err)
	assert.Equal(t, "https://proxy.invalid/v1", e.URL)
}

func TestAVendorIsNotAskedWithoutAKey(t *testing.T) {
	m := modelMachine(t, "mcpbench.yaml", "{api: openai, name: m}")
	t.Setenv("OPENAI_API_KEY", "")
	_, err := m.Load(config.Options{}).Model.Endpoint()
	require.ErrorContains(t, err, "set OPENAI_API_KEY")
}
