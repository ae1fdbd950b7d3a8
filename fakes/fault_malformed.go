package fakes

import (
	"bytes"
	"slices"

	"github.com/mcpbench/mcpbench/internal/wire"
)

// malformed spoils the reply's JSON with a trailing comma. The server lives on.
var malformed = kind{name: "malformed", inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		end := max(bytes.LastIndexByte(reply.Data, '}'), 0)
		h.spoil(slices.Concat(reply.Data[:end], []byte(","), reply.Data[end:]))
	})
}}
