package fault

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// wrongID answers under an id that no request had.
var wrongID = kind{name: "wrong_id", inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		msgs, _ := wire.Parse(reply.Data)
		h.sendInvalid(msgs[0].WithID("2000000000"))
	})
}}
