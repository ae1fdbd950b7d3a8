package fault

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// startHang is a server that starts and never reads a message.
var startHang = kind{name: "start_hang", on: onStart, inject: func(h *hit) {
	next := h.link.input
	h.link.input = func(f wire.Frame) {
		if f.Kind == wire.End {
			next(f)
		}
	}
	h.pass()
}}
