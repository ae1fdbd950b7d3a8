package gateway

import (
	"context"
	"sync"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/target"
)

// maxBacklog is how many bytes may wait for clients to read them.
const maxBacklog = 32 << 20

// A backlog counts the bytes on their way to clients. While there are too many
// it stops reading from the servers, which then wait as they would for a slow host.
type backlog struct {
	mu    sync.Mutex
	bytes int
	// room is closed once there is room again. It is nil while there is.
	room chan struct{}
}

func (b *backlog) add(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes += n
	switch {
	case b.bytes > maxBacklog && b.room == nil:
		b.room = make(chan struct{})
	case b.bytes <= maxBacklog && b.room != nil:
		close(b.room)
		b.room = nil
	}
}

// counting returns a sink whose frames are in the backlog until next has taken them.
func (b *backlog) counting(next wire.Sink) wire.Sink {
	return func(f wire.Frame) {
		b.add(len(f.Data))
		defer b.add(-len(f.Data))
		next(f)
	}
}

func (b *backlog) awaitRoom(ctx context.Context) {
	b.mu.Lock()
	room := b.room
	b.mu.Unlock()
	if room != nil {
		select {
		case <-room:
		case <-ctx.Done():
		}
	}
}

type opener = func(*config.Server, clock.Clock) (target.Backend, error)

// throttled makes what the servers send wait for room, until ctx ends.
func (b *backlog) throttled(ctx context.Context, open opener) opener {
	return func(s *config.Server, c clock.Clock) (target.Backend, error) {
		backend, err := open(s, c)
		dial := backend.Dial
		backend.Dial = func(dialCtx context.Context, toClient wire.Sink) (wire.Sink, error) {
			return dial(dialCtx, func(f wire.Frame) {
				if f.Kind == wire.Data {
					b.awaitRoom(ctx)
				}
				toClient(f)
			})
		}
		return backend, err
	}
}
