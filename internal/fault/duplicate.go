package fault

import (
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// duplicate sends the reply twice.
var duplicate = kind{name: "duplicate", inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		if h.overHTTP() {
			h.respond(http.StatusOK, contentType("text/event-stream"), reply.Data, reply.Data)
			return
		}
		h.send(reply, reply)
	})
}}
