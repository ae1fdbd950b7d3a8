// Package stdio carries frames over standard input and output: to a program
// that it starts (Process), and from the client that started us (Serve).
package stdio

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Serve serves one connection to the client at in and out, giving the
// server whole lines, and returns how the server ended. The end of in is an
// orderly End, and the end of ctx one that names a signal. A read of in may
// still be under way when it returns.
func Serve(ctx context.Context, in io.Reader, out, errOut io.Writer, dial wire.Dialer) (wire.Exit, error) {
	var overflowed atomic.Bool
	exit, err := Relay(ctx, in, out, errOut, func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		toServer, err := dial(ctx, toClient)
		return wholeLines(toServer, func() {
			overflowed.Store(true)
			toServer(wire.Frame{Kind: wire.End})
		}), err
	})
	if overflowed.Load() {
		err = stream.ErrTooLarge
	}
	return exit, err
}

// Relay is Serve for a server that takes Partial frames: it passes
// on the client's bytes as they arrive.
func Relay(ctx context.Context, in io.Reader, out, errOut io.Writer, dial wire.Dialer) (wire.Exit, error) {
	c := &servedClient{
		out: lineWriter{w: out}, stderr: stream.NewStderrQueue(errOut), left: make(chan struct{}, 1), ended: make(chan wire.Exit, 1),
	}
	defer c.stderr.Close()
	toServer, err := dial(ctx, c.receive)
	if err != nil {
		return wire.Exit{}, err
	}
	go func() {
		readLines(in, toServer)
		stream.TrySend(c.left, struct{}{})
	}()
	// While the server does not read, neither do we, and the end of in goes unseen.
	check := time.Tick(time.Second)
	var giveUp <-chan time.Time
	for left, cancelled := c.left, ctx.Done(); ; {
		select {
		case exit := <-c.ended:
			return exit, nil
		case <-check:
			if readerGone(out) {
				stream.TrySend(c.left, struct{}{})
			}
		case <-left:
			left, check = nil, nil
			go toServer(wire.Frame{Kind: wire.End})
		case <-cancelled:
			cancelled, giveUp = nil, time.After(stream.SignalGrace+time.Second)
			go toServer(stream.EndBy(ctx))
		case <-giveUp:
			// The server has gone by now, and its End is stuck behind output
			// that the client does not read.
			return wire.Exit{Code: 1, Reason: context.Cause(ctx).Error()}, nil
		}
	}
}

// A servedClient is the client at our own standard input and output.
type servedClient struct {
	writing sync.Mutex
	out     lineWriter
	stderr  *stream.StderrQueue
	// left gets a token when the client has gone.
	left  chan struct{}
	ended chan wire.Exit
}

func (c *servedClient) receive(f wire.Frame) {
	if f.Kind == wire.Stderr {
		c.stderr.Write(f.Data)
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	switch f.Kind {
	case wire.Data:
		if c.out.write(f) != nil {
			stream.TrySend(c.left, struct{}{})
		}
	case wire.End:
		stream.TrySend(c.ended, *f.Ending())
	}
}
