package fault

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// crashAfter kills the server between running the call and replying.
var crashAfter = kind{name: "crash_after", inject: func(h *hit) {
	h.onReply(func(wire.Frame) { h.kill() })
}}
