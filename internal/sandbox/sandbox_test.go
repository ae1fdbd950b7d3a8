//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/stdio"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// output dials a server, waits for its end, and returns its stdout.
func output(t *testing.T, dial wire.Dialer) string {
	var out strings.Builder
	var ended sync.WaitGroup
	ended.Add(1)
	_, err := dial(t.Context(), func(f wire.Frame) {
		switch f.Kind {
		case wire.Data:
			out.WriteString(string(f.Data) + "\n")
		case wire.End:
			ended.Done()
		}
	})
	require.NoError(t, err)
	ended.Wait()
	return out.String()
}

func TestAConfinedServerReachesOnlyItsFolders(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"read", "write", "other"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name, "f"), []byte("x"), 0o600))
	}
	require.NoError(t, os.Symlink("../other", filepath.Join(dir, "write", "link")))
	confine := Confine{Read: []string{filepath.Join(dir, "read")}, Write: []string{filepath.Join(dir, "write")}}
	dial := confine.Dialer(stdio.Process{Dir: dir, Env: []string{"PATH=/usr/bin:/bin"}, Argv: []string{"sh", "-c", `
		for d in read write other write/link; do
			cat $d/f >/dev/null && echo read $d
			(: >$d/f) && echo emptied $d
			mkdir $d/new && echo made $d
		done
		touch "$TMPDIR/t" && echo "$TMPDIR"`}})
	if enforceable() != nil {
		_, err := dial(t.Context(), nil)
		require.ErrorContains(t, err, "cannot be confined, so it does not start")
		return
	}
	done, temp, _ := strings.Cut(output(t, dial), "\n/")
	assert.Equal(t, "read read\nread write\nemptied write\nmade write", done)
	assert.Contains(t, temp, "mcpbench-server-")
	assert.NoDirExists(t, "/"+strings.TrimSpace(temp))

	confine.Read = []string{filepath.Join(dir, "missing")}
	_, err := dial(t.Context(), nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestAContainerIsStrictUnlessDeclaredOtherwise(t *testing.T) {
	strict := (&Container{Engine: docker}).Command("img", stdio.Process{})
	assert.Subset(t, strict, []string{"--network=none", "--read-only", "--cap-drop=ALL", "--cpus=1", "--memory=2g"})
	assert.Equal(t, []string{"--", "img"}, strict[len(strict)-2:])

	loose := (&Container{
		Network: true, Writable: true, Capabilities: []string{"CHOWN"}, CPUs: 0.5, Memory: "1g", User: "7", Scratch: []string{"/tmp"},
		Mounts: []Mount{{From: "/a,rw", To: "/a"}, {From: "/b", To: "/b", Write: true}},
	}).Command("img", stdio.Process{})
	assert.NotContains(t, loose, "--network=none")
	assert.NotContains(t, loose, "--read-only")
	assert.Subset(t, loose, []string{
		"--cap-add=CHOWN", "--cpus=0.5", "--memory=1g", "--user=7", "--tmpfs=/tmp",
		`--mount=type=bind,"source=/a,rw",target=/a,readonly`, "--mount=type=bind,source=/b,target=/b",
	})
}

func TestSecretsStayOutOfArgvAndTheContainerIsRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("HOME", dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, docker),
		[]byte("#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"; echo \"$API_KEY $HOME\"\n"), 0o700))
	dial := (&Container{}).Dialer("img", stdio.Process{Env: []string{"API_KEY=CANARY-1", "HOME=/inside"}})
	assert.Equal(t, "CANARY-1 "+dir+"\n", output(t, dial))

	calls, err := os.ReadFile(filepath.Join(dir, "calls"))
	require.NoError(t, err)
	run, removal, _ := strings.Cut(string(calls), "\n")
	assert.NotContains(t, run, "CANARY-1")
	assert.Contains(t, run, " --env=API_KEY --env=HOME=/inside ")
	assert.Equal(t, "rm --force --volumes "+strings.TrimPrefix(strings.Fields(run)[1], "--name=")+"\n", removal)
}

func TestAnImageWithoutAnEngineDoesNotStart(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := (&Container{}).Dialer("img", stdio.Process{})(t.Context(), nil)
	assert.EqualError(t, err, "an image needs docker or podman, which is not installed")
}

func TestLimitsThatWouldNotHoldAreRefused(t *testing.T) {
	for yaml, want := range map[string]string{
		"cpus: 0":                     "cpus must be at least 0.01",
		"memory: 0m":                  `memory cannot be "0m"`,
		"memory: 512":                 `memory cannot be "512"`,
		"mounts: [{from: a, to: b}]":  `the path "b" in the container is not absolute`,
		"{memory: 1GB, scratch: tmp}": `the path "tmp" in the container is not absolute`,
	} {
		node, err := doc.ParseYAML("f.yaml", yaml)
		require.NoError(t, err)
		assert.ErrorContains(t, doc.Decode(node, new(Container)), "f.yaml:1: "+want)
	}
}
