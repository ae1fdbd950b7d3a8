package stdio

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A child is a running Process.
type child struct {
	cmd            *exec.Cmd
	group          *group
	stdin          *os.File
	stdout, stderr *outputPipe
	closeGrace     time.Duration
	plain          bool

	writing sync.Mutex
	input   lineWriter

	pending pendingReplies
	// activity counts the frames that the server wrote while a reply was pending.
	activity atomic.Int64
	// delivering marks a frame on its way to the client.
	delivering, outputClosed atomic.Bool

	// closed, signals and failure tell supervise to end the server.
	closed    chan struct{}
	closeOnce sync.Once
	signals   chan string
	failure   chan error
}

func (c *child) send(f wire.Frame) {
	switch {
	case f.Kind == wire.Data:
		c.writing.Lock()
		defer c.writing.Unlock()
		c.pending.sent(f)
		// A server that has closed its input is heard from when it exits.
		_ = c.input.write(f)
	case f.Kind == wire.End && f.Ending().Signal != "":
		stream.TrySend(c.signals, f.Exit.Signal)
	case f.Kind == wire.End:
		c.closeOnce.Do(func() {
			c.pending.sent(wire.Frame{}) // the last request may lack its line end
			close(c.closed)
		})
	}
}

// run passes on all that the server writes, and then its End.
func (c *child) run(ctx context.Context, toClient wire.Sink) {
	var readers sync.WaitGroup
	if !c.plain {
		readers.Go(func() { c.readOutput(toClient) })
	}
	readers.Go(func() {
		_ = stream.ReadChunks(c.stderr, func(chunk []byte) { toClient(wire.Frame{Kind: wire.Stderr, Data: chunk}) })
	})
	exit := c.supervise(ctx)
	closeAll(c.stdin)
	exit.Leftover = c.group.finish()
	c.stdout.stopWaiting()
	c.stderr.stopWaiting()
	readers.Wait()
	closeAll(c.stdout.file, c.stderr.file)
	toClient(wire.Frame{Kind: wire.End, Exit: &exit})
}

func (c *child) readOutput(toClient wire.Sink) {
	readLines(c.stdout, func(f wire.Frame) {
		c.delivering.Store(true)
		toClient(f)
		if c.pending.any() {
			c.activity.Add(1)
		}
		c.pending.received(f)
		c.delivering.Store(false)
	})
	// A server that has closed its output can answer no more.
	c.outputClosed.Store(true)
	c.send(wire.Frame{Kind: wire.End})
}
