//go:build unix

package stdio

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/watchdog"
)

// A group is a server with all that it started.
type group struct {
	id       int
	watchdog watchdog.Watchdog
}

const killGroup = `kill -s TERM -- "-$target" || exit; sleep 1; kill -s KILL -- "-$target"`

// startGroup starts the watchdog first, so that the server is guarded as soon as it has an id.
func startGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{watchdog: watchdog.Start([]string{"PATH=/usr/bin:/bin"}, killGroup)}
	if err := watchdog.Detach(cmd).Start(); err != nil {
		g.watchdog.Release()
		return nil, err
	}
	g.id = cmd.Process.Pid
	g.watchdog.Guard(strconv.Itoa(g.id))
	return g, nil
}

func (g *group) signal(name string) {
	_ = unix.Kill(-g.id, cmp.Or(unix.SignalNum(name), unix.SIGKILL)) // it may have just gone
}

func (g *group) working() bool {
	_, working := members(g.id)
	return working
}

// finish ends what is left of the group after the server's exit, and reports
// whether there was anything.
func (g *group) finish() (leftover bool) {
	leftover = !g.emptiesWithin(100 * time.Millisecond)
	if leftover {
		g.signal(stream.SIGTERM)
		if !g.emptiesWithin(200 * time.Millisecond) {
			g.signal(stream.SIGKILL)
		}
	}
	g.watchdog.Release()
	return leftover
}

// emptiesWithin does not count, up to ten times over, the time in which a
// member has work to do: on a busy machine it may be waiting for a core to exit on.
func (g *group) emptiesWithin(d time.Duration) bool {
	const step = 5 * time.Millisecond
	for deadline := time.Now().Add(10 * d); unix.Kill(-g.id, 0) == nil; time.Sleep(step) {
		switch alive, working := members(g.id); {
		case !alive:
			return true
		case d <= 0 || time.Now().After(deadline):
			return false
		case !working:
			d -= step
		}
	}
	return true
}

func exitOf(state *os.ProcessState) wire.Exit {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return wire.Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return wire.Exit{Code: state.ExitCode()}
}
