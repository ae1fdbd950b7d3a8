package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachHostNamesToolsItsOwnWay(t *testing.T) {
	for name, want := range map[string]string{
		"mcpbench": "mcp__My-docs.v2__find page",
		"claude":   "mcp__My-docs_v2__find_page",
		"codex":    "mcp__My_docs_v2__find_page",
		"neocode":  "mcp.my-docs.v2.find page",
		"docker":   "find page",
	} {
		got, ok := Named(name).Model.ToolName("My-docs.v2", "find page")
		assert.True(t, ok, name)
		assert.Equal(t, want, got, name)
	}
}

func TestLongNamesAreDroppedOrEndInADigest(t *testing.T) {
	longest := strings.Repeat("x", MaxName-len("mcp__s__"))
	_, ok := claudeModel.ToolName("s", longest)
	assert.True(t, ok)
	_, ok = claudeModel.ToolName("s", longest+"x")
	assert.False(t, ok)

	name, _ := codexModel.ToolName("s", longest)
	assert.Equal(t, "mcp__s__"+longest, name)
	name, ok = codexModel.ToolName("s", longest+"x")
	assert.True(t, ok)
	assert.Len(t, name, MaxName)
	assert.Regexp(t, `^mcp__s__x+_[0-9a-f]{12}$`, name)
}

func TestOnlyCodexTellsCollidingNamesApart(t *testing.T) {
	name, ok := codexModel.DistinctName("s", "a-b")
	assert.True(t, ok)
	assert.Equal(t, "mcp__s__a_b_96cd33c7aef8", name)
	_, ok = claudeModel.DistinctName("s", "a.b")
	assert.False(t, ok)
}

func TestDescriptionsAreCutByCharactersNotBytes(t *testing.T) {
	fits := strings.Repeat("漢", claudeModel.MaxDescription)
	assert.Equal(t, fits, claudeModel.Cut(fits))
	assert.Equal(t, fits+"… [truncated]", claudeModel.Cut(fits+"字"))
	assert.Equal(t, fits+"字", codexModel.Cut(fits+"字"))
}
