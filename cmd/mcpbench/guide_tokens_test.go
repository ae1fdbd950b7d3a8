package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/internal/modeltest"
)

var rewriteTurns = flag.Bool("rewrite-turns", false, "record the turns of docs/guides/cut-tokens again")

// guideModel is the script from which the guide's turns come. Every fourth time, it reads the ticket first.
func guideModel() func(modeltest.Request) modeltest.Reply {
	trials := 0
	return func(r modeltest.Request) modeltest.Reply {
		if r.Turn == 0 {
			trials++
		}
		search := modeltest.Call("mcp__handbook__search", `{"query":"holiday"}`)
		if !strings.Contains(r.Body, "close_ticket") {
			return modeltest.Script(search, modeltest.Say("You get 25 days. I have no way to close tickets."))(r)
		}
		if trials%4 == 0 {
			search.Calls = append(search.Calls, "mcp__tracker__get_ticket", `{"id":7}`)
		}
		return modeltest.Script(search, modeltest.Call("mcp__tracker__close_ticket", `{"id":7}`), modeltest.Say("You get 25 days. Ticket 7 is closed."))(r)
	}
}

// Each command of the guide is run, and must print the lines that follow it there.
func TestTheGuideToCuttingTokens(t *testing.T) {
	const folder, turns = "../../docs/guides/cut-tokens", "holiday.turns.jsonl"
	read := func(path ...string) string {
		return strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(path...)))), "\r\n", "\n")
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(folder)))
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	require.NoError(t, os.RemoveAll(filepath.Join(dir, turns)))
	model := modeltest.Start(guideModel())
	defer model.Close()
	run := func(command string) string {
		cmd := exec.Command("mcpbench", strings.Fields(command)[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0", "OPENAI_API_KEY=", "MODEL_URL="+model.URL)
		out, _ := cmd.CombinedOutput() // the guide also shows failures
		return regexp.MustCompile(` · session s\d+`).ReplaceAllString(string(out), "")
	}
	run("mcpbench run --update")
	run("mcpbench run --update --profile tiny --repeat 4")
	if *rewriteTurns {
		require.NoError(t, os.WriteFile(filepath.Join(folder, turns), []byte(read(dir, turns)), 0o600))
	}
	require.Equal(t, read(folder, turns), read(dir, turns))
	model.Take()

	guide := read(folder + ".md")
	assert.Contains(t, guide, read(folder, "holiday.scenario.yaml"))
	blocks := regexp.MustCompile("(?s)```console\n\\$ ([^\n]*)\n(.*?)```").FindAllStringSubmatch(guide, -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		out := run(block[1])
		for part := range strings.SplitSeq(block[2], "...\n") {
			assert.Contains(t, out, part, "%s printed:\n%s", block[1], out)
		}
	}
	assert.Empty(t, model.Take())
}
