package fault

import (
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// delay holds a reply back. The call has run, and other calls are not held.
var delay = kind{
	name: "delay", keys: []string{"for", "jitter"}, ready: Rule{For: 2 * time.Second},
	inject: func(h *hit) {
		h.onReply(func(reply wire.Frame) {
			h.after(h.For, func() { h.answer(reply.Data) })
		})
	},
}
