package fault

import (
	"cmp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// toolError answers with a result that has isError, and the call does not run.
var toolError = kind{name: "tool_error", on: onToolCall, keys: []string{"message"}, inject: func(h *hit) {
	h.succeed(wire.ToolFailure(cmp.Or(h.Message, "injected fault tool_error")))
}}
