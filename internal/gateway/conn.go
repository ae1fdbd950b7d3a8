package gateway

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A conn is one legacy session, or the requests of any number of modern clients.
type conn struct {
	*server.Session
	g *Gateway
	// inputClosed is closed once the client can answer no more questions.
	inputClosed chan struct{}
	// announcing is held while the client is told of a change, and changed is set
	// while the next announcement waits for that.
	announcing sync.Mutex
	changed    atomic.Bool
	// tickets holds, by request state, each *question that a modern client has yet to answer.
	tickets sync.Map
}

// Dial implements wire.Dialer.
func (g *Gateway) Dial(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
	c := &conn{Session: server.New(g.life, g.h.Clock, onOneLine(g.backlog.counting(toClient))), g: g, inputClosed: make(chan struct{})}
	toServer := c.Open(server.Handler{
		Serve: func(r *server.Request) { (&request{r, c}).serve() },
		InputClosed: func() {
			close(c.inputClosed)
			g.conns.Delete(c)
		},
	})
	g.conns.Store(c, nil)
	return onOneLine(toServer), nil
}

// onOneLine turns line ends, which in JSON are only spacing, into spaces. On
// stdio they would make a message of whatever stands between them.
func onOneLine(next wire.Sink) wire.Sink {
	return func(f wire.Frame) {
		for _, lineEnd := range []byte("\n\r") {
			if bytes.IndexByte(f.Data, lineEnd) >= 0 {
				f.Data = bytes.ReplaceAll(f.Data, []byte{lineEnd}, []byte(" "))
			}
		}
		next(f)
	}
}

// announce tells the client that the tools have changed, without waiting for it.
func (c *conn) announce() {
	if c.changed.Swap(true) {
		return
	}
	go func() {
		c.announcing.Lock()
		defer c.announcing.Unlock()
		c.changed.Store(false)
		c.ToolsChanged()
	}()
}
