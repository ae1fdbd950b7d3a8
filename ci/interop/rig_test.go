//go:build interop

package interop

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// A workspace is a throwaway project folder, which is also the home.
type workspace struct {
	t   *testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace {
	t.Helper()
	w := workspace{t, t.TempDir()}
	require.NoError(t, os.Mkdir(w.path(".git"), 0o700))
	return w
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w workspace) write(name, text string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(text), 0o600))
}

func (w workspace) read(name string) string {
	w.t.Helper()
	text, err := os.ReadFile(w.path(name))
	require.NoError(w.t, err)
	return string(text)
}

// mcpbench runs mcpbench, requires the exit status and returns its stdout.
func (w workspace) mcpbench(status int, args ...string) string {
	w.t.Helper()
	return w.run(status, rig.Command(w.dir, rig.Bin("mcpbench"), args...))
}

// node runs Node.js, requires success and returns its stdout.
func (w workspace) node(args ...string) string {
	w.t.Helper()
	return w.run(0, rig.Command(w.dir, rig.Node(), args...))
}

func (w workspace) run(status int, cmd *exec.Cmd) string {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	require.NotNil(w.t, cmd.ProcessState, "%v: %v", cmd.Args, err)
	require.Equal(w.t, status, cmd.ProcessState.ExitCode(), "%v\n%s\n%s", cmd.Args, &stdout, &stderr)
	return stdout.String()
}

// npmServer returns the command line of one of the official servers, such as "memory".
func npmServer(name string, args ...string) []string {
	return append([]string{rig.Node(), rig.Module("@modelcontextprotocol/server-" + name + "/dist/index.js")}, args...)
}
