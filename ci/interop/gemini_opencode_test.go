//go:build interop

package interop

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/hosts"
)

var geminiAndOpenCode = map[string]string{"gemini": "@google/gemini-cli/bundle/gemini.js", "opencode": "opencode-linux-x64/bin/opencode"}

// Each archive packs many rules into one session, as these hosts are slow to start.
func TestGeminiAndOpenCodeAgreeWithTheirImitations(t *testing.T) {
	files, err := filepath.Glob("testdata/drive/gemini_opencode/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		for name, program := range geminiAndOpenCode {
			scenario := strings.TrimSuffix(filepath.Base(file), ".txtar")
			t.Run(scenario+"/"+name, func(t *testing.T) {
				t.Parallel()
				s := newSetup(t, "gemini_opencode/"+scenario)
				imitated, driven := s.run(t, name, "--host", name), s.run(t, name, "--drive", rig.Module(program))

				assert.Equal(t, name+" "+hosts.Named(name).Checked+" (driven)", driven.result.Get("host").Str)
				assert.Contains(t, s.comment, name+": "+driven.outcomes+"\n", driven.result.Get("steps.#.reason").Raw)
				assert.Equal(t, driven.outcomes, imitated.outcomes, "outcomes")
				assert.ElementsMatch(t, driven.exposed, imitated.exposed, "tools exposed")
				assert.ElementsMatch(t, driven.arrivals, imitated.arrivals, "calls that reached the servers")
				assert.Equal(t, driven.tokens, imitated.tokens, "definition tokens")
				assert.Equal(t, driven.verdicts(), imitated.verdicts())
				if scenario != "faults" { // each host words a fault in its own way
					assert.Equal(t, driven.resultTokens(), imitated.resultTokens(), "result tokens")
				}
			})
		}
	}
}

// resultTokens returns the cost of each step whose call reached its server.
func (a account) resultTokens() (costs []string) {
	for _, step := range a.result.Get("steps").Array() {
		tool := step.Get("tool").Str + " "
		if slices.ContainsFunc(a.arrivals, func(arrival string) bool { return strings.HasPrefix(arrival, tool) }) {
			costs = append(costs, tool+step.Get("result_tokens").Raw)
		}
	}
	return costs
}
