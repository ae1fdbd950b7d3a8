//go:build interop && linux

package interop

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestARetryIsConfinedAsItsEntryHasSinceBeen(t *testing.T) {
	const entry = `servers: {s: {command: sh, args: [-c, "touch outside; exec mcpbench fake docs.yaml"]%s}}`
	w := newWorkspace(t)
	w.write("docs.yaml", "tools: [{name: read, annotations: {readOnlyHint: true}}]")
	w.write("mcpbench.yaml", fmt.Sprintf(entry, ""))
	w.mcpbench(0, "trust")
	w.mcpbench(0, "call", "read")
	require.NoError(t, os.Remove(w.path("outside")))

	w.write("mcpbench.yaml", fmt.Sprintf(entry, fmt.Sprintf(", confine: {read: [., %q]}", rig.Bin("mcpbench"))))
	w.mcpbench(0, "trust")
	w.mcpbench(0, "retry", "c1")
	assert.NoFileExists(t, w.path("outside"))
}
