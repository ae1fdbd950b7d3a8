package fault

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// lostReply runs the call and loses its reply.
var lostReply = kind{name: "lost_reply", inject: func(h *hit) {
	h.onReply(func(wire.Frame) {})
}}
