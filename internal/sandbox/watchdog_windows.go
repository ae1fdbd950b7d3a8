package sandbox

import (
	"os/exec"
	"syscall"
)

// onDeath does nothing here: if this program is killed, the container only
// loses its input.
func onDeath([]string) (release func()) { return func() {} }

// detached puts cmd out of the reach of a Ctrl-C at the console.
func detached(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}
