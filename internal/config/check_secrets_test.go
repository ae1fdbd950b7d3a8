package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestASecretIsFoundAnywhereInASharedFile(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for _, c := range []struct{ file, text string }{
		{".vscode/mcp.json", "{\"servers\": {}, \"inputs\": [\n{\"id\": \"k\", \"type\": \"promptString\", \"default\": \"TOKEN\"}]}"},
		{".vscode/mcp.json", "{\"servers\": {}, \"inputs\": [{\"id\": \"k\", \"password\": true,\n\"default\": \"hunter2hunter2\"}]}"},
		{".vscode/mcp.json", "{\"servers\": {}\r\n// TOKEN\r\n}"},
		{".vscode/mcp.json", "{\"servers\": {}}\n/* TOKEN */"},
		{".mcp.json", "{\"mcpServers\": {\"a\": {\"command\": \"x\",\n\"oauth\": {\"clientSecret\": \"hunter2hunter2\"}}}}"},
		{".mcp.json", "{\"mcpServers\": {\"a\": {\"command\": \"x\",\n\"environment\": {\"A\": \"${A:-TOKEN}\"}}}}"},
		{".claude/settings.json", "{\"permissions\": {\"allow\": [\n\"Bash(GITHUB_TOKEN=TOKEN gh pr list)\"]}}"},
		{".claude/settings.json", "{\"env\":\n{\"DB_PASSWORD\": \"hunter2hunter2\"}}"},
		{".claude/settings.json", "{\"permissions\": {\"allow\": [\n\"Bash(PGPASSWORD=hunter2hunter2 psql:*)\"]}}"},
		{".codex/config.toml", "[mcp_servers.a]\nbearer_token_env_var = \"TOKEN\"\nurl = \"https://a.example\""},
		{".codex/config.toml", "[mcp_servers.a]\ncommand = \"x\" # TOKEN"},
		{".codex/config.toml", "[shell_environment_policy]\nset = {DB_PASSWORD = \"hunter2hunter2\"}"},
		{"mcpbench.yaml", "servers: {a: {command: x}}\n# DB_PASSWORD=hunter2hunter2"},
		{"mcpbench.yaml", "servers: {a: {url: \"https://a.example\", auth: {client_id: bench,\n  client_secret: hunter2hunter2}}}"},
	} {
		t.Run(c.file, func(t *testing.T) {
			text := strings.NewReplacer("_TOKEN", "_TOKEN", "TOKEN", token).Replace(c.text)
			m := configtest.New(t, c.file, text)
			found := m.Load(config.Options{File: c.file}).CommittedSecrets()
			if assert.Len(t, found, 1, c.text) {
				assert.Equal(t, c.file+":2", fmt.Sprintf("%s:%d", found[0].File, found[0].Line), c.text)
			}
			findings := m.Findings(config.Options{File: c.file})
			assert.Contains(t, findings, "holds a secret", c.text)
			assert.NotRegexp(t, "ghp_|hunter2", fmt.Sprintf("%#v %s", found, findings))
		})
	}
}

