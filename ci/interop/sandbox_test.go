//go:build interop && linux

package interop

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// A yard is a workspace with a podman of its own, and an image of the probe server.
type yard struct{ workspace }

func newYard(t *testing.T) yard {
	y := yard{newWorkspace(t)}
	state, err := os.MkdirTemp("", "podman") //nolint:usetesting // podman refuses a long path for its state
	require.NoError(t, err)
	// A container that is let onto the network gets the host's, so that
	// it can reach a listener on loopback.
	y.write("containers.conf", fmt.Sprintf(`
[containers]
netns = "host"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[network]
network_config_dir = %q
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = %q`, y.path("networks"), state+"/tmp"))
	y.write("storage.conf", fmt.Sprintf("[storage]\ndriver = \"vfs\"\ngraphroot = %q\nrunroot = %q", y.path("storage"), state+"/run"))
	t.Cleanup(func() {
		y.run(0, y.command("podman", "rm", "--all", "--force", "--time=0"))
		_ = syscall.Unmount(y.path("storage/vfs"), 0) // podman may have made it a mount point
		assert.NoError(t, os.RemoveAll(state))
	})

	build := exec.Command("go", "build", "-o", y.path("root/probe"), "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	y.run(0, build)
	y.run(0, y.command("tar", "-cf", "root.tar", "-C", "root", "."))
	y.run(0, y.command("podman", "import", "--change", `ENTRYPOINT ["/probe"]`, "root.tar", "localhost/probe"))
	return y
}

func (y yard) command(name string, args ...string) *exec.Cmd {
	cmd := rig.Command(y.dir, name, args...)
	cmd.Env = append(cmd.Env, "CONTAINERS_CONF="+y.path("containers.conf"), "CONTAINERS_STORAGE_CONF="+y.path("storage.conf"),
		"PROBE_TOKEN=CANARY-1", "OTHER=ours", "HTTP_PROXY=ours")
	return cmd
}

func (y yard) containers() []string {
	return strings.Fields(y.run(0, y.command("podman", "ps", "--all", "--quiet")))
}

func TestAContainerHasNoNetworkAndCannotWrite(t *testing.T) {
	y := newYard(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	y.write("data/note", "hello")
	y.write("out/.keep", "")
	y.write("box.scenario.yaml", strings.ReplaceAll(`
servers:
  strict:
    image: localhost/probe
    start_timeout: 60s
    env: {API_TOKEN: "${PROBE_TOKEN}"}
    container: {mounts: [{from: data, to: /data}]}
  loose:
    image: localhost/probe
    start_timeout: 60s
    container: {network: true, writable: true, scratch: [/tmp], mounts: [{from: out, to: /out, write: true}]}
steps:
  - {call: mcp.strict.dial, args: {at: "ADDRESS"}, expect: {outcome: tool_error, contains: refused}}
  - {call: mcp.strict.write, args: {at: /new}, expect: {outcome: tool_error, contains: read-only file system}}
  - {call: mcp.strict.write, args: {at: /tmp/new}, expect: {outcome: tool_error}}
  - {call: mcp.strict.write, args: {at: /data/new}, expect: {outcome: tool_error, contains: read-only file system}}
  - {call: mcp.strict.read, args: {at: /data/note}, expect: {contains: hello}}
  - {call: mcp.strict.read, args: {at: /proc/self/status}, expect: {contains: "CapBnd:\t0000000000000000"}}
  - {call: mcp.strict.env, args: {at: API_TOKEN}, expect: {contains: "-1;"}}
  - {call: mcp.strict.env, args: {at: OTHER}, expect: {matches: "^;$"}}
  - {call: mcp.strict.env, args: {at: HTTP_PROXY}, expect: {matches: "^;$"}}
  - {call: mcp.loose.dial, args: {at: "ADDRESS"}}
  - {call: mcp.loose.write, args: {at: /new}}
  - {call: mcp.loose.write, args: {at: /tmp/new}}
  - {call: mcp.loose.write, args: {at: /out/new}}
`, "ADDRESS", listener.Addr().String()))
	y.run(0, y.command(rig.Bin("mcpbench"), "run", "box.scenario.yaml"))
	assert.FileExists(t, y.path("out/new"))
	assert.Empty(t, y.containers(), "though the server ignores its shutdown")
}

func TestNoContainerOutlivesACrashOrASignal(t *testing.T) {
	y := newYard(t)
	const servers = `servers: {box: {image: localhost/probe, start_timeout: 60s, env: {API_TOKEN: "${PROBE_TOKEN}"}}}` + "\n"
	y.write("crash.scenario.yaml", servers+`
faults: [{server: box, tool: env, call: 1, do: crash}]
steps: [{call: mcp.box.env, expect: {outcome: unavailable}}]`)
	y.run(0, y.command(rig.Bin("mcpbench"), "run", "crash.scenario.yaml"))
	assert.Empty(t, y.containers())

	y.write("box.yaml", servers+"policy: {approval: {write: auto, network: auto}}")
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		serve := y.command(rig.Bin("mcpbench"), "serve", "--config", "box.yaml", "--listen", ":0")
		url, stop := y.started(serve)
		answers := y.client(plan{URL: url, Calls: []clientCall{{Tool: "box__env", Args: map[string]any{"at": "API_TOKEN"}}}})
		require.Equal(t, "CANARY-1;", answers.Get("answers.0.result.content.0.text").Str)
		running := y.containers()
		require.Len(t, running, 1)
		facts := y.run(0, y.command("podman", "inspect", "--format",
			"{{.HostConfig.Memory}} {{.HostConfig.NanoCpus}} {{.Config.CreateCommand}}", running[0]))
		assert.Contains(t, facts, "2147483648 1000000000")
		assert.NotContains(t, facts, "CANARY-1")

		require.NoError(t, serve.Process.Signal(signal))
		stop()
		if signal == os.Interrupt {
			assert.Empty(t, y.containers())
		} else {
			assert.Eventually(t, func() bool { return len(y.containers()) == 0 }, time.Minute, time.Second)
			time.Sleep(4 * time.Second) // the watchdog's second try uses this podman's files
		}
	}
}

func TestAConfinedFilesystemServerIsHeldToItsFolders(t *testing.T) {
	w := newWorkspace(t)
	w.write("shown/a.txt", "shown")
	w.write("notes/.keep", "")
	w.write("private/b.txt", "private")
	// The server itself would allow anything in the three folders.
	argv := npmServer("filesystem")
	w.write("confined.scenario.yaml", fmt.Sprintf(`
servers:
  files:
    command: %q
    args: [%q, shown, notes, private]
    start_timeout: 60s
    confine: {read: [shown, %q], write: [notes]}
steps:
  - {call: mcp.files.read_text_file, args: {path: "%[4]s/shown/a.txt"}, expect: {contains: shown}}
  - {call: mcp.files.write_file, args: {path: "%[4]s/notes/c.txt", content: x}}
  - {call: mcp.files.read_text_file, args: {path: "%[4]s/private/b.txt"}, expect: {outcome: tool_error, contains: EACCES}}
  - {call: mcp.files.write_file, args: {path: "%[4]s/shown/d.txt", content: x}, expect: {outcome: tool_error, contains: EACCES}}
`, argv[0], argv[1], rig.Module(""), w.dir))
	w.mcpbench(0, "run", "confined.scenario.yaml")
	assert.NoFileExists(t, w.path("shown/d.txt"))
}
