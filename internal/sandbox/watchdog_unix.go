//go:build unix

package sandbox

import (
	"fmt"
	"os/exec"
	"syscall"
)

// The watchdog sees this program's death as the end of its input. It runs its
// arguments twice, as the engine's client may still have been starting.
const watchdogScript = `read released && exit; "$@"; sleep 2; "$@"`

// onDeath has argv run if this program ends before release is called.
func onDeath(argv []string) (release func()) {
	watchdog := detached(exec.Command("/bin/sh", append([]string{"-c", watchdogScript, "mcpbench-watchdog"}, argv...)...))
	pipe, err := watchdog.StdinPipe()
	if err != nil || watchdog.Start() != nil {
		return func() {} // a system without a shell can still run containers
	}
	go watchdog.Wait() //nolint:errcheck // it is only being reaped
	return func() { fmt.Fprintln(pipe) }
}

// detached puts cmd out of the reach of a Ctrl-C at the terminal.
func detached(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}
