package recorder

import (
	"os"

	"golang.org/x/sys/unix"
)

const memoryFolder = "/dev/shm"

// inMemory reports whether a power cut would empty the file system of a path.
func inMemory(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && system.Type == unix.TMPFS_MAGIC
}

// release gives the disk back its blocks in a range of a file, which then reads as zeros.
func release(file *os.File, r byteRange) error {
	return unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, r.start, r.size)
}
