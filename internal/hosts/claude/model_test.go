package claude_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/hosts/claude"
)

var model = claude.Format.Model

func TestLongNamesAreDroppedAndCollidingOnesStayAlike(t *testing.T) {
	longest := strings.Repeat("x", 128-len("mcp__s__"))
	_, ok := model.ToolName("s", longest)
	assert.True(t, ok)
	_, ok = model.ToolName("s", longest+"x")
	assert.False(t, ok)
	_, ok = model.DistinctName("s", "a.b")
	assert.False(t, ok)
}

func TestDescriptionsAreCutByCharactersNotBytes(t *testing.T) {
	fits := strings.Repeat("漢", model.MaxDescription)
	assert.Equal(t, fits, model.Cut(fits))
	assert.Equal(t, fits+"… [truncated]", model.Cut(fits+"字"))
}

func TestASchemaIsSentAsItIs(t *testing.T) {
	const schema = `{"type":"object","properties":{"p":{"title":"T","default":"x","minLength":1,"const":"k"}}}`
	assert.Equal(t, schema, model.Schema(schema)) //nolint:testifylint // the order of keys counts too
}

func TestTheHookIsAnsweredAsThePersonAnswers(t *testing.T) {
	for answer, behavior := range map[bool]string{true: `"behavior":"allow"`, false: `"behavior":"deny"`} {
		reply := claude.Format.Program.Approval([]byte(`{"tool_name":"mcp__a__b","tool_input":{"n":1}}`), func(tool, arguments string) bool {
			assert.Equal(t, []string{"mcp__a__b", `{"n":1}`}, []string{tool, arguments})
			return answer
		})
		assert.True(t, json.Valid([]byte(reply)), reply)
		assert.Contains(t, reply, `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{`+behavior)
	}
}
