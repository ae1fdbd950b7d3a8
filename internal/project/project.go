// Package project finds the folders that mcpbench keeps its files in, and names
// paths from them.
package project

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// ConfigName is the name of a project's configuration file.
const ConfigName = "mcpbench.yaml"

// LockName is the name of a project's lock.
const LockName = "mcpbench.lock"

// SuiteName is the name of the folder in which init writes a project's scenarios.
const SuiteName = "scenarios"

// Root returns the nearest folder, from the absolute dir upwards, that has a
// mcpbench.yaml or a .git.
func Root(dir string) (root string, ok bool) {
	root = nearestWith(dir, ConfigName, ".git")
	return root, root != ""
}

// RootOr is Root for any dir, even an empty one. Outside a project it returns dir, made absolute.
func RootOr(dir string) string {
	dir, _ = filepath.Abs(dir) // without a working folder, no file could be read or written
	return cmp.Or(nearestWith(dir, ConfigName, ".git"), dir)
}

// GitRoot returns the top of the repository that holds the absolute dir, or else dir.
func GitRoot(dir string) string { return cmp.Or(nearestWith(dir, ".git"), dir) }

func nearestWith(dir string, markers ...string) string {
	for _, folder := range slices.Backward(Folders("", dir)) {
		for _, marker := range markers {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				return folder
			}
		}
	}
	return ""
}

// Folders returns the folders from top down to dir. If top is not above dir,
// as when it is empty, they start at the root of the file system.
func Folders(top, dir string) []string {
	folders := []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	slices.Reverse(folders)
	return folders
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

// Shown returns an absolute path as messages give it: from the working folder, if it lies there.
func Shown(path string) string {
	cwd, _ := os.Getwd() // without one, the path stays whole
	if rel, ok := Within(cwd, path); ok {
		return rel
	}
	return path
}
