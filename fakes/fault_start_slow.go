package fakes

import (
	"time"

	"github.com/mcpbench/mcpbench/internal/wire"
)

// startSlow is a server that reads its first message only after a while.
var startSlow = kind{
	name: "start_slow", on: onStart, keys: []string{"for", "jitter"}, ready: Fault{For: 3 * time.Second},
	inject: func(h *hit) {
		c, next := h.link.clock, h.link.input
		unread, awake := &outbox{clock: c, next: next}, c.Now()+h.For
		h.link.input = func(f wire.Frame) {
			if f.Kind == wire.End && f.Exit != nil {
				unread.discard()
				next(f)
				return
			}
			unread.put(parcel{due: awake, frame: f})
		}
		h.pass()
	},
}
