//go:build unix

package stdio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A group is a server with all that it started.
type group struct {
	id       int
	watchdog io.WriteCloser
}

// The watchdog outlives a SIGKILL of this program, which it sees as the end of
// its input. It reads the group's id, and then a line if it is not needed.
const watchdogScript = `read group || exit; read released && exit
kill -s TERM -- "-$group" || exit; sleep 1; kill -s KILL -- "-$group"`

func startGroup(cmd *exec.Cmd) (*group, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "mcpbench-watchdog")
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=/usr/bin:/bin"}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	// A system without a shell can still run servers.
	if watchdog.Start() == nil {
		go watchdog.Wait() //nolint:errcheck // it is only being reaped
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	fmt.Fprintln(pipe, cmd.Process.Pid)
	return &group{id: cmd.Process.Pid, watchdog: pipe}, nil
}

func (g *group) signal(name string) {
	_ = unix.Kill(-g.id, cmp.Or(unix.SignalNum(name), unix.SIGKILL)) // it may have just gone
}

// finish ends what is left of the group after the server's exit, and reports
// whether there was anything.
func (g *group) finish() (leftover bool) {
	if leftover = !g.emptiesWithin(100 * time.Millisecond); leftover {
		g.signal(stream.SIGTERM)
		if !g.emptiesWithin(200 * time.Millisecond) {
			g.signal(stream.SIGKILL)
		}
	}
	fmt.Fprintln(g.watchdog)
	_ = g.watchdog.Close()
	return leftover
}

func (g *group) emptiesWithin(d time.Duration) bool {
	const step = 5 * time.Millisecond
	for ; unix.Kill(-g.id, 0) == nil; d -= step {
		if d <= 0 {
			return false
		}
		time.Sleep(step)
	}
	return true
}

func exitOf(state *os.ProcessState) wire.Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return wire.Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return wire.Exit{Code: state.ExitCode()}
}
