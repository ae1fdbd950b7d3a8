package fault

import (
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// truncate sends half the reply, and then the server dies or, over HTTP, the
// response ends.
var truncate = kind{name: "truncate", inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		half := reply.Data[:len(reply.Data)/2]
		if h.overHTTP() {
			h.respond(http.StatusOK, contentType("application/json"), half)
			return
		}
		h.send(wire.Frame{Data: half, Partial: true})
		h.kill()
	})
}}
