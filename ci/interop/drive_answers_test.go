//go:build interop

package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStepHasOneVerdictUnderImitationAndRealHost(t *testing.T) {
	for _, host := range []string{"claude", "codex"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			s := setup{home: workspace{t, t.TempDir()}, project: newWorkspace(t)}
			s.project.write("shop.yaml", `tools: [{name: count, annotations: {readOnlyHint: true}, replies: [{text: '{"found": 7}', structured: {pages: 12}}]}]`)
			const passing = `servers: {shop: {fake: shop.yaml}}
steps:
  - {call: mcp.shop.count, expect: {snapshot: true, json: {$.structuredContent.pages: 12}}}
  - {call: mcp.shop.absent, expect: {outcome: error, contains: lists no tool}}
`
			s.project.write(scenarioFile, passing)
			s.project.mcpbench(0, "run", "--update", scenarioFile)
			s.project.write(scenarioFile, passing+`  - {call: mcp.shop.count, expect: {equals: '{"found": 7}'}}
  - {call: mcp.shop.count, expect: {matches: found}}
  - {call: mcp.shop.count, expect: {json: {$.json.found: 7}}}
`)
			for _, args := range [][]string{{"--host", host}, {"--drive", pinnedHost(t, host)}} {
				result, _, err := s.try(t, args...)
				require.NoError(t, err)
				assert.Len(t, result.Get("checks.#(passed==false)#").Array(), 3, result.Get("checks").Raw)
				assert.Len(t, result.Get("checks.#(passed==true)#").Array(), 3, result.Get("checks").Raw)
			}
		})
	}
}

func TestARuleThatAsksAboutEveryToolLetsADrivenModelSearch(t *testing.T) {
	s := setup{home: workspace{t, t.TempDir()}, project: newWorkspace(t)}
	s.home.write(".claude/settings.json", `{"permissions": {"ask": ["*"]}, "env": {"ENABLE_TOOL_SEARCH": "true"}}`)
	s.project.write("shop.yaml", "tools: [{name: count}]")
	s.project.write(scenarioFile, "servers: {shop: {fake: shop.yaml}}\nsteps: [{call: mcp.shop.count, approve: false}]")
	assert.Equal(t, "refused", s.run(t, "claude", "--drive", pinnedHost(t, "claude")).outcomes)
}
