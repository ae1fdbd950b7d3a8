//go:build unix

package doc_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/doc"
)

func TestAFileThatRootEditsKeepsItsOwner(t *testing.T) {
	const owner = 1234
	path := filepath.Join(t.TempDir(), "a.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"a": 1}`), 0o600))
	if os.Chown(path, owner, owner) != nil {
		t.Skip("only root can give a file away")
	}
	e := doc.Edit(path)
	e.Set([]string{"b"}, doc.Boolean(true))
	require.NoError(t, e.Save())
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid)
}
