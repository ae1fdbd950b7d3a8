//go:build interop

package interop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mcpbench/mcpbench/ci/rig"
)

func TestAfterApplyARealHostIsOfferedExactlyTheProfilesTools(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSetup(t, "common")
			s.project.write("mcpbench.yaml", `
servers: {docs: {fake: docs.yaml}, tracker: {fake: tracker.yaml}, wiki: {fake: tracker.yaml}}
policy: {deny: [mcp.docs.delete*]}
profiles:
  review: {allow: [mcp.docs, mcp.wiki.list], risk: {write: [mcp.docs.read-page]}}`)
			apply := rig.Command(s.home.dir, rig.Bin("mcpbench"), "apply", "--profile", "review", "--host", name)
			apply.Dir = s.project.dir
			out, err := apply.CombinedOutput()
			require.NoError(t, err, "%s", out)

			// The scenario names only the host, whose own files then decide.
			s.project.write("test.scenario.yaml", "host: "+name+`
servers: {docs: {fake: docs.yaml}, tracker: {fake: tracker.yaml}, wiki: {fake: tracker.yaml}}
steps:
  - {call: mcp.docs.search}
  - {call: mcp.docs.read-page, approve: false, expect: {outcome: refused}}`)
			driven := s.run(t, name, "--drive", pinnedHost(t, name))
			assert.ElementsMatch(t, []string{"mcp.docs.search", "mcp.docs.read-page", "mcp.wiki.list"}, driven.exposed)
			assert.Equal(t, "ok refused", driven.outcomes, driven.result.Raw)
		})
	}
}
