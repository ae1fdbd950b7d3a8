//go:build interop && linux

package interop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// numbered repeats a format for each number from 0.
func numbered(format string, count int) string {
	var b strings.Builder
	for n := range count {
		fmt.Fprintf(&b, format, n)
	}
	return b.String()
}

func TestInputPastALimitIsRefusedInLittleMemoryAndTime(t *testing.T) {
	const caps = `ulimit -d 1048576 && ulimit -t 10 && ` // 1 GiB, and 10 s of processor time
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for n := 1; n < 30; n++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 8))
	}
	const fake, header = "servers: {a: {fake: tools.yaml}}", `{"format":"mcpbench-fixture","version":1}` + "\n"
	deep := strings.Repeat("[", 5_000_000) + strings.Repeat("]", 5_000_000)
	for name, c := range map[string]struct {
		file, text, command string
		status              int
		want                string
	}{
		"file size":        {"", "", "mcpbench check --config /dev/zero", 2, "limit of 16 MiB"},
		"YAML aliases":     {"f.yaml", bomb, "mcpbench run f.yaml", 2, "aliases expand past the limit of 64 MiB"},
		"YAML brackets":    {"f.yaml", strings.Repeat("[", 900_000), "mcpbench fake f.yaml", 2, "limit of 200"},
		"YAML dashes":      {"f.yaml", strings.Repeat("- ", 900_000), "mcpbench run f.yaml", 2, "limit of 200"},
		"YAML values":      {"f.yaml", "[" + strings.Repeat("1,", 8_000_000) + "]", "mcpbench run f.yaml", 2, "limit of 1000000"},
		"JSON nesting":     {"f.json", deep, "mcpbench check --config f.json", 2, "limit of 200"},
		"JSON values":      {"f.json", "[" + strings.Repeat("1,", 8_000_000) + "]", "mcpbench check --config f.json", 2, "limit of 1000000 values"},
		"TOML nesting":     {"f.toml", "a = " + deep, "mcpbench check --config f.toml", 2, "limit of 200"},
		"TOML values":      {"f.toml", numbered("k%d = 1\n", 1_000_000), "mcpbench check --config f.toml", 2, "limit of 50000 values"},
		"servers":          {"f.yaml", "servers:\n" + numbered("  s%d: {command: x}\n", 9000), "mcpbench budget --config f.yaml", 2, "limit of 2000"},
		"repeats":          {"f.yaml", fake + "\nsteps: [{call: mcp.a.t}]\nrepeat: {times: 2000000}", "mcpbench run f.yaml", 2, "to 1000000"},
		"tools":            {"tools.yaml", "tools:\n" + numbered("- name: t%d\n", 51_000), "mcpbench budget --config fake.yaml", 1, "limit of 50000 tools"},
		"pages":            {"tools.yaml", "page_size: 1\ntools:\n" + numbered("- {name: t%d}\n", 2000), "mcpbench budget --config fake.yaml", 1, "limit of 1000 pages"},
		"client's message": {"", "", "mcpbench fake tools.yaml </dev/zero", 2, "limit of 256 MiB"},
		"server's message": {"f.yaml", "servers: {a: {command: cat, args: [/dev/zero]}}", "mcpbench budget --config f.yaml", 1, "limit of 256 MiB"},
		"message nesting":  {"in", `{"jsonrpc":"2.0","id":1,"method":"ping","params":` + deep + "}\n", "mcpbench fake tools.yaml <in", 0, "-32700"},
		"recorded nesting": {"in", `{"jsonrpc":"2.0","id":1,"result":` + deep + "}\n", "mcpbench record cat in | cmp - in && mcpbench trace show last --all", 0, "server at fault"},
		"fixture line":     {"", "", "mcpbench replay /dev/zero", 2, "limit of 512 MiB"},
		"fixture nesting":  {"f.jsonl", header + `{"request":` + deep + "}", "mcpbench replay f.jsonl", 2, "f.jsonl:2"},
		"saved result":     {"", "", "truncate -s 3G f.json && mcpbench report f.json", 2, "limit of 2 GiB"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.write("tools.yaml", "tools: [{name: t}]")
			w.write("fake.yaml", fake)
			if c.file != "" {
				w.write(c.file, c.text)
			}
			cmd := rig.Command(w.dir, "sh", "-c", caps+c.command)
			out, _ := cmd.CombinedOutput()
			shown := string(out[max(0, len(out)-4000):])
			require.Equal(t, c.status, cmd.ProcessState.ExitCode(), shown)
			assert.True(t, strings.Contains(string(out), c.want), shown) //nolint:testifylint // Contains would print megabytes
			t.Log(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), "of processor time")
		})
	}
}
