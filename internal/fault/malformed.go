package fault

import (
	"bytes"
	"slices"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// malformed sendInvalids the reply's JSON with a trailing comma. The server lives on.
var malformed = kind{name: "malformed", inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		end := max(bytes.LastIndexByte(reply.Data, '}'), 0)
		h.sendInvalid(slices.Concat(reply.Data[:end], []byte(","), reply.Data[end:]))
	})
}}
