//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// withAction returns a repository that has the action and the example workflow.
func withAction(t *testing.T) workspace {
	t.Helper()
	w := newWorkspace(t)
	require.NoError(t, os.CopyFS(w.path("ci/action"), os.DirFS(filepath.Join(rig.Root(), "ci", "action"))))
	workflow, err := os.ReadFile(filepath.Join(rig.Root(), "ci", "workflow.yml"))
	require.NoError(t, err)
	w.write(".github/workflows/mcpbench.yml", string(workflow))
	return w
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	w := withAction(t)
	assert.Empty(t, w.run(0, rig.Command(w.dir, filepath.Join(rig.Tools(), "actionlint", "bin", "actionlint"))))
}

func TestActionReportsAndKeepsTheExitStatus(t *testing.T) {
	w := withAction(t)
	w.write("shards/1/result.json", `{"format": 1, "scenarios": [{"name": "slow", "file": "a.scenario.yaml"}]}`)
	cmd := rig.Command(w.dir, "bash", "ci/action/run.sh")
	cmd.Env = append(cmd.Env, "GITHUB_STEP_SUMMARY="+w.path("summary"),
		"INPUT_COMMAND=report", "INPUT_ARGS=shards/*/result.json", "INPUT_OUTPUT=out dir", "INPUT_SUMMARY=true")
	assert.Contains(t, w.run(1, cmd), "FAIL slow")
	assert.Contains(t, w.read("summary"), "1 scenario: 0 passed, 1 failed")
	for _, name := range []string{"result.json", "junit.xml", "report.html"} {
		assert.Contains(t, w.read("out dir/"+name), "slow")
	}
}
