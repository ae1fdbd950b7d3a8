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
	return gitAgrees(filepath.Dir(path), "ls-files", "--error-unmatch", "--", filepath.Base(path))
}

// Ignored reports whether the repository at root keeps out a path, which need not exist.
func Ignored(root, path string) bool { return gitAgrees(root, "check-ignore", "--", path, path+"/") }

func gitAgrees(dir string, args ...string) bool {
	// Without the monitor git runs no program of the repository's, so its owner does not matter.
	git := exec.Command("git", append([]string{"-c", "core.fsmonitor=false", "-c", "safe.directory=*"}, args...)...)
	git.Dir = dir
	return git.Run() == nil
}
