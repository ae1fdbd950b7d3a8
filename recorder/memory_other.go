//go:build !linux

package recorder

// inMemory is false, as the temporary folders of these systems are on a disk.
func inMemory(string) bool { return false }
