// Package project finds the folders that mcpbench keeps its files in, and names
// paths from them.
package project

import (
	"os"
	"path/filepath"
	"runtime"
)

// ConfigName is the name of a project's configuration file.
const ConfigName = "mcpbench.yaml"

// Root returns the nearest folder, from the absolute dir upwards, that has a
// mcpbench.yaml or a .git.
func Root(dir string) (root string, ok bool) {
	for {
		for _, marker := range []string{ConfigName, ".git"} {
			if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
				return dir, true
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// StateDir returns the user's folder for what belongs to no project. It may
// not exist yet.
func StateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "mcpbench"), nil
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		dir, err := os.UserConfigDir()
		return filepath.Join(dir, "mcpbench", "state"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "mcpbench"), err
}

// DefaultStore returns the path of the trace database for work in dir.
func DefaultStore(dir string) (string, error) {
	if root, ok := Root(dir); ok {
		return filepath.Join(root, ".mcpbench", "traces.db"), nil
	}
	state, err := StateDir()
	return filepath.Join(state, "traces.db"), err
}

// Relative returns path as a file in dir would name it.
func Relative(dir, path string) string {
	from, _ := filepath.Abs(dir) // without a working folder, no file could be read or written
	to, _ := filepath.Abs(path)
	if rel, err := filepath.Rel(from, to); err == nil {
		return filepath.ToSlash(rel)
	}
	return to
}

// Within reports whether path is dir or lies under it, and gives it from there.
func Within(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
