package stdio

import (
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// pendingReplies knows which requests a server has yet to answer, so that
// closing its input does not cut it off. It is safe for concurrent use.
type pendingReplies struct {
	mu sync.Mutex
	// requests has the number of its batch as a request's exchange.
	requests               wire.InFlight[struct{}]
	batches                uint64
	fromClient, fromServer lineSkimmer
}

// sent takes a frame on its way to the server.
func (p *pendingReplies) sent(f wire.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	msgs, isBatch := p.fromClient.add(f)
	var batch uint64
	if isBatch {
		p.batches++
		batch = p.batches
	}
	for i := range msgs {
		switch m := &msgs[i]; {
		case m.Cancels() != "":
			p.requests.Remove(p.requests.Oldest(m.Cancels()))
		case m.Type == wire.Request && m.Method != "subscriptions/listen": // that one stays open by design
			p.requests.Add(batch, strings.Clone(m.ID), struct{}{})
		}
	}
}

// received takes a frame of the server's output.
func (p *pendingReplies) received(f wire.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	msgs, isBatch := p.fromServer.add(f)
	for i := range msgs {
		request := p.requests.Answered(0, msgs[i].ID)
		if msgs[i].Type != wire.Response || request == nil {
			continue
		}
		p.requests.Remove(request)
		if isBatch { // one array answers a whole batch, and of a long one only a part was read
			p.requests.RemoveOn(request.Exchange)
		}
	}
}

func (p *pendingReplies) any() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests.Len() > 0
}
