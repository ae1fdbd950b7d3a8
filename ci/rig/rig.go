// Package rig finds the programs that the interop tests and the benchmarks
// run, and starts them with a throwaway home and a bare environment.
package rig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Root returns the repository's top folder, inside which the tests and the benchmarks run.
var Root = sync.OnceValue(func() string {
	dir, _ := os.Getwd() // without it, every path is wrong and says so
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
})

// Bin returns the path of a program that the Makefile built, such as mcpbench.
func Bin(name string) string { return filepath.Join(Root(), "bin", name) }

// Tools returns the folder in which the Makefile installs outside programs.
func Tools() string { return cmp.Or(os.Getenv("MCPBENCH_TOOLS"), filepath.Join(Root(), ".tools")) }

// Node returns the path of the pinned Node.js.
func Node() string { return filepath.Join(Tools(), "node", "bin", "node") }

// Module returns the path of a file in the pinned npm packages.
func Module(path string) string { return filepath.Join(Root(), "ci", "node", "node_modules", path) }

// Script returns the path of one of our own Node.js programs.
func Script(name string) string { return filepath.Join(Root(), "ci", "node", name) }

// Command returns a command that runs in dir, which is also its home. Its PATH
// finds mcpbench, the pinned Node.js and the pinned packages' programs.
func Command(dir, name string, args ...string) *exec.Cmd {
	path := []string{Bin(""), filepath.Dir(Node()), Module(".bin"), "/usr/local/bin", "/usr/bin", "/bin"}
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + strings.Join(path, string(filepath.ListSeparator))}
	return cmd
}
