package watchdog

import (
	"os/exec"
	"syscall"
)

// A Watchdog does nothing here. A job ends a server's processes, and a
// container only loses its input.
type Watchdog struct{}

// Start returns a watchdog.
func Start([]string, string, ...string) Watchdog { return Watchdog{} }

// Guard does nothing.
func (Watchdog) Guard(string) {}

// Release does nothing.
func (Watchdog) Release() {}

// Detach gives cmd a process group of its own, which a Ctrl-C at the console does not reach.
func Detach(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}
