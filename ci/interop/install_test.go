//go:build interop

package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestInitWritesAPassingSuiteForRealServers(t *testing.T) {
	w := newWorkspace(t)
	w.twoServers(".mcp.json", "mcpServers")
	w.mcpbench(0, "trust")
	w.mcpbench(0, "init")
	assert.NoFileExists(t, w.path("memory.data"), "init calls no tool")
	assert.Contains(t, w.mcpbench(0, "run"), "PASS 1 scenario")
}

func TestASeparateModuleRunsTheGoAPIPage(t *testing.T) {
	w := newWorkspace(t)
	w.mcpbench(0, "init")
	source := `package user
import ("net/http/httptest"; "testing"; "github.com/mark3labs/mcp-go/mcp"
	"github.com/mcpbench/mcpbench/fakes"; "github.com/mcpbench/mcpbench/replay"; "github.com/mcpbench/mcpbench/scenarios")
`
	var tests strings.Builder
	for _, b := range blocks(t, "docs/go-api.md") {
		tests.WriteString(b.text)
	}
	w.write("user_test.go", source+tests.String())
	w.write("go.mod", "module example.com/user\n\ngo 1.26.0\n")
	w.write("go.work", "go 1.26.0\n\nuse .\nuse "+rig.Root()+"\n")
	for _, file := range []string{"fixtures/memory.jsonl", "fakes/docs.yaml"} {
		text, err := os.ReadFile(filepath.Join(rig.Root(), "scenarios/suite", file))
		require.NoError(t, err)
		w.write("testdata/"+filepath.Base(file), string(text))
	}
	// The build needs the real caches, and the test itself a throwaway home.
	build := exec.Command("go", "test", "-c", "-o", "user.test")
	build.Dir = w.dir
	w.run(0, build)
	assert.Equal(t, 4, strings.Count(w.run(0, rig.Command(w.dir, w.path("user.test"), "-test.v")), "--- PASS"))
}
