// Package filelock has the updates that share a recording take turns at it.
package filelock

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/mcpbench/mcpbench/internal/machine"
)

// Hold waits for any other process of this user that is changing the file at path.
// Where no lock can be had it goes on, as to give up would lose a recording for certain.
func Hold(path string) (release func()) {
	path, _ = filepath.Abs(path) // without a working folder, the file cannot be written either
	lock := flock.New(machine.State("locks", fmt.Sprintf("%x", sha256.Sum256([]byte(withoutLinks(path))))))
	_ = os.MkdirAll(filepath.Dir(lock.Path()), 0o700)
	_ = lock.Lock()
	return func() { _ = lock.Unlock() }
}

// withoutLinks gives a file the same name before and after it is made.
func withoutLinks(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if dir := filepath.Dir(path); err != nil && dir != path {
		return filepath.Join(withoutLinks(dir), filepath.Base(path))
	}
	return target
}
