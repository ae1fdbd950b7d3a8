// Package gateway offers the tools of a harness as one MCP server, in both eras
// of the protocol.
//
// It never forwards a client's message. It reads the tool's name, its arguments
// and its _meta, and the harness builds a new request from those, so no server
// can read a call differently from the policy.
package gateway

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Options are the parts of a gateway.
type Options struct {
	// Harness describes the harness to start. Its clock must be real.
	Harness harness.Options
	// Defer offers a search and a call tool in place of the servers' own.
	Defer bool
	// Redactor cleans what the gateway itself tells the client.
	Redactor *redact.Redactor
	// Warn is told of each collision of names, once.
	Warn func(error)
}

// A Gateway serves any number of clients from one set of servers.
type Gateway struct {
	opts    Options
	h       *harness.Harness
	servers []*upstream
	life    context.Context
	stop    context.CancelFunc
	// work counts the goroutines that may still log.
	work sync.WaitGroup
	jobs chan func()
	idle atomic.Int32
	// warned holds the names whose collision was told.
	warned sync.Map

	mu    sync.Mutex
	conns map[*conn]struct{}
}

// Start starts the servers, and waits only for the required ones. Close must
// follow unless it fails.
func Start(ctx context.Context, opts Options) (*Gateway, error) {
	g := &Gateway{opts: opts, conns: map[*conn]struct{}{}, jobs: make(chan func())}
	opts.Harness.Changed, opts.Harness.Backend = g.toolsChanged, yieldingBackends(opts.Harness.Backend)
	opts.Harness.Capabilities.Elicitation = &mcp.ElicitationCapability{}
	var err error
	if g.h, err = harness.New(ctx, opts.Harness); err != nil {
		return nil, err
	}
	for _, s := range opts.Harness.Config.Servers {
		if s.Enabled {
			g.servers = append(g.servers, &upstream{name: s.Name, prefix: safeName(s.Name) + separator})
		}
	}
	g.life, g.stop = context.WithCancel(ctx)
	if err := g.h.Start(); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Close cancels the calls in flight, ends the servers and waits for both.
func (g *Gateway) Close() {
	g.stop()
	g.h.Close()
	// A call is logged before it is answered, so one that is stuck behind a
	// client that does not read loses nothing.
	logged := g.h.Clock.NewLatch()
	go func() {
		g.work.Wait()
		logged.Open()
	}()
	_ = logged.Wait(context.Background(), time.Second)
}

// Dial implements wire.Dialer.
func (g *Gateway) Dial(_ context.Context, toClient wire.Sink) (wire.Sink, error) {
	c := newConn(g, toClient)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.conns[c] = struct{}{}
	return yielding(c.receive), nil
}

func (g *Gateway) forget(c *conn) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.conns, c)
}

func (g *Gateway) toolsChanged() {
	if g.opts.Defer {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for c := range g.conns {
		c.announce()
	}
}
