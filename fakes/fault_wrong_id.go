package fakes

import (
	"github.com/mcpbench/mcpbench/internal/wire"
)

// wrongID answers under an id that no request had.
var wrongID = kind{name: "wrong_id", inject: func(h *hit) {
	h.onReply(func(reply wire.Frame) {
		msgs, _ := wire.Parse(reply.Data)
		h.spoil(msgs[0].WithID("2000000000"))
	})
}}
