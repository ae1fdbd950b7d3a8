//go:build unix

package watchdog

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// The shell sees this program's death as the end of its input. It reads the
// target, and then one more line if it is not needed.
const awaitDeath = `read -r target; [ "$target" ] || exit; read released && exit; `

// A Watchdog is a shell that outlives this program.
type Watchdog struct {
	shell *exec.Cmd
	input io.WriteCloser
}

// Start starts a watchdog with the whole environment env. Its cleanup is a
// shell script, which finds args in "$@" and what is guarded in "$target".
// Without a shell it does nothing: such a system can still run servers.
func Start(env []string, cleanup string, args ...string) Watchdog {
	shell := Detach(exec.Command("/bin/sh", append([]string{"-c", awaitDeath + cleanup, "mcpbench-watchdog"}, args...)...))
	shell.Dir, shell.Env = "/", env
	input, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return Watchdog{}
	}
	return Watchdog{shell, input}
}

// Guard has the cleanup run for target, if this program ends before Release.
// It is called at most once.
func (w Watchdog) Guard(target string) {
	if w.input != nil {
		fmt.Fprintln(w.input, target)
	}
}

// Release ends the watchdog without its cleanup. It is called at most once.
func (w Watchdog) Release() {
	if w.input != nil {
		fmt.Fprintln(w.input)
		_ = w.input.Close()
		// A wait keeps one of Go's processors for up to 10 ms. Begun at the start,
		// beside the server's own, it would leave none to read the first answer.
		go w.shell.Wait() //nolint:errcheck // it is only being reaped
	}
}

// Detach gives cmd a process group of its own, which a Ctrl-C at the terminal does not reach.
func Detach(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}
