package main

import (
	"os"
	"os/exec"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// binarySize weighs the program, stripped as in a release.
func binarySize(b *bench) []row {
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.path("stripped"), "./cmd/mcpbench")
	build.Dir, build.Env, build.Stderr = rig.Root(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	must(build.Run())
	size := func(path string) float64 { return float64(get(os.Stat(path)).Size()) }
	return []row{{work: "the stripped binary", unit: mebibytes, ours: size(b.path("stripped")), against: "mcp-assert", theirs: size(mcpAssert())}}
}
