//go:build interop

package interop

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestBudgetCountsEveryToolAsTiktokenDoes(t *testing.T) {
	for name, argv := range map[string][]string{
		"memory":     npmServer("memory"),
		"filesystem": npmServer("filesystem", "."),
		"everything": npmServer("everything", "stdio"),
		"playwright": {rig.Node(), rig.Module("@playwright/mcp/cli.js")},
		"escaped":    {rig.Node(), rig.Script("escaped-server.mjs")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			var reference map[string]struct {
				Instructions int64
				Tools        map[string]int64
			}
			require.NoError(t, json.Unmarshal([]byte(w.node(append([]string{rig.Script("count-tools.mjs"), name}, argv...)...)), &reference))
			require.Len(t, reference, 2)
			for encoding, want := range reference {
				out := w.mcpbench(0, append([]string{"budget", "--json", "--name", name, "--encoding", encoding, "--"}, argv...)...)
				got, total := map[string]int64{}, want.Instructions
				for _, tool := range gjson.Get(out, "profiles.0.tools").Array() {
					got[tool.Get("name").Str] = tool.Get("tokens").Int()
					total += tool.Get("tokens").Int()
				}
				require.NotEmpty(t, got)
				assert.Equal(t, want.Tools, got, encoding)
				assert.Equal(t, total, gjson.Get(out, "profiles.0.tokens").Int(), encoding)
			}
		})
	}
}

func TestBudgetCountsAURLAsItDoesTheCommand(t *testing.T) {
	w := newWorkspace(t)
	memory := append([]string{"--"}, npmServer("memory")...)
	url, _ := w.listening(append([]string{"record", "--listen", "127.0.0.1:0"}, memory...)...)
	want := gjson.Get(w.mcpbench(0, append([]string{"budget", "--json"}, memory...)...), "profiles").Raw
	assert.Contains(t, want, "mcp.memory-server.read_graph")
	assert.JSONEq(t, want, gjson.Get(w.mcpbench(0, "budget", "--json", url), "profiles").Raw)
}

func TestBudgetPageIsTrue(t *testing.T) {
	w := newWorkspace(t)
	assert.Greater(t, w.follow("docs/budget.md"), 10)

	run := gjson.Parse(w.mcpbench(0, "run", "--profile", "suggested", "--json"))
	assert.Equal(t, "suggested", run.Get("scenarios.0.profile").Str)
	assert.Equal(t, "simulated", run.Get("scenarios.0.clock").Str)

	gate := regexp.MustCompile(`run: (mcpbench budget .*)`).FindStringSubmatch(w.read(".github/workflows/budget.yml"))[1]
	w.run(1, rig.Command(w.dir, "/bin/sh", "-c", gate))
	w.mcpbench(0, "budget", "--config", "mcpbench.yaml", "--save-baseline", "budget.json")
	w.run(0, rig.Command(w.dir, "/bin/sh", "-c", gate))
}
