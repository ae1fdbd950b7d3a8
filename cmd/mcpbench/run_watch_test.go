//go:build unix

package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWatchRunsAgainOnEachEditAndOutlivesAMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) { require.NoError(t, os.WriteFile(name, []byte(text), 0o600)) }
	const scenario = "servers: {docs: {fake: docs.yaml}}\nsteps: [{call: search, expect: {contains: found}}]\n"
	write("docs.yaml", "tools: [{name: search, replies: [{text: found}]}]")
	write("a.scenario.yaml", scenario)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "mcpbench", "run", "--watch", "--junit", "report.xml")
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(output)
	nextRun := func() (text string) {
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "Waiting for a change") {
			text += lines.Text() + "\n"
		}
		return text
	}

	assert.Contains(t, nextRun(), "PASS 1 scenario")
	write("docs.yaml", "tools: [{name: search, replies: [{text: lost}]}]")
	assert.Regexp(t, `(?s)docs.yaml changed.*FAIL 1 scenario`, nextRun())
	write("a.scenario.yaml", "stpes: []")
	assert.Contains(t, nextRun(), "a.scenario.yaml:1:")
	write("a.scenario.yaml", strings.Replace(scenario, "found", "lost", 1))
	assert.Contains(t, nextRun(), "PASS 1 scenario")
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.NotContains(t, nextRun(), "changed")
	require.NoError(t, cmd.Wait())
}
