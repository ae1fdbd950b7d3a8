package fault

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// drip writes the reply a piece at a time. On stdio all else waits behind it.
var drip = kind{
	name: "drip", keys: []string{"for", "size"}, ready: Rule{For: 2 * time.Second},
	inject: func(h *hit) {
		h.onReply(func(reply wire.Frame) {
			const defaultPieces = 16
			pieces := slices.Collect(slices.Chunk(reply.Data, cmp.Or(h.Size, len(reply.Data)/defaultPieces+1)))
			start, count := h.link.clock.Now(), time.Duration(len(pieces))
			delayed := make([]wire.DelayedFrame, len(pieces))
			for i, piece := range pieces {
				left := count - 1 - time.Duration(i)
				delayed[i] = wire.DelayedFrame{Due: start + h.For - h.For/count*left, Frame: h.mark(wire.Frame{Data: piece, Partial: left > 0})}
			}
			out := h.link.out
			if h.overHTTP() {
				out = wire.NewOutbox(h.link.clock, out.Send)
			}
			out.Put(delayed...)
		})
	},
}
