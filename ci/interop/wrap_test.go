//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

const wrappedClaude = `{"mcpServers": {
  "docs": {"command": "mcpbench", "args": ["fake", "docs.yaml"]},
  "memory": {"command": "mcp-server-memory"},
  "web": {
    "type": "http",
    "url": "http://127.0.0.1:7000/mcp?token=url-secret-1234",
    "headers": {"Authorization": "Bearer ${WEB_TOKEN}", "X-Team": "blue"}
  }
}}`

const wrappedCodex = `[mcp_servers.docs]
command = "mcpbench"
args = ["fake", "docs.yaml"]
required = true

[mcp_servers.memory]
command = "mcp-server-memory"
default_tools_approval_mode = "approve"
required = true

[mcp_servers.web]
url = "http://127.0.0.1:7000/mcp?token=url-secret-1234"
bearer_token_env_var = "WEB_TOKEN"
http_headers = { X-Team = "blue" }
required = true
`

func TestAWrappedHostsCallsOnThreeServersAreOneConversation(t *testing.T) {
	world, err := filepath.Abs("testdata/wrap/world.mjs")
	require.NoError(t, err)
	for name, text := range map[string]string{"claude": wrappedClaude, "codex": wrappedCodex} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := setup{home: workspace{t, t.TempDir()}, project: newWorkspace(t)}
			file := map[string]string{"claude": ".mcp.json", "codex": ".codex/config.toml"}[name]
			s.project.write(file, text)
			s.project.write("docs.yaml", "tools: [{name: search, annotations: {readOnlyHint: true}, replies: [{text: 25 days}]}]")
			s.home.write(".claude/settings.json", `{"permissions": {"allow": ["mcp__docs", "mcp__memory", "mcp__web"]}}`)
			s.home.write(".codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", s.project.dir))
			// Each has a bare environment, in a network namespace that has only loopback.
			run := func(env []string, argv ...string) string {
				cmd := s.home.offline(argv...)
				cmd.Dir, cmd.Env = s.project.dir, append(cmd.Env, env...)
				return s.project.run(0, cmd)
			}
			mcpbench := func(args ...string) string { return run(nil, append([]string{"mcpbench"}, args...)...) }

			mcpbench("wrap")
			args, env := hosts.Named(name).Program.Start(host.Invocation{
				ModelURL: "http://127.0.0.1:7000", ApprovalURL: "http://127.0.0.1:7000/none", APIKey: "scripted", Prompt: "Go.",
			})
			env = append(env, "WEB_TOKEN=header-secret-1234", "ENABLE_TOOL_SEARCH=false", "MCP_CONNECTION_NONBLOCKING=false")
			for range 2 {
				run(env, slices.Concat([]string{rig.Node(), world, pinnedHost(t, name)}, args)...)
			}

			var conversations []gjson.Result
			require.Eventually(t, func() bool { // a host does not wait for its servers to end
				conversations = gjson.Parse(mcpbench("trace", "list", "--conversations", "--json")).Array()
				return !slices.ContainsFunc(conversations, func(c gjson.Result) bool { return c.Get("status").Str == "live" })
			}, time.Minute, 100*time.Millisecond)
			require.Len(t, conversations, 2, "one for each run of the host")
			for _, c := range conversations {
				assert.Contains(t, c.Get("host").Str, name)
				calls := gjson.Parse(mcpbench("trace", "calls", "--json", c.Get("id").Str))
				assert.JSONEq(t, `["mcp.docs.search","mcp.memory.read_graph","mcp.web.lookup"]`, calls.Get("#.tool").Raw)
				assert.JSONEq(t, `["ok","ok","ok"]`, calls.Get("#.outcome").Raw)
			}
			assert.NotContains(t, s.project.read(".mcpbench/traces.db"), "secret-1234")

			mcpbench("trace", "export", "--scenario", "--conversation", "last", "-o", "kept/talk.scenario.yaml")
			mcpbench("unwrap")
			assert.Equal(t, text, s.project.read(file))
			mcpbench("run", "kept")
		})
	}
}

func TestTheRecordingPage(t *testing.T) { newWorkspace(t).follow("docs/recording.md") }
