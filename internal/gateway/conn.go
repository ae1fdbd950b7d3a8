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
	// id is one of the gateway's askers.
	id uint64
	// inputClosed is closed once the client can answer no more questions.
	inputClosed chan struct{}
	// announcing is held while the client is told of a change, and changed holds
	// the methods of the announcements that wait for that.
	announcing sync.Mutex
	changed    sync.Map
	// tickets holds, by request state, each *question that a modern client has yet to answer.
	tickets sync.Map
	// sets holds each *serverSet that the client has used, and latest saves looking for one.
	sets   sync.Map
	latest atomic.Pointer[chosenSet]
	// hello is a legacy client's initialize, and greeted is closed once it is answered.
	hello   atomic.Pointer[request]
	greeted chan struct{}
	// watched holds the resources that a legacy client has subscribed to, by URI.
	watched sync.Map
	// logLevel is the least severe of logLevels that the client is sent.
	logLevel atomic.Int32
	tasks    taskList
}

type chosenSet struct {
	declared  string
	stateless bool
	set       *serverSet
}

// Dial implements wire.Dialer.
func (g *Gateway) Dial(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
	c := &conn{Session: server.New(g.life, g.opts.Harness.Clock, onOneLine(g.backlog.counting(toClient))), g: g, id: g.askers.Add(1), inputClosed: make(chan struct{}), greeted: make(chan struct{})}
	toServer := c.Open(server.Handler{
		Serve: func(r *server.Request) { (&request{Request: r, c: c}).serve() },
		InputClosed: func() {
			close(c.inputClosed)
			g.conns.Delete(c)
		},
		Ended: func() {
			if !g.opts.Shared {
				_ = g.tryRequired() // Err has it
			}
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

// announce tells the client that a list has changed, without waiting for it.
func (c *conn) announce(method string) {
	_, waiting := c.changed.LoadOrStore(method, nil)
	if waiting {
		return
	}
	go func() {
		c.announcing.Lock()
		defer c.announcing.Unlock()
		c.changed.Delete(method)
		c.ListChanged(method)
	}()
}
