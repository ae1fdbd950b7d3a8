// Package machine gives the paths of the user's and the organisation's files.
// A path is empty where there is no such folder, and an empty path names no file.
package machine

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/mcpbench/mcpbench/internal/project"
)

// TestRoot names the variable that gives a test binary a folder to use as the
// machine's root. Without it a test binary sees no file of the organisation or
// the user. Other binaries ignore it, so it is no way round a policy.
const TestRoot = "MCPBENCH_TEST_ROOT"

func hiddenFromTest() bool { return testing.Testing() && os.Getenv(TestRoot) == "" }

// System returns the one of three machine-wide folders that this platform has.
// They are fixed: whoever sets the environment must not be able to move them.
func System(unix, darwin, windows string) string {
	switch {
	case hiddenFromTest():
		return ""
	case testing.Testing():
		return filepath.Join(os.Getenv(TestRoot), unix)
	case runtime.GOOS == "darwin":
		return darwin
	case runtime.GOOS == "windows":
		return windows
	}
	return unix
}

// Home returns a path in the user's home.
func Home(elem ...string) string { return under(os.UserHomeDir, elem) }

// Config returns a path in the user's folder for configuration.
func Config(elem ...string) string { return under(os.UserConfigDir, elem) }

// State returns a path in mcpbench's folder for the user's state.
func State(elem ...string) string { return under(project.StateDir, elem) }

// VariableOrHome returns the folder that a variable names or, failing that, one in the user's home.
func VariableOrHome(variable string, elem ...string) string {
	if dir := os.Getenv(variable); dir != "" && !hiddenFromTest() {
		return dir
	}
	return Home(elem...)
}

// Join returns a path in one of the folders above.
func Join(dir string, elem ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

func under(folder func() (string, error), elem []string) string {
	dir, err := folder()
	if err != nil || hiddenFromTest() {
		return ""
	}
	return Join(dir, elem...)
}
