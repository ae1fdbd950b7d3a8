package hosts_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

func TestEachHostsServersAreWrappedSeenThroughAndGivenBack(t *testing.T) {
	const program, headers = `"a": {"command": "a", "args": ["-v"], "env": {"K": "v"}}`, `"headers": {"X-Key": "k"}`
	common := func(remote string) string {
		return `{"mcpServers": {` + program + `, "b": {` + remote + `, ` + headers + `}}}`
	}
	files := map[string][2]string{
		"claude":         {".mcp.json", common(`"type": "sse", "url": "https://b.example"`)},
		"cursor":         {".cursor/mcp.json", "\ufeff" + common(`"url": "https://b.example", "env": {}`)},
		"vscode":         {".vscode/mcp.json", strings.Replace(common(`"type": "http", "url": "https://b.example"`), "mcpServers", "servers", 1)},
		"gemini":         {".gemini/settings.json", common(`"httpUrl": "https://b.example"`)},
		"kiro":           {".kiro/settings/mcp.json", common(`"url": "https://b.example"`)},
		"roo":            {".roo/mcp.json", common(`"type": "streamable-http", "url": "https://b.example"`)},
		"cline":          {"@/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json", common(`"type": "streamableHttp", "url": "https://b.example"`)},
		"copilot":        {".github/mcp.json", common(`"type": "http", "url": "https://b.example", "tools": ["*"]`)},
		"windsurf":       {"~/.codeium/windsurf/mcp_config.json", common(`"serverUrl": "https://b.example"`)},
		"claude-desktop": {"@/Claude/claude_desktop_config.json", `{"mcpServers": {` + program + `, "b": {"command": "b"}}}`},
		"opencode": {"opencode.json", `{"mcp": {"a": {"type": "local", "command": ["a", "{env:A}"]},
			"b": {"type": "remote", "url": "https://b.example", "oauth": false, ` + headers + `}}}`},
		"codex": {".codex/config.toml", "[mcp_servers.a]\r\ncommand = 'a'\r\n[mcp_servers.b]\r\nurl = 'https://b.example'\r\n" +
			"bearer_token_env_var = 'T'\r\nenv_http_headers = {X-From = 'F'}\r\n[mcp_servers.b.http_headers]\r\nX-Key = 'k'\r\n"},
		"neocode": {"~/.neocode/config.yaml", "tools:\n  mcp:\n    servers:\n      - {id: a, enabled: true, stdio: {command: a, args: [x]}}\n" +
			"      - id: b\n        enabled: true\n        stdio:\n          command: b\n"},
	}
	for _, format := range slices.DeleteFunc(slices.Clone(hosts.All), func(f *config.Format) bool { return f.Name == "docker" }) {
		t.Run(format.Name, func(t *testing.T) {
			require.Contains(t, files, format.Name)
			name, text := files[format.Name][0], files[format.Name][1]
			m := configtest.New(t, name, text)
			source := config.Options{Host: format.Name}
			if format.ProjectFile != "" {
				source.File = name
			}
			reach := func() (all []string) {
				c := m.Load(source)
				for _, s := range c.Servers {
					for _, v := range c.WrittenWhole(s, nil) {
						all = append(all, s.Name+" "+v.Key+" "+v.Text)
					}
				}
				return all
			}
			save := func(status string, w *config.Wrapping, err error) string {
				require.NoError(t, err)
				require.Len(t, w.Servers, 2)
				for _, s := range w.Servers {
					assert.Equal(t, status, s.Status, s.Reason)
				}
				require.NoError(t, w.Editors[0].Save())
				saved, err := os.ReadFile(w.Editors[0].Path)
				require.NoError(t, err)
				return string(saved)
			}
			before := reach()
			recorder, err := config.NewRecorder(map[string]string{"project": m.Dir})
			require.NoError(t, err)
			w, err := hosts.All.Wrap(config.WrapOptions{Host: format.Name}, recorder)
			wrapped := save("wrapped", w, err)
			assert.Equal(t, before, reach())

			// The host's own rules accept the wrapper as a program, which shows once it is not seen through.
			m.Write(name, strings.ReplaceAll(wrapped, `"--was"`, `"--other"`))
			for _, s := range m.Load(source).Servers {
				assert.True(t, s.Enabled && s.Command.V == recorder.Program && !s.URL.Set(), s.Name)
			}
			m.Write(name, wrapped)

			w, err = hosts.All.Unwrap(config.WrapOptions{Host: format.Name})
			assert.Equal(t, text, save("unwrapped", w, err))
		})
	}
}
