package drive

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var allTools = []string{"search", "delete_page", "unlock"}

func TestAnUnknownAgentsNamesAreMatchedWithTheTools(t *testing.T) {
	for _, prefix := range []string{"mcp__docs__", "Docs.", "", "functions/kb-"} {
		name := func(tool string) string { return prefix + strings.ReplaceAll(tool, "_", "-") }
		agent{name: name}.run(t, func(r *rig) {
			assert.Equal(t, allTools, r.offered(), prefix)
			assert.JSONEq(t, `{"name":"`+name("delete_page")+`","description":"","input_schema":{"type":"object"}}`,
				r.Catalogs(t.Context())[0].Tool("delete_page").Sent)
			r.expect(trace.OK, step("delete_page"))
		})
	}
}

func TestAToolThatTheModelIsNotOfferedIsHiddenAndDenied(t *testing.T) {
	r := agent{name: hiding("delete_page")}.run(t, func(r *rig) {
		assert.Equal(t, []string{"search", "unlock"}, r.offered())
		assert.Equal(t, policy.Deny, r.expect(trace.Denied, step("delete_page")).Decision.Action)
		assert.Equal(t, `docs lists no tool named "serach"`, r.expect(trace.Error, step("serach")).Reason)
	})
	assert.Empty(t, r.arrivals())
	assert.Len(t, r.notes(trace.Offered), 1, "an offer is noted only when it changes")
}

func TestAHiddenToolThatTheHostLetsThroughCountsAsOffered(t *testing.T) {
	agent{name: hiding("delete_page"), says: func(string) string { return letThrough }}.run(t, func(r *rig) {
		assert.NotContains(t, r.offered(), "delete_page")
		r.expect(trace.OK, step("delete_page"))
		assert.Equal(t, allTools, r.offered())
	})
}

func TestNoToolIsCalledHiddenWhileAnOfferIsUnexplained(t *testing.T) {
	agent{name: hiding("delete_page"), extra: "mcp__docs__x91"}.run(t, func(r *rig) {
		assert.Equal(t, "the model was offered mcp__docs__x91, which matches no listed tool", r.Catalogs(t.Context())[0].Incomplete)
		r.expect(trace.Error, step("delete_page"))
	})
}

func TestAChangedListIsOfferedAgain(t *testing.T) {
	r := agent{}.run(t, func(r *rig) {
		assert.Equal(t, allTools, r.offered())
		r.expect(trace.OK, step("unlock"))
		assert.Equal(t, "exported", textOf(r.expect(trace.OK, step("export"))))
	})
	assert.Len(t, r.notes(trace.Offered), 2)
}

func TestInstructionsCountOnlyIfTheModelGetsThem(t *testing.T) {
	const instructions = "Search before you answer."
	for prompt, want := range map[string]string{"Be kind.": "", "Be kind.\n" + instructions: instructions} {
		agent{prompt: prompt}.run(t, func(r *rig) { assert.Equal(t, want, r.Catalogs(t.Context())[0].Instructions) })
	}
}
