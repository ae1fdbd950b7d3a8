package scaffold

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/redact"
)

func TestDeclareAddsLinesAndChangesNothingElse(t *testing.T) {
	const added = `web: {url: "https://example.invalid/mcp", headers: {Authorization: "Bearer ${WEB_TOKEN}"}}`
	t.Setenv("WEB_TOKEN", "abcdef0123456789abcdef")
	redactor, err := redact.New(redact.Rules{}, append(os.Environ(), "Authorization= Bearer abcdef0123456789abcdef"))
	require.NoError(t, err)
	for before, after := range map[string]string{
		"\ufeffservers:\r\n  a: {fake: a}\r\n": "\ufeffservers:\r\n  " + added + "\r\n  a: {fake: a}\r\n",
		"policy: {deny: [mcp.a]} # ours":       "policy: {deny: [mcp.a]} # ours\nservers:\n  " + added + "\n",
		"servers:\npolicy: {}\n":               "servers:\n  " + added + "\npolicy: {}\n",
		// These cannot take a line, and stay as they are.
		"servers: {a: {fake: a}}\n":          "",
		"\xff\xfea\x00:\x00 \x001\x00\n\x00": "",
	} {
		t.Chdir(t.TempDir())
		require.NoError(t, os.WriteFile("mcpbench.yaml", []byte(before), 0o600))
		entry := Entry{URL: "https://example.invalid/mcp", Headers: []string{"authorization: Bearer abcdef0123456789abcdef"}, Redactor: redactor}
		declared, err := entry.Declare(".", "web")
		text, _ := os.ReadFile("mcpbench.yaml")
		if after == "" {
			require.ErrorContains(t, err, "cannot be added")
		} else {
			require.NoError(t, err)
			assert.Equal(t, after, string(text))
		}
		require.NoError(t, declared.Undo())
		text, _ = os.ReadFile("mcpbench.yaml")
		assert.Equal(t, before, string(text))
	}
}
