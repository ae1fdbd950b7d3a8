package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/scaffold"
)

func TestOwnTellsTheProjectsCodeFromOtherPeoples(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"server.py": "", "src/tracker/__main__.py": "", "src/index.ts": "", "cmd/srv/main.go": "", "bin/srv": "", "notes/a.js": "",
		"node_modules/pkg/index.js": "", "node_modules/.bin/pkg": "", ".venv/bin/mcp-server-git": "", ".venv/bin/tracker-mcp": "",
		"py/pyvenv.cfg": "", "py/bin/mcp-server-time": "", "api/main.py": "",
		"go.mod":         "module example.com/mine\n",
		"pyproject.toml": "[project.scripts]\ntracker-mcp = 'tracker:main'\n",
		"package.json":   `{"scripts": {"start": "tsc && node dist/index.js", "theirs": "npx -y pkg notes", "loop": "npm run loop"}}`,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	for want, commands := range map[bool][]string{
		true: {
			"python3 server.py", "python3.12 -u server.py --port 1", ".venv/bin/python -m tracker", "python -m uvicorn server:app",
			"go run ./cmd/srv", "go run example.com/mine/cmd/srv", "uv run server.py", "uv --directory api run python main.py",
			"uv run --with mcp mcp run server.py:app", "uv run tracker-mcp", ".venv/bin/tracker-mcp", "uvx --from . tracker-mcp",
			"npm start", "npm run --silent start", "npx -y tsx src/index.ts", "node --import tsx src/index.ts", "bun run src/index.ts",
			"./bin/srv", "cargo run --release", "env A=1 python server.py", "sh -c cd api && python main.py",
			"mcpbench record --name t -- python server.py", "node " + filepath.Join(root, "dist/index.js"),
		},
		false: {
			"", "npx -y @scope/server-filesystem notes", "npx -y pkg notes/a.js", "npx notes", "node node_modules/pkg/index.js server.py",
			"node_modules/.bin/pkg .", ".venv/bin/mcp-server-git --repository .", "py/bin/mcp-server-time", "python -m mcp_server_git .",
			"python -m notes", "uvx mcp-server-sqlite --db-path server.py", "uv run mcp-server-git", "go run example.com/theirs@v1.0.0 .",
			"npm run theirs", "npm run loop", "docker run -v .:/data image", "python ../other/server.py", "node ../other/index.js",
			"mcpbench fake server.py", "some-server server.py", "deno run npm:pkg/index.js",
		},
	} {
		for _, command := range commands {
			assert.Equal(t, want, scaffold.Own(root, root, strings.Fields(command)), command)
		}
	}
}
