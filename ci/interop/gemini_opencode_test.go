//go:build interop

package interop

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/hosts"
	"github.com/mcpbench/mcpbench/internal/trace"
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
				s.assertCountsEnough(t, name, imitated, driven)
			})
		}
	}
}

// assertCountsEnough holds the imitation to the tokens of each reply, and to no fewer
// than the host's own where there is none, or where the host mixes its words with it.
func (s setup) assertCountsEnough(t *testing.T, name string, imitated, driven account) {
	as := hosts.Named(name).Model
	var offered []string
	for _, tool := range imitated.exposed {
		server, tool, _ := strings.Cut(strings.TrimPrefix(tool, "mcp."), ".")
		offered = append(offered, as.FullName(server, tool))
	}
	_, session, err := s.try(t, "--host", name)
	require.NoError(t, err)
	for i, c := range slices.SortedFunc(slices.Values(session.Calls()), func(a, b *trace.Call) int { return a.Step - b.Step }) {
		path := fmt.Sprintf("steps.%d.result_tokens", i)
		counted, told := int(imitated.result.Get(path).Int()), int(driven.result.Get(path).Int())
		if c.Result+c.Error == "" || strings.Contains(c.Reason, "HTTP ") {
			counted += tokens.O200k.Text(as.Rewrite.Unanswered(c, offered))
		} else if c.Target != "mixed" {
			assert.Equal(t, told, counted, c.Name())
		}
		assert.GreaterOrEqual(t, counted, told, c.Name())
	}
}
