//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

const issuesServer = `import os, sys
from mcp.server.fastmcp import Context, FastMCP
from pydantic import BaseModel

class Sure(BaseModel):
    sure: bool

server = FastMCP("tracker", port=int(sys.argv[2]) if sys.argv[1:] else 0)

@server.tool()
def list_issues() -> str:
    return open(os.environ["DB"]).read()

@server.tool()
async def import_issues(ctx: Context) -> str:
    for done in (50, 100):
        await ctx.report_progress(done, 100)
    return "imported"

@server.tool()
async def delete_issue(ctx: Context) -> str:
    return (await ctx.elicit("Are you sure?", Sure)).action

server.run("streamable-http" if sys.argv[1:] else "stdio")
`

// example returns the first block of a page that holds a text.
func example(t *testing.T, page, text string) string {
	t.Helper()
	all := blocks(t, page)
	i := slices.IndexFunc(all, func(b block) bool { return strings.Contains(b.text, text) })
	require.GreaterOrEqual(t, i, 0, "%s has no block with %s", page, text)
	return all[i].text
}

func TestTheManualsLiveScenariosOnPythonsSDK(t *testing.T) {
	w := newWorkspace(t)
	python := filepath.Join(rig.Tools(), "python", "bin", "python")
	w.write("server.py", issuesServer)
	w.write("seed.py", "import sys\nopen(sys.argv[1], 'w').write('one issue')\n")
	w.write("docs.yaml", "tools: [{name: search, replies: [{when: {query: pay}, text: monthly}, {text: 25 days}]}]")
	w.write("cases.scenario.yaml", example(t, "docs/scenarios.md", "cases:"))
	w.write("http.scenario.yaml", strings.ReplaceAll(example(t, "docs/live-servers.md", "setup:"), "python", python))
	w.write("stdio.scenario.yaml", "servers: {tracker: {command: "+python+", args: [server.py]}}\n"+example(t, "docs/scenarios.md", "progress:"))
	assert.Contains(t, w.mcpbench(0, "run", "--min-coverage", "100%"), "4 of 4 tools called")

	shown := w.mcpbench(0, "trace", "show", "last")
	assert.Contains(t, shown, "does not know server/discover")
	assert.NotContains(t, shown, "pydantic.dev")

	w.write("server.py", "import no_such_module\n")
	require.NoError(t, os.Remove(w.path("cases.scenario.yaml")))
	failed := w.mcpbench(1, "run")
	assert.Equal(t, 1, strings.Count(failed, "ModuleNotFoundError"), failed)
	assert.Equal(t, 2, strings.Count(failed, "did not start"), failed)
}
