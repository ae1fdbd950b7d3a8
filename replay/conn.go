package replay

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A conn is one connection to a Server. It answers on its caller's goroutine
// until a step has to wait, and holds no lock while it calls out.
type conn struct {
	server   *Server
	toClient wire.Sink
	progress *progress
	// exit is set once nothing more is to be sent but the End.
	exit atomic.Pointer[wire.Exit]

	// The rest is guarded by the server's mutex.

	// busy counts the goroutines at work. The last to leave sends the End, so
	// that no frame can follow it.
	busy           int
	closing, ended bool
	// waiting holds the plays that wait for a timer, with what stops it, or for
	// the client. Of the former, due counts those that have yet to reply.
	waiting map[*play]func()
	due     int
	// asks holds, by id, every request made of the client.
	asks    map[string]*ask
	listens []*request
	// level is the log level of a legacy client, if the recording had none.
	level string
}

// A batch collects the replies to the requests of one array.
type batch struct {
	replies [][]byte
	left    int
}

func (c *conn) receive(f wire.Frame) {
	c.server.mu.Lock()
	c.busy++
	over := c.closing || c.exit.Load() != nil
	c.closing = c.closing || f.Kind == wire.End
	c.server.mu.Unlock()
	defer c.leave()
	switch {
	case f.Kind == wire.End && f.Exit != nil:
		c.exit.CompareAndSwap(nil, wire.KilledBy(f.Exit.Signal))
	case f.Kind == wire.Done:
		// A legacy client may come back for its answer on another stream.
		c.cancel(func(r *request) bool { return r.modern && r.exchange == f.Exchange })
	case f.Kind == wire.Data && !over:
		c.read(&f)
	}
}

// leave ends a goroutine's work, and the connection if that was the last.
func (c *conn) leave() {
	c.server.mu.Lock()
	c.busy--
	last := c.busy == 0 && !c.ended && (c.exit.Load() != nil || c.closing && c.due == 0)
	if last {
		c.ended, c.progress.ended = true, true
		c.exit.CompareAndSwap(nil, &wire.Exit{})
		for p := range c.waiting {
			c.release(p)
		}
	}
	c.server.mu.Unlock()
	if last {
		c.toClient(wire.Frame{Kind: wire.End, Exit: c.exit.Load()})
	}
}

func (c *conn) send(f wire.Frame) {
	if c.exit.Load() == nil {
		c.toClient(f)
	}
}

func (c *conn) read(f *wire.Frame) {
	msgs, isBatch := wire.Parse(f.Data)
	var replies *batch
	if isBatch {
		replies = &batch{replies: make([][]byte, len(msgs))}
		for i := range msgs {
			if msgs[i].Type == wire.Request || msgs[i].Type == wire.Invalid {
				replies.left++
			}
		}
	}
	for i := range msgs {
		m := &msgs[i]
		r := newRequest(m, f)
		r.batch, r.slot = replies, i
		switch {
		case c.exit.Load() != nil, m.Raw == "":
		case m.Type == wire.Response:
			c.answered(m)
		case m.Type == wire.Notification && m.Method == methodCancelled:
			id := m.Params.Get("requestId").Raw
			// Stateless clients share a connection, and so their ids.
			c.cancel(func(r *request) bool { return r.id == id && (!r.modern || f.Exchange == 0 || r.exchange == f.Exchange) })
		case m.Type != wire.Invalid:
			c.serve(r)
		case wire.Valid([]byte(m.Raw)):
			c.reply(r, wire.NewError(cmp.Or(m.ID, "null"), mcp.INVALID_REQUEST, "Invalid Request", ""))
		default:
			c.reply(r, wire.NewError("null", mcp.PARSE_ERROR, "Parse error", ""))
		}
	}
}

func (c *conn) serve(r *request) {
	s := c.server
	m := s.take(c.progress, r)
	if m.entry == nil && r.id == "" {
		return
	}
	if m.entry == nil && m.spent == nil {
		m.entry = c.improvise(r)
	}
	if m.entry == nil {
		s.mu.Lock()
		reached := c.progress.reached
		s.mu.Unlock()
		m.entry = s.miss(s.explain(r, m.spent, reached))
	}
	if r.method == methodListen && m.entry.first(stepReply).kind == "" {
		s.mu.Lock()
		c.listens = append(c.listens, r)
		s.mu.Unlock()
	}
	c.start(r, m.entry, m.again)
}

// reply sends a request's response, or the whole batch once it has them all.
func (c *conn) reply(r *request, response []byte) {
	if b := r.batch; b != nil {
		c.server.mu.Lock()
		b.replies[r.slot] = bytes.TrimPrefix(response, []byte(wire.BOM))
		b.left--
		whole := b.left == 0
		c.server.mu.Unlock()
		if !whole {
			return
		}
		replies := slices.DeleteFunc(b.replies, func(reply []byte) bool { return reply == nil })
		if len(replies) == 0 {
			return
		}
		response = slices.Concat([]byte("["), bytes.Join(replies, []byte(",")), []byte("]"))
	}
	if response != nil {
		c.send(wire.Frame{Data: response, Exchange: r.exchange})
	}
}

// cancel drops the requests that it picks, with all that they had yet to send.
func (c *conn) cancel(pick func(*request) bool) {
	var dropped []*request
	c.server.mu.Lock()
	c.listens = slices.DeleteFunc(c.listens, pick)
	for p := range c.waiting {
		if !p.replied && pick(p.request) {
			c.release(p)
			dropped = append(dropped, p.request)
		}
	}
	c.server.mu.Unlock()
	for _, r := range dropped {
		c.reply(r, nil) // the rest of its batch need not wait
	}
}

// release takes a play off the waiting list, and reports whether it was on it.
// The caller holds the lock.
func (c *conn) release(p *play) bool {
	stop, ok := c.waiting[p]
	delete(c.waiting, p)
	if stop != nil {
		stop()
		if !p.replied {
			c.due--
		}
	}
	return ok
}

// An ask is a request made of the client.
type ask struct {
	// id is the one that the client was sent.
	id, method string
	// play is nil once the answer, a whole response, has come.
	play   *play
	answer string
}

// newAsk gives a request its recorded id if the connection has not used that.
func (c *conn) newAsk(p *play, m *wire.Message) *ask {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	a := &ask{id: m.ID, method: m.Method, play: p}
	for n := len(c.asks); c.asks[a.id] != nil; n++ {
		a.id = strconv.Itoa(n)
	}
	if c.asks == nil {
		c.asks = map[string]*ask{}
	}
	c.asks[a.id] = a
	return a
}

func (c *conn) answered(m *wire.Message) {
	c.server.mu.Lock()
	var p *play
	if a := cmp.Or(c.asks[m.ID], c.asks[wire.RetypedID(m.ID)]); a != nil && a.play != nil {
		if a.play.awaits == a && c.release(a.play) {
			p = a.play
		}
		a.answer, a.play = m.Raw, nil
	}
	c.server.mu.Unlock()
	if p != nil {
		p.run()
	}
}
