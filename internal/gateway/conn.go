package gateway

import (
	"bytes"
	"cmp"
	"context"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// maxInFlight bounds the requests of one connection that are not yet answered.
const maxInFlight = 10_000

// A conn is one legacy session, or the requests of any number of modern clients.
type conn struct {
	g        *Gateway
	toClient wire.Sink
	life     context.Context
	stop     context.CancelFunc
	// left is closed once the client can answer no more questions.
	left chan struct{}
	work sync.WaitGroup

	// announcing guards listening, the modern subscriptions to changes.
	announcing sync.Mutex
	listening  []*request

	mu      sync.Mutex
	closing bool
	// changed is set while an announcement waits to be sent.
	changed bool
	busy    int
	// initialized marks a legacy session, and elicits one whose client can ask its user.
	initialized, elicits bool
	open                 map[requestKey]*request
	// questions holds those that wait for the client, by id or by request state.
	questions map[string]*question
}

// A requestKey names a request to its client. Modern clients share a
// connection and may share ids, so theirs count only within their exchange.
type requestKey struct {
	id       string
	exchange uint64
}

func newConn(g *Gateway, toClient wire.Sink) *conn {
	c := &conn{
		g: g, toClient: toClient, left: make(chan struct{}),
		open: map[requestKey]*request{}, questions: map[string]*question{},
	}
	c.life, c.stop = context.WithCancel(g.life)
	return c
}

func (c *conn) receive(f wire.Frame) {
	switch f.Kind {
	case wire.Data:
		c.receiveData(oneLine(f.Data), f.Exchange)
	case wire.End:
		c.close(f.Exit)
	}
}

// oneLine turns line ends, which in JSON are only spacing, into spaces. On
// stdio they would make a message of whatever stands between them.
func oneLine(data []byte) []byte {
	for _, lineEnd := range []byte("\n\r") {
		if bytes.IndexByte(data, lineEnd) >= 0 {
			data = bytes.ReplaceAll(data, []byte{lineEnd}, []byte(" "))
		}
	}
	return data
}

func (c *conn) send(data []byte, exchange uint64) {
	c.toClient(wire.Frame{Data: oneLine(data), Exchange: exchange})
}

// deliver sends an answer, which is nil for a request that was cancelled.
func (c *conn) deliver(b *wire.Batch, exchange uint64, answer []byte) {
	if answer = b.Add(answer); answer != nil {
		c.send(answer, exchange)
	}
}

func (c *conn) receiveData(data []byte, exchange uint64) {
	msgs, isBatch := wire.Parse(data)
	var b *wire.Batch
	if isBatch {
		b = new(wire.Batch)
		b.Expect() // so that it is not sent before its last request is read
		defer c.deliver(b, exchange, nil)
	}
	for i := range msgs {
		switch m := &msgs[i]; {
		case m.Raw == "":
		case m.Type == wire.Response:
			c.answered(m)
		case m.Method == "notifications/cancelled":
			c.cancel(m, exchange)
		case m.Type != wire.Notification:
			c.newRequest(m, exchange, b).serve()
		}
	}
}

func (c *conn) cancel(m *wire.Message, exchange uint64) {
	id := m.Params.Get("requestId").Raw
	c.mu.Lock()
	r := cmp.Or(c.open[requestKey{id, exchange}], c.open[requestKey{id: id}])
	c.mu.Unlock()
	if r != nil {
		r.answer(nil)
		r.cancel(client.Cancelled(m.Params.Get("reason").Str))
	}
}

// run serves a request that may wait, on a goroutine of its own.
func (c *conn) run(r *request, serve func(ctx context.Context)) {
	ctx, cancel := context.WithCancelCause(c.life)
	c.mu.Lock()
	refused := c.closing || c.busy >= maxInFlight || c.life.Err() != nil
	if !refused {
		r.cancel, c.open[r.key] = cancel, r
		c.busy++
		c.work.Add(1)
		c.g.work.Add(1)
	}
	c.mu.Unlock()
	if refused {
		cancel(nil)
		r.fail(mcp.INTERNAL_ERROR, "mcpbench is closing, or has too many requests in flight")
		return
	}
	c.g.start(func() {
		serve(ctx)
		cancel(nil)
		c.mu.Lock()
		c.busy--
		c.mu.Unlock()
		c.g.work.Done()
		c.work.Done()
	})
}

// close ends the connection once its calls are answered or, after a signal, cancelled.
func (c *conn) close(signal *wire.Exit) {
	if signal != nil {
		c.stop()
	}
	c.mu.Lock()
	again := c.closing
	c.closing = true
	c.mu.Unlock()
	if again {
		return
	}
	close(c.left)
	c.g.forget(c)
	go func() {
		c.work.Wait()
		c.stop()
		c.toClient(wire.Frame{Kind: wire.End, Exit: &wire.Exit{}})
	}()
}

const toolsChanged = string(mcp.MethodNotificationToolsListChanged)

// announce tells the client that the tools have changed, without waiting for it.
func (c *conn) announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closing || c.changed {
		return
	}
	c.changed = true
	c.work.Go(func() {
		c.announcing.Lock()
		defer c.announcing.Unlock()
		c.mu.Lock()
		legacy := c.initialized
		c.changed = false
		c.mu.Unlock()
		if legacy {
			c.send(wire.NewRequest("", toolsChanged, ""), 0)
		}
		for _, r := range c.listening {
			r.notify(toolsChanged, r.subscription())
		}
	})
}
