package codex_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/hosts/codex"
)

var model = codex.Format.Model

func TestLongNamesEndInADigest(t *testing.T) {
	longest := strings.Repeat("x", 128-len("mcp__s__"))
	name, _ := model.ToolName("s", longest)
	assert.Equal(t, "mcp__s__"+longest, name)
	name, ok := model.ToolName("s", longest+"x")
	assert.True(t, ok)
	assert.Len(t, name, 128)
	assert.Regexp(t, `^mcp__s__x+_[0-9a-f]{12}$`, name)
}

func TestCollidingNamesAreToldApart(t *testing.T) {
	name, ok := model.DistinctName("s", "a-b")
	assert.True(t, ok)
	assert.Equal(t, "mcp__s__a_b_96cd33c7aef8", name)
}

func TestNoDescriptionIsCut(t *testing.T) {
	long := strings.Repeat("漢", 20_000)
	assert.Equal(t, long, model.Cut(long))
}
