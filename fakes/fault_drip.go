package fakes

import (
	"cmp"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/wire"
)

// drip writes the reply a piece at a time. On stdio all else waits behind it.
var drip = kind{
	name: "drip", keys: []string{"for", "size"}, ready: Fault{For: 2 * time.Second},
	inject: func(h *hit) {
		h.onReply(func(reply wire.Frame) {
			const defaultPieces = 16
			pieces := slices.Collect(slices.Chunk(reply.Data, cmp.Or(h.Size, len(reply.Data)/defaultPieces+1)))
			start, count := h.link.clock.Now(), time.Duration(len(pieces))
			parcels := make([]parcel, len(pieces))
			for i, piece := range pieces {
				left := count - 1 - time.Duration(i)
				parcels[i] = parcel{start + h.For - h.For/count*left, h.mark(wire.Frame{Data: piece, Partial: left > 0})}
			}
			out := &h.link.out
			if h.overHTTP() {
				out = &outbox{clock: h.link.clock, next: out.send}
			}
			out.put(parcels...)
		})
	},
}
