package recorder

import "golang.org/x/sys/unix"

// inMemory reports whether a power cut would empty the file system of a path.
func inMemory(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && system.Type == unix.TMPFS_MAGIC
}
