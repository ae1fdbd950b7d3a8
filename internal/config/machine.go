package config

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// TestRoot names the variable that gives a test binary a folder to use as the
// machine's root. Without it a test binary sees no file of the organisation or
// the user. Other binaries ignore it, so it is no way round a policy.
const TestRoot = "MCPBENCH_TEST_ROOT"

func hermetic() bool { return testing.Testing() && os.Getenv(TestRoot) == "" }

// systemPath returns the path of a machine-wide file on this platform, or "".
// The paths are fixed: whoever sets the environment must not be able to move them.
func systemPath(unix, darwin, windows string) string {
	path := unix
	switch runtime.GOOS {
	case "darwin":
		path = darwin
	case "windows":
		path = windows
	}
	switch {
	case hermetic():
		return ""
	case testing.Testing():
		return filepath.Join(os.Getenv(TestRoot), unix)
	}
	return path
}

// userPath returns a path under one of the user's folders, or "" if there is no such folder.
func userPath(folder func() (string, error), elem ...string) string {
	dir, err := folder()
	if err != nil || hermetic() {
		return ""
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// homeOr returns the folder that a variable names or, failing that, one in the user's home.
func homeOr(variable, name string) string {
	if dir := os.Getenv(variable); dir != "" && !hermetic() {
		return dir
	}
	return userPath(os.UserHomeDir, name)
}

// in returns the path of a file in dir, or "" if there is no dir.
func in(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

func organisationDir() string {
	return systemPath("/etc/mcpbench", "/Library/Application Support/mcpbench", `C:\ProgramData\mcpbench`)
}

func userDir() string { return userPath(os.UserConfigDir, "mcpbench") }
