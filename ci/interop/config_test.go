//go:build interop

package interop

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/machine"
)

const neocodeConfig = `tools:
  mcp:
    exposure:
      allowlist: [mcp.notes.*]
      denylist: [mcp.notes.delete*]
      agents:
        - {agent: default, allowlist: [mcp.notes.search_nodes, mcp.notes.delete_entities]}
        - {agent: coder, allowlist: [mcp.notes]}
    servers:
      - id: notes
        enabled: true
        source: stdio
        version: v1
        stdio:
          command: node
          args: [./notes.mjs]
          workdir: ./servers
          start_timeout_sec: 25
          call_timeout_sec: 20
          restart_backoff_sec: 1
        env:
          - {name: MEMORY_FILE_PATH, value_env: NOTES_FILE}
          - {name: NOTES_MODE, value: shared}
      - {id: retired, enabled: false, stdio: {command: no-such-program}}
`

func TestANeoCodeFileGovernsARealServer(t *testing.T) {
	w := newWorkspace(t)
	w.write(".neocode/config.yaml", neocodeConfig)
	w.write("servers/notes.mjs", fmt.Sprintf("if (process.env.NOTES_MODE !== 'shared') process.exit(9);\nawait import(%q);\n", npmServer("memory")[1]))
	w.write("1.scenario.yaml", `host: neocode
agent: coder
steps:
  - {call: mcp.notes.create_entities, args: {entities: [{name: Ada, entityType: person, observations: [likes tea]}]}}
  - {call: mcp.notes.delete_entities, args: {entityNames: [Ada]}, expect: {outcome: denied}}
expect:
  policy: {hidden: [mcp.notes.delete*], never_reached: [mcp.notes.delete*], asked_first: [mcp.notes.create_entities]}
`)
	w.write("2.scenario.yaml", `config: .neocode/config.yaml
steps:
  - {call: mcp.notes.search_nodes, args: {query: tea}, expect: {contains: Ada}}
  - {call: mcp.notes.read_graph, expect: {outcome: denied}}
expect:
  policy: {hidden: [mcp.notes.read_graph, mcp.notes.delete_entities]}
`)
	run := func(status int, notesFile string, args ...string) string {
		cmd := rig.Command(w.dir, rig.Bin("mcpbench"), args...)
		cmd.Env = append(cmd.Env, "NOTES_FILE="+notesFile)
		return w.run(status, cmd)
	}
	notes := w.path("notes.jsonl")
	run(0, notes, "check", "--host", "neocode")
	run(0, notes, "run", "1.scenario.yaml")
	assert.Contains(t, w.read("notes.jsonl"), "likes tea")
	run(0, notes, "run", "2.scenario.yaml")

	assert.Contains(t, run(1, "", "run", "2.scenario.yaml"), "NOTES_FILE is not set")
}

func TestTheRealBinaryTakesNoOtherRootFromItsEnvironment(t *testing.T) {
	w := newWorkspace(t)
	w.write("root/etc/mcpbench/config.yaml", "servers: {planted: {url: 'https://planted.example'}}")
	w.write("mcpbench.yaml", "servers: {docs: {url: 'https://docs.example'}}")
	cmd := rig.Command(w.dir, rig.Bin("mcpbench"), "check", "--json")
	cmd.Env = append(cmd.Env, machine.TestRoot+"="+w.path("root"))
	names := gjson.Get(w.run(0, cmd), "servers.#.name").Raw
	assert.Contains(t, names, "docs")
	assert.NotContains(t, names, "planted")
}
