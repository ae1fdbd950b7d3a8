package fault

import (
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// startSlow is a server that reads its first message only after a while.
var startSlow = kind{
	name: "start_slow", on: onStart, keys: []string{"for", "jitter"}, ready: Rule{For: 3 * time.Second},
	inject: func(h *hit) {
		c, next := h.link.clock, h.link.input
		unread, awake := wire.NewOutbox(c, next), c.Now()+h.For
		h.link.input = func(f wire.Frame) {
			if f.Kind == wire.End && f.Exit != nil {
				unread.Discard()
				next(f)
				return
			}
			unread.Put(wire.DelayedFrame{Due: awake, Frame: f})
		}
		h.pass()
	},
}
