//go:build interop

package interop

import (
	"bufio"
	"fmt"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestTheNPMPackagesInstallAndRun(t *testing.T) {
	t.Parallel()
	release := newWorkspace(t)
	release.write("other/mcpbench.exe", "not for this system")
	release.write("dist/metadata.json", `{"version": "1.2.3"}`)
	release.write("dist/artifacts.json", fmt.Sprintf(`[{"type": "Binary", "goos": "linux", "goarch": %q, "path": %q},
		{"type": "Binary", "goos": "windows", "goarch": "amd64", "path": "other/mcpbench.exe"}, {"type": "Archive"}]`, runtime.GOARCH, rig.Bin("mcpbench")))
	release.node(filepath.Join(rig.Root(), "ci/npm/pack.mjs"))
	assert.FileExists(t, release.path("dist/mcpbench-win32-x64-1.2.3.tgz"))
	ours, err := filepath.Glob(release.path("dist/mcpbench-linux-*.tgz"))
	require.NoError(t, err)

	w := newWorkspace(t)
	w.write("package.json", "{}")
	launcher := w.path("node_modules/.bin/mcpbench")
	w.run(0, w.offline("npm", "install", "--offline", release.path("dist/mcpbench-1.2.3.tgz")))
	w.run(2, w.offline(launcher, "--version"))
	w.run(0, w.offline("npm", "install", "--offline", ours[0]))

	// Without execve, as on Windows and before Node.js 22.15, the launcher stays in between.
	w.write("old.cjs", "delete process.execve")
	for _, argv := range [][]string{{launcher}, {rig.Node(), "--require", "./old.cjs", launcher}} {
		run := func(status int, args ...string) string { return w.run(status, w.offline(append(argv, args...)...)) }
		w.write("a b.scenario.yaml", "{servers: {docs: {fake: docs.yaml}}, steps: [{call: mcp.docs.search}]}")
		w.write("docs.yaml", "tools: [{name: search}]")
		assert.Contains(t, run(0, "run", "a b.scenario.yaml"), "PASS")
		run(1, "run", "a b.scenario.yaml", "--deny", "mcp.docs")

		server := w.offline(append(argv, "fake", "docs.yaml")...)
		stdin, err := server.StdinPipe()
		require.NoError(t, err)
		stdout, err := server.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, server.Start())
		fmt.Fprintln(stdin, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		replies := bufio.NewScanner(stdout)
		require.True(t, replies.Scan())
		require.NoError(t, server.Process.Signal(syscall.SIGTERM))
		assert.False(t, replies.Scan(), "the signal reaches the program, which ends")
		_ = server.Wait() // any status will do
	}
}
