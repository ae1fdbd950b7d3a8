package spawn

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/mcpbench/mcpbench/internal/escape"
)

// Start starts cmd. Windows gives a batch file, such as npx.cmd, to cmd.exe,
// whose rules of quoting are not those that package exec follows.
func Start(cmd *exec.Cmd) error {
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmd.Dir, path)
	}
	path, _ = filepath.Abs(path) // Start reports a program that cannot be found
	path, _ = exec.LookPath(path)
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".cmd" && extension != ".bat" {
		return cmd.Start()
	}
	line, err := escape.BatchCommand(path, cmd.Args[1:]...)
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path, cmd.SysProcAttr = filepath.Join(system, "cmd.exe"), cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CmdLine = "cmd.exe " + line
	return cmd.Start()
}
