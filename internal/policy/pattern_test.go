package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mcpbench/mcpbench/internal/diag"
)

func TestPatternsSelectTools(t *testing.T) {
	for _, c := range []struct {
		pattern, server, tool string
		want                  bool
	}{
		{"mcp.docs", "docs", "search", true},
		{"mcp.docs", "docs2", "search", false},
		{"mcp.docs.*", "docs", "pages/delete.all", true},
		{"mcp.docs.delete*", "docs", "delete", true},
		{"mcp.docs.delete*", "docs", "Delete", false},
		{"mcp.docs.search", "docs", "search_all", false},
		{"mcp.*.delete*", "wiki", "delete_page", true},
		{"*delete*", "wiki", "undelete", true},
		{"mcp.docs.get_[ab]?", "docs", "get_a1", true},
		{"*", "any", "thing", true},
		{"mcp.docs.*", "docs.internal", "search", false},
		{"mcp.docs.internal.search", "docs.internal", "search", true},
		{"mcp.a.b__c", "a__b", "c", false},
	} {
		p, err := ParsePattern(c.pattern)
		require.NoError(t, err)
		assert.Equal(t, c.want, p.Match(c.server, c.tool), "%+v", c)
	}
}

func TestExactPatternsHaveNoWildcards(t *testing.T) {
	p := Exact(diag.Pos{}, "docs", "delete*")
	assert.False(t, p.Match("docs", "delete_page"))
	assert.True(t, p.Match("docs", "delete*"))
	assert.False(t, Pattern{}.Match("", ""))
}

func TestPatternsThatCanNeverMatchAreRefused(t *testing.T) {
	for text, hint := range map[string]string{
		"docs.delete*":       `"mcp.docs.delete*"`,
		"docs__delete":       `"mcp.docs.delete"`,
		"mcp__docs__delete":  "mcp.docs.delete",
		"MCP.docs":           "mcp.docs",
		"mcp.docs.":          "mcp.docs.*",
		"mcp.docs.[a":        "close the [",
		"mcp.a, mcp.b":       "an item of its own",
		"mcp.docs.{get,put}": "an item of its own",
		"":                   "mcp.* is every tool",
	} {
		_, err := ParsePattern(text)
		require.ErrorContains(t, err, "can never match", text)
		assert.ErrorContains(t, err, hint)
	}
}

func TestReachesAndCoversAgreeWithMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, err := ParsePattern("mcp." + rapid.StringMatching(`([ab*?./]|\[ab\]){1,6}`).Draw(t, "glob"))
		if err != nil {
			return
		}
		name := rapid.StringMatching(`[ab][ab./]{0,2}`)
		server, tool := name.Draw(t, "server"), name.Draw(t, "tool")
		if p.Match(server, tool) {
			assert.True(t, p.Reaches(server))
		} else {
			assert.False(t, p.Covers(server))
		}
	})
}