func TestWhatOnlyLooksLikeASecretRaisesNoAlarm(t *testing.T) {
	files := []string{
		".vscode/mcp.json", `{"inputs": [
  {"id": "github-token", "type": "promptString", "description": "GitHub Personal Access Token", "password": true},
  {"id": "api_key", "type": "promptString", "description": "API key: see the wiki", "password": true, "default": ""},
  {"id": "db-password", "type": "promptString", "password": true, "default": "<your password>"}],
  // token: ask the team
  "servers": {"secrets": {"command": "python3", "args": ["-u", "srv.py", "--token", "${input:github-token}"],
    "env": {"API_KEY": "${input:api_key}", "PASSWORD": "${env:DB_PASSWORD}"}}}}`,
		".mcp.json", `{"mcpServers": {"1password": {"command": "op-mcp2", "oauth": {"clientId": "bench-1", "clientSecret": "${SECRET}", "callbackPort": 8080},
  "environment": {"A_TOKEN": "YOUR_TOKEN_HERE", "B_TOKEN": "<token>", "API_KEY": "your-api-key",
    "GITHUB_TOKEN": "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"}},
  "auth": {"type": "http", "url": "https://a.example/mcp?key=${KEY}", "headers": {"Authorization": "Bearer ${KEY:-}"}}}}`,
		".claude/settings.json", `{"apiKeyHelper": "~/bin/get-key.sh",
  "env": {"MAX_THINKING_TOKENS": "31999", "CLAUDE_CODE_API_KEY_HELPER_TTL_MS": "3600000"},
  "permissions": {"allow": ["Bash(GITHUB_TOKEN=$GITHUB_TOKEN gh:*)", "Bash(gh auth token:*)", "Bash(export API_KEY=*)",
    "Bash(PGPASSWORD=* psql:*)", "Bash(TOKEN=$(gh auth token) make:*)", "Bash(docker login --password-stdin:*)", "Bash(curl -u $U:$P:*)"],
  "deny": ["Read(./secrets/**)", "Read(**/*.key)", "mcp__1password__get_password", "mcp__auth__token"]}}`,
		".codex/config.toml", `model_auto_compact_token_limit = 200000
cli_auth_credentials_store = "keyring"
mcp_oauth_credentials_store = "file"
# export GITHUB_TOKEN=... first
[model_providers.x]
env_key = "AZURE_OPENAI_API_KEY"
[mcp_servers.secrets]
url = "https://a.example"
bearer_token_env_var = "GITHUB_PAT2"
env_http_headers = { "X-Api-Key" = "CONTEXT7_API_KEY", Authorization = "DOCS_AUTH" }
disabled_tools = ["get_password", "s3_token"]
[mcp_servers.b]
url = "https://b.example"
[mcp_servers.b.env_http_headers]
X-Api-Key = "CONTEXT7"
[mcp_servers.secrets.tools.get_password]
approval_mode = "prompt"`,
		"mcpbench.yaml", `servers:
  secrets:
    url: https://a.example
    auth: {client_id: bench-1, client_secret: "${SECRET}"}
  token: {command: python3, env: {PASSWORD: "${DB_PASSWORD}"}}
policy:
  deny: [mcp.secrets.get_password, mcp.token.s3_secret]
redact:
  keys: [ssn, "*_pin"]
  patterns: ['ACME-\w+', 'password=(\S+)']`,
	}
	m := configtest.New(t, files...)
	for i := 0; i < len(files); i += 2 {
		assert.Empty(t, m.Load(config.Options{File: files[i]}).CommittedSecrets(), files[i])
	}
}

func TestNoMessageQuotesACommentWithASecret(t *testing.T) {
	m := configtest.New(t, "mcpbench.yaml", "servers: {a: {command: x}} # DB_PASSWORD=hunter2hunter2")
	assert.Empty(t, m.Load(config.Options{}).Server("a").Pos.Source)
}

func TestATokenInPlaceOfAVariablesNameIsNotShown(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	m := configtest.New(t, "c.toml", "[mcp_servers.a]\nurl = \"https://a.example\"\nbearer_token_env_var = \""+token+"\"")
	assert.NotContains(t, fmt.Sprint(m.Load(config.Options{File: "c.toml"}).Server("a").Written()), token)
}

func TestReferencesSwitchesAndPathsAreNoSecrets(t *testing.T) {
	m := configtest.New(t, ".mcp.json", `{"mcpServers": {"s": {"command": "a", "env": {"BASIC_AUTH": "${U:-}:${P:-}"}}}}`)
	t.Setenv("OLDPWD", "/some/folder")
	t.Setenv("ENABLE_AUTO_PIN", "0")
	report, err := m.Load(config.Options{}).Check(config.CheckOptions{Tools: func(*config.Server) ([]trace.Tool, error) { return nil, nil }})
	require.NoError(t, err)
	for _, f := range report.Findings {
		assert.NotRegexp(t, "holds a secret|OLDPWD|AUTO_PIN", f.Message)
	}
}
