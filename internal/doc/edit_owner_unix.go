//go:build unix

package doc

import (
	"os"
	"syscall"
)

// restoreOwner gives a file that has been replaced back to its owner, who could not read one that root had left.
func restoreOwner(path string, before os.FileInfo) {
	if stat, ok := before.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(path, int(stat.Uid), int(stat.Gid)) // only root may give a file away
	}
}
