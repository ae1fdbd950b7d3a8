package gateway

import (
	"context"
	"runtime"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
)

// start runs f concurrently. A goroutine stays for more work if few are idle,
// since growing a new one's stack is a good part of what a small call costs.
func (g *Gateway) start(f func()) {
	const mostIdle = 8
	select {
	case g.jobs <- f:
		return
	default:
	}
	go func() {
		defer g.idle.Add(-1)
		for f(); g.idle.Add(1) <= mostIdle; f() {
			select {
			case f = <-g.jobs:
				g.idle.Add(-1)
			case <-g.life.Done():
				return
			}
		}
	}()
}

// yielding makes a sink give way to the goroutine that a message has woken.
// The caller is about to block its thread in a read, so that goroutine would
// otherwise wait for another thread to wake up and take it.
func yielding(sink wire.Sink) wire.Sink {
	return func(f wire.Frame) {
		sink(f)
		runtime.Gosched()
	}
}

type opener = func(*config.Server, clock.Clock) (target.Backend, error)

// yieldingBackends applies yielding to what the servers send.
func yieldingBackends(open opener) opener {
	return func(s *config.Server, c clock.Clock) (target.Backend, error) {
		b, err := open(s, c)
		dial := b.Dial
		b.Dial = func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) { return dial(ctx, yielding(toClient)) }
		return b, err
	}
}
