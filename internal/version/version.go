// Package version names this build.
package version

import (
	"runtime/debug"
	"sync"
)

// release is set by the linker in release archives.
var release string

// String returns the version of mcpbench.
func String() string { return find() }

var find = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	const module = "github.com/mcpbench/mcpbench"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
})
