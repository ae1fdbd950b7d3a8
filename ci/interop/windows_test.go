//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/ci/rig"
)

// A wine is a Windows installation under Wine, with a project whose path has spaces.
type wine struct {
	home, project workspace
}

const wineFolder = "/usr/lib/wine"

func newWine(t *testing.T) wine {
	t.Helper()
	home := newWorkspace(t)
	w := wine{home, workspace{t, home.path("my project (2)")}}
	w.project.write(".git/HEAD", "")
	w.project.write("my tools/server.cmd", "@echo off\r\n\"%~dp0windows.exe\" %*\r\n")
	build := exec.Command("go", "build", "-trimpath", "-o", w.project.path("my tools")+"/", "./cmd/mcpbench", "./ci/interop/testdata/windows")
	build.Dir, build.Env = rig.Root(), append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	home.run(0, build)

	require.NoError(t, os.Mkdir(home.path(".wine"), 0o700))
	server := w.command(filepath.Join(wineFolder, "wineserver"), "--foreground", "--persistent")
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		home.run(0, w.command(filepath.Join(wineFolder, "wineserver"), "--kill"))
		_ = server.Wait() // it was told to end
	})
	w.run(0, "", "wineboot", "--init")
	home.run(0, rig.Command(home.dir, "x86_64-w64-mingw32-gcc", "-shared", "-o", ".wine/drive_c/windows/system32/bcryptprimitives.dll",
		filepath.Join(rig.Root(), "ci/interop/testdata/windows/prng.c"), "-ladvapi32"))
	return w
}

func (w wine) command(argv ...string) *exec.Cmd {
	cmd := w.home.offline(argv...)
	cmd.Dir = w.project.dir
	cmd.Env = append(cmd.Env, "LANG=C.UTF-8", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree=;mshtml=;winemenubuilder.exe=", "WINEPATH=Z:"+w.project.path("my tools"))
	return cmd
}

// run gives a Windows program its input, requires the exit status, and returns its stdout.
func (w wine) run(status int, input string, argv ...string) string {
	w.home.t.Helper()
	cmd := w.command(append([]string{filepath.Join(wineFolder, "wine64")}, argv...)...)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(input), 2*time.Second // the services that Wine starts keep the pipes
	return w.home.run(status, cmd)
}

// arguments calls a tool of the server that argv starts, and returns the words that it answers.
func (w wine) arguments(tool string, argv ...string) (words []string) {
	w.home.t.Helper()
	out := w.run(0, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"`+tool+`","arguments":{}}}
`, argv...)
	require.NoError(w.home.t, json.Unmarshal([]byte(gjson.Get(out, "..#(id==3).result.content.0.text").Str), &words), out)
	return words
}

func TestTheWindowsBuildUnderWine(t *testing.T) {
	t.Parallel()
	w := newWine(t)
	const mcpbench = `my tools\mcpbench.exe`
	// No % here, as Wine expands %* twice. No quote, which Go reads by an older rule than Node.js does.
	words := []string{"plain", "a&b", "pkg@^1.2", "two words", `C:\my folder\`, "(x)|y>z", "", "漢字"}

	assert.Equal(t, words, w.arguments("arguments", append([]string{mcpbench, "record", "--name", "words", "--", "server"}, words...)...), "record")
	assert.Contains(t, w.run(0, "", mcpbench, "trace", "calls"), "mcp.words.arguments")
	w.run(0, "", mcpbench, "trace", "export", "last", "-o", `my fixtures\words.jsonl`)
	assert.Equal(t, words, w.arguments("arguments", mcpbench, "replay", `my fixtures\words.jsonl`), "replay")

	list, err := json.Marshal(words)
	require.NoError(t, err)
	w.project.write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"words": {"command": "my tools\\server.cmd", "args": %s}}}`+"\r\n", list))
	w.run(0, "", mcpbench, "trust")
	w.run(0, "", mcpbench, "init")
	w.run(0, "", mcpbench, "run", "--live")
	assert.Equal(t, words, w.arguments("words__arguments", mcpbench, "serve", "--approve", "mcp.words"), "serve")

	written := w.project.read(".mcp.json")
	w.run(0, "", mcpbench, "wrap")
	w.run(0, "", mcpbench, "lock", "--check")
	w.run(0, "", `my tools\windows.exe`, "--host")
	w.run(0, "", `my tools\windows.exe`, "--host")
	conversations := w.run(0, "", mcpbench, "trace", "list", "--conversations", "--json", "--limit", "2")
	assert.Equal(t, "[2,2]", gjson.Get(conversations, "#.sessions.#").Raw, conversations)
	w.run(0, "", mcpbench, "unwrap")
	assert.Equal(t, written, w.project.read(".mcp.json"))

	scenario := "{servers: {words: {command: server, args: [%s]}}, steps: [{call: mcp.words.arguments}], expect: {isolation: {no_leftovers: true}}}"
	w.project.write("tidy.yaml", fmt.Sprintf(scenario, ""))
	w.run(0, "", mcpbench, "run", "tidy.yaml")
	w.project.write("leftover.yaml", fmt.Sprintf(scenario, "--leave"))
	assert.Regexp(t, "✗ +no_leftovers", w.run(1, "", mcpbench, "run", "leftover.yaml"))
	w.run(0, "", `my tools\windows.exe`, "--gone")
}
