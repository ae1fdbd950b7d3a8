//go:build !linux

package recorder

import (
	"errors"
	"os"
)

const memoryFolder = ""

// inMemory is false, as the temporary folders of these systems are on a disk.
func inMemory(string) bool { return false }

func release(*os.File, byteRange) error { return errors.ErrUnsupported }
