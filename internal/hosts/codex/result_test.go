package codex

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func TestAnswersAsCodexWasSeenToTellThem(t *testing.T) {
	failed, _ := toolModel.AsTold(&trace.Call{Error: `{"code":-32602,"message":"no","data":{"k": 1}}`})
	assert.Contains(t, gjson.Get(failed.Error, "message").Str, `-32602: no({"k":1})`)
	empty, _ := toolModel.AsTold(&trace.Call{Result: wire.TextResult("")})
	assert.JSONEq(t, `{"content":[]}`, empty.Result)
}
