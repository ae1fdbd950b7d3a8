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
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/harness"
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
	work    sync.WaitGroup
	backlog backlog
	// warned holds the names whose collision was told.
	warned sync.Map
	// conns holds each *conn whose client may still send.
	conns sync.Map
	// stopping is held to end life, and to add to work.
	stopping sync.Mutex
}

// Start starts the servers, and waits only for the required ones. Close must
// follow unless it fails.
func Start(ctx context.Context, opts Options) (*Gateway, error) {
	g := &Gateway{opts: opts}
	g.life, g.stop = context.WithCancel(ctx)
	opts.Harness.Changed, opts.Harness.Backend = g.toolsChanged, g.backlog.throttled(g.life, opts.Harness.Backend)
	opts.Harness.Capabilities.Elicitation = &mcp.ElicitationCapability{}
	var err error
	g.h, err = harness.New(ctx, opts.Harness)
	if err != nil {
		g.stop()
		return nil, err
	}
	for _, s := range opts.Harness.Config.Servers {
		if s.Enabled {
			g.servers = append(g.servers, newUpstream(s.Name))
		}
	}
	if err := g.h.Start(); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Close cancels the calls in flight, ends the servers and waits for both.
func (g *Gateway) Close() {
	g.stopping.Lock()
	g.stop()
	g.stopping.Unlock()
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

// beginWork adds to the work that Close waits for, unless that has been called.
func (g *Gateway) beginWork() bool {
	g.stopping.Lock()
	defer g.stopping.Unlock()
	open := g.life.Err() == nil
	if open {
		g.work.Add(1)
	}
	return open
}

func (g *Gateway) toolsChanged() {
	if g.opts.Defer {
		return
	}
	for c := range g.conns.Range {
		c.(*conn).announce()
	}
}
