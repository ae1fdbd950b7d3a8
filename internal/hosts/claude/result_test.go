package claude

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestAnswersAsClaudeCodeWasSeenToTellThem(t *testing.T) {
	ends := strings.Repeat("é", 5000)
	for result, told := range map[string]string{
		`{"content":[{"type":"text","text":"bad"},{"type":"text","text":"worse"}],"structuredContent":{"a":1},"isError":true}`: "bad\nworse",
		wire.ToolFailure(ends + strings.Repeat("b", 2000) + ends):                                                              ends + "\n\n... [2000 characters truncated] ...\n\n" + ends,
		wire.ToolFailure(ends + "b" + ends):                                                                                    ends + "b" + ends,
		wire.TextResult(" \n"):                                                                                                 "(mcp__shop__get completed with no output)",
		`{"structuredContent":{"z":[1.0,{"b":"\u003c","1":0}],"2":9007199254740993}}`:                                          `{"2":9007199254740992,"z":[1,{"1":0,"b":"<"}]}`,
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`:                                                  "[Audio from shop] Binary content (audio/wav, …",
	} {
		c, exact := toolModel.AsTold(&trace.Call{Server: "shop", Target: "get", Result: result})
		assert.Equal(t, told, gjson.Get(c.Result, "content.0.text").Str)
		assert.Equal(t, !strings.Contains(told, "…"), exact, told)
	}
}

func TestANullTakesThePlaceOfTheText(t *testing.T) {
	call := &trace.Call{Result: `{"resultType":"complete","content":[{"type":"text","text":"7 left"}],"structuredContent":null}`}
	assert.JSONEq(t, `{"content":[{"type":"text","text":"null"}]}`, resultAsTold(call))
}
