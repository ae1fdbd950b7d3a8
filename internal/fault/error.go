package fault

import (
	"cmp"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// protocolError answers with a JSON-RPC error, and the call does not run.
var protocolError = kind{name: "error", keys: []string{"code", "message"}, inject: func(h *hit) {
	h.answer(wire.NewError(h.request.ID, cmp.Or(h.Code, mcp.INTERNAL_ERROR), cmp.Or(h.Message, "injected fault error"), ""))
}}
