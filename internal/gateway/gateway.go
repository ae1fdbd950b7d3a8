// Package gateway offers the servers of a harness as one MCP server, in both eras
// of the protocol.
//
// It never forwards a client's message. It reads the target, the arguments and
// the _meta, and a new request is built from those, so no server can read a call
// differently from the policy.
package gateway

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// Options are the parts of a gateway.
type Options struct {
	// Harness describes the harness to start. Its clock must be real.
	Harness harness.Options
	// Defer offers a search and a call tool in place of the servers' own.
	Defer bool
	// Shared says that there may be many clients.
	Shared bool
	// Redactor cleans what the gateway itself tells the client.
	Redactor *redact.Redactor
	// Warn is told once of each thing that is not offered for a fault of its own.
	Warn func(error)
}

// A Gateway serves any number of clients under one policy and one set of limits.
type Gateway struct {
	opts Options
	// serversCtx bounds the servers, which Close ends in order, and life all else.
	serversCtx, life context.Context
	stop             context.CancelFunc
	// work counts the goroutines that may still log.
	work    sync.WaitGroup
	backlog backlog
	// warned holds the warnings that were given.
	warned sync.Map
	// conns holds each *conn whose client may still send.
	conns sync.Map
	// askers numbers those who may be different clients.
	askers atomic.Uint64

	// mu is held to end life and to add to work, and guards the rest.
	mu sync.Mutex
	// sets holds the servers, by the capabilities that they were told of.
	sets map[string]*serverSet
	// failure is why the only client's servers could not start.
	failure error
}

// Start returns a gateway, which Close must end. A server is told of its
// client's capabilities as it starts, so none starts before a client has spoken,
// but for a shared gateway to find that a required one fails.
func Start(ctx context.Context, opts Options) (*Gateway, error) {
	g := &Gateway{opts: opts, serversCtx: ctx, sets: map[string]*serverSet{}}
	g.life, g.stop = context.WithCancel(ctx)
	g.opts.Harness.Usage = new(harness.Usage)
	g.opts.Harness.Backend = g.backlog.throttled(g.life, opts.Harness.Backend)
	unstarted, err := harness.New(g.life, opts.Harness) // which finds what is wrong with the servers' settings
	if err == nil {
		unstarted.Close()
	}
	if err == nil && opts.Shared {
		err = g.tryRequired()
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// tryRequired starts the servers if any is required and none has been started.
func (g *Gateway) tryRequired() error {
	cfg := g.opts.Harness.Config
	required := cfg.Host.AllRequired || slices.ContainsFunc(cfg.Servers, func(s *config.Server) bool { return s.Enabled && s.Required })
	g.mu.Lock()
	tried := len(g.sets) > 0 || g.failure != nil
	g.mu.Unlock()
	if !required || tried {
		return nil
	}
	set, err := g.acquire("{}")
	if err == nil {
		g.release(set)
	}
	return err
}

// Err returns why the servers of a gateway that is not shared could not start, or nil.
func (g *Gateway) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failure
}

// Close cancels the calls in flight, ends the servers and waits for both.
func (g *Gateway) Close() {
	var closing sync.WaitGroup
	g.mu.Lock()
	g.stop()
	for _, set := range g.sets {
		closing.Go(set.h.Close)
	}
	g.mu.Unlock()
	closing.Wait()
	// A call is logged before it is answered, so one that is stuck behind a
	// client that does not read loses nothing.
	logged := g.opts.Harness.Clock.NewLatch()
	go func() {
		g.work.Wait()
		logged.Open()
	}()
	_ = logged.Wait(context.Background(), time.Second)
}

// beginWork adds to the work that Close waits for, unless that has been called.
func (g *Gateway) beginWork() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	open := g.life.Err() == nil
	if open {
		g.work.Add(1)
	}
	return open
}

func (g *Gateway) warnOnce(err error) {
	_, told := g.warned.LoadOrStore(err.Error(), true)
	if !told {
		g.opts.Warn(err)
	}
}
