//go:build interop

package interop

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestFuzzFindsOnlyRealFaultsInThePinnedServers(t *testing.T) {
	for name, server := range map[string]struct {
		command []string
		// fault is a part of the message of the only one that it has.
		fault string
	}{
		"everything": {command: npmServer("everything")},
		"filesystem": {command: npmServer("filesystem", "files")},
		"memory":     {command: npmServer("memory")},
		// Its input schemas are empty, which the protocol does not allow.
		"filesystem of 2025": {[]string{rig.Node(), rig.Module("server-filesystem-2025/dist/index.js"), "files"}, "inputSchema has no type"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			require.NoError(t, os.Mkdir(w.path("files"), 0o700))
			fuzz := []string{rig.Bin("mcpbench"), "fuzz", "--json", "--allow-writes", "--cases", "40", "--timeout", "5s", "--env", "MEMORY_FILE_PATH=${MCPBENCH_TMP}/memory.jsonl", "--"}
			faults := min(len(server.fault), 1)
			report := gjson.Parse(w.run(faults, w.offline(append(fuzz, server.command...)...)))
			assert.Len(t, report.Get("faults").Array(), faults)
			assert.Contains(t, report.Get("faults.0.message").Str, server.fault)
			assert.NotEmpty(t, report.Get("tools.#(ok>0)#").Array())
			if faults > 0 {
				assert.Contains(t, w.run(1, w.offline(rig.Bin("mcpbench"), "run")), server.fault)
			}
		})
	}
}
