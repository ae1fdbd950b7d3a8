package claude_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/config/configtest"
	"github.com/mcpbench/mcpbench/internal/hosts/claude"
	"github.com/mcpbench/mcpbench/internal/trace"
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

// The expected texts are what Claude Code 2.1.358 sent to its model.
func TestBranchesAtASchemasRootAreMerged(t *testing.T) {
	const text, number = `{"type":"string"}`, `{"type":"integer"}`
	for _, c := range []struct{ given, constraint, sent string }{
		{
			`"oneOf":[{"properties":{"a":` + number + `},"required":["a"]},{"properties":{"b":` + number + `,"a":` + text + `},"required":["b","c"]}]`,
			"Provide parameters for exactly one of: (a) or (b, c).",
			`"properties":{"a":{"anyOf":[` + text + "," + number + `]},"b":` + number + `},"required":[],"additionalProperties":true`,
		},
		{
			`"title":"T","x-y":1,"properties":{"a":` + text + `,"b":` + text + `,"t[]":{}},"anyOf":[{"required":["a","b"]},{"required":["b"]}],"additionalProperties":false`,
			"Provide parameters for at least one of: (a, b) or (b).",
			`"properties":{"a":` + text + `,"b":` + text + `},"required":["b"],"additionalProperties":false,"title":"T"`,
		},
		{
			`"allOf":[{"$ref":"#/$defs/P"}],"$defs":{"P":{"properties":{"q":{}},"required":["q"]}}`,
			"all listed parameters apply together (flattened from a JSON Schema allOf).",
			`"properties":{"q":{}},"required":["q"],"$defs":{"P":{"properties":{"q":{}},"required":["q"]}},"additionalProperties":true`,
		},
		{
			`"oneOf":[{"properties":{"a":` + number + `}},{"properties":{"a":{"type":"any"}}}]`, "Provide parameters for exactly one of: (a).",
			`"properties":{"a":` + number + `},"required":[],"additionalProperties":true`,
		},
		{
			`"oneOf":[]`, "Provide parameters for exactly one of the documented parameter groups (flattened from a JSON Schema oneOf).",
			`"properties":{},"required":[],"additionalProperties":true`,
		},
	} {
		schema := `{"type":"object",` + c.given + "}"
		tool := trace.Tool{Definition: []byte(`{"description":"Desc.","inputSchema":` + schema + "}")}
		assert.Equal(t, "Input constraint: "+c.constraint+"\n\nDesc.", model.Description(tool))
		assert.Equal(t, `{"type":"object",`+c.sent+"}", model.Schema(schema))
		assert.False(t, model.DropsForSchema(tool))
	}
}

func TestTextIsNormalisedAndInvisibleCharactersGo(t *testing.T) {
	assert.Equal(t, "zw fi", model.Description(trace.Tool{Definition: []byte(`{"description":"z\u200bw ﬁ"}`)}))
	assert.Equal(t, `{"type":"object","title":"zw \"fi"}`, model.Schema(`{"title":"z\u200bw ＂ﬁ","description":null,"type":"object"}`)) //nolint:testifylint // the order of keys counts too
}

func TestWhatTurnsDeferralOff(t *testing.T) {
	for settings, defers := range map[string]bool{
		`{}`: true, `{"env": {"ENABLE_TOOL_SEARCH": "auto:0"}}`: true, `{"env": {"ENABLE_TOOL_SEARCH": "auto:100"}}`: false, `{"permissions": {"deny": ["*Search"]}}`: false,
	} {
		m := configtest.New(t, ".mcp.json", `{"mcpServers": {"a": {"command": "x"}, "b": {"command": "y", "alwaysLoad": true},
			"c": {"command": "z", "alwaysLoad": false}}}`, ".claude/settings.json", settings)
		adjusted := m.Load(config.Options{Host: "claude"}).Host.Model
		assert.Equal(t, defers, adjusted.For("a", trace.Tool{}).Defers, settings)
		assert.Equal(t, defers, adjusted.For("c", trace.Tool{Definition: []byte(`{"_meta":{"anthropic/alwaysLoad":true}}`)}).Defers, settings)
		assert.False(t, adjusted.For("b", trace.Tool{}).Defers, settings)
	}
}
