package server

import (
	"bytes"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A batch gathers the replies that travel in one array. A nil one passes each
// reply on alone.
type batch struct {
	mu      sync.Mutex
	waiting int
	replies []string
}

// expect makes the batch wait for one more call of add.
func (b *batch) expect() {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.waiting++
	}
}

// add takes a reply, which is nil for a request that gets none. It returns
// what is now to be sent, or nil.
func (b *batch) add(reply []byte) []byte {
	if b == nil {
		return reply
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if reply != nil {
		b.replies = append(b.replies, wire.View(bytes.TrimPrefix(reply, []byte(wire.BOM))))
	}
	b.waiting--
	if b.waiting > 0 || len(b.replies) == 0 {
		return nil
	}
	return []byte(wire.Array(b.replies...))
}
