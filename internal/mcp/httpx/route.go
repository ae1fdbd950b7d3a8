package httpx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// receive takes the server's frames, and finds the response that each belongs in.
func (c *serverConn) receive(f wire.Frame) {
	x := c.numbered(f.Exchange)
	switch {
	case f.Kind == wire.Stderr:
		c.pool.stderr.Write(f.Data)
	case x != nil && f.Kind == wire.Head && f.HTTP != nil:
		x.takeOver(x.onHead(f.HTTP))
	case x != nil && x.takenOver.Load() && f.Kind != wire.Done:
		x.onData(f.Data)
		x.pass(f)
	default:
		c.joinAndRoute(f)
	}
}

// route takes whole frames that no Head has claimed.
func (c *serverConn) route(f wire.Frame) {
	own := c.numbered(f.Exchange)
	switch {
	case f.Kind == wire.End:
		c.serverEnded(f.Ending())
	case f.Kind == wire.Done && own != nil:
		own.finish(f.Exit != nil)
	case f.Kind == wire.Aside && own != nil:
		own.deliver(f, nil, false)
	case f.Kind == wire.Data:
		msgs, _ := wire.Parse(f.Data)
		x, last := c.choose(f, msgs)
		if x != nil {
			x.onData(f.Data)
			x.deliver(f, &msgs[0], last)
		}
	}
}

// choose returns the exchange that is to carry a frame, and whether the frame
// is its last. It is the frame's own if that still awaits a reply.
func (c *serverConn) choose(f wire.Frame, msgs []wire.Message) (x *exchange, last bool) {
	const largestBacklog = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	m := &msgs[0]
	request := c.requests.FirstOn(f.Exchange)
	// Among modern clients an id says nothing of whose reply it is.
	if f.Exchange == 0 && m.Type == wire.Response && !c.shared {
		request = c.requests.Answered(0, m.ID)
	}
	switch {
	case request != nil:
		return request.Value, c.answerLocked(request.Exchange, msgs)
	case m.Type == wire.Invalid, c.shared && f.Exchange != 0:
		return nil, false
	case m.Type == wire.Response: // only the stream of HTTP+SSE carries these
		return c.findLocked(func(x *exchange) bool { return x.endpoint != "" }), false
	}
	x = c.streamForLocked(m)
	if x == nil && !c.shared {
		c.backlog = append(c.backlog[max(len(c.backlog)-largestBacklog+1, 0):], f)
	}
	return x, false
}

// answerLocked takes the requests that msgs answer out of an exchange, and reports whether none is left.
func (c *serverConn) answerLocked(number uint64, msgs []wire.Message) bool {
	for i := range msgs {
		if msgs[i].Type == wire.Response {
			// A reply under an id that was never sent still uses up a request.
			c.requests.Remove(cmp.Or(c.requests.Find(number, msgs[i].ID), c.requests.FirstOn(number)))
		}
	}
	return c.requests.FirstOn(number) == nil
}

// streamForLocked picks a stream for a message that is tied to no request.
func (c *serverConn) streamForLocked(m *wire.Message) *exchange {
	if c.shared && len(c.open) != 1 { // it could be for any client
		return nil
	}
	call := c.findLocked(func(x *exchange) bool {
		return c.requests.FirstOn(x.number) != nil && x.takesStream && !x.takenOver.Load()
	})
	get := c.findLocked(func(x *exchange) bool { return x.listening })
	if strings.HasSuffix(m.Method, "/list_changed") || m.Method == "notifications/resources/updated" {
		return cmp.Or(get, call)
	}
	return cmp.Or(call, get) // most likely it is about the call, and must not overtake the answer
}

func (c *serverConn) findLocked(match func(*exchange) bool) *exchange {
	if i := slices.IndexFunc(c.open, match); i >= 0 {
		return c.open[i]
	}
	return nil
}
