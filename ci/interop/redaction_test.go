//go:build interop

package interop

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

func TestRedactionLeavesTheManifestsOfPackagesUnchanged(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	base, err := redact.New(redact.Rules{}, nil)
	require.NoError(t, err)
	files := 0
	var changed []string
	err = filepath.WalkDir(rig.Module("")+string(filepath.Separator), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Name() != "package.json" {
			return err
		}
		text, err := os.ReadFile(path)
		files++
		r := base.With()
		r.JSON([]byte(wire.TextBlock(string(text))))
		if r.Replaced() {
			changed = append(changed, path)
		}
		return err
	})
	require.NoError(t, err)
	require.Greater(t, files, 100)
	assert.LessOrEqual(t, len(changed), files/1000, "%q", changed)
}
