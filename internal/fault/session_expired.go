package fault

import (
	"cmp"
	"net/http"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// sessionExpired turns down every request until the client opens a new session.
// A modern request belongs to no session, so it fails alone.
var sessionExpired = kind{
	name: "session_expired", transports: httpOnly, keys: []string{"code"},
	check: func(f Rule) string {
		if f.Code != 0 && f.Code != http.StatusNotFound && f.Code != http.StatusBadRequest {
			return "the code of session_expired must be 404 or 400"
		}
		return ""
	},
	inject: func(h *hit) {
		if !h.request.Modern() {
			h.fromNowOn(noSuchSession)
		}
		noSuchSession(h)
	},
}

func noSuchSession(h *hit) {
	const code = -32001 // as the TypeScript SDK answers
	h.respond(cmp.Or(h.Code, http.StatusNotFound), contentType("application/json"), wire.NewError("null", code, "Session not found", ""))
}
