package project

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Tracked reports whether a file exists and git has it in its index.
func Tracked(path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	// Without the monitor git runs no program of the repository's, so its owner does not matter.
	git := exec.Command("git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*", "ls-files", "--error-unmatch", "--", filepath.Base(path))
	git.Dir = filepath.Dir(path)
	return git.Run() == nil
}
