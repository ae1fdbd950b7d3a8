package fault

import (
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// dropStream runs the call, and ends its event stream before the reply.
var dropStream = kind{name: "drop_stream", transports: httpOnly, inject: func(h *hit) {
	h.onReply(func(wire.Frame) { h.respond(http.StatusOK, contentType("text/event-stream")) })
}}
