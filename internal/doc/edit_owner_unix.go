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

// hasOtherNames reports whether the file has a hard link.
func hasOtherNames(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}
