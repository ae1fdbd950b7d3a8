//go:build !unix

package doc

import "os"

// restoreOwner has nothing to do where a file is written in place.
func restoreOwner(string, os.FileInfo) {}
