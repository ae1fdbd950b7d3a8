//go:build !unix

package doc

import "os"

// restoreOwner has nothing to do where a file is written in place.
func restoreOwner(string, os.FileInfo) {}

// hasOtherNames need not tell where every file is written in place.
func hasOtherNames(os.FileInfo) bool { return false }
