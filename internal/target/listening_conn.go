package target

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	// exitLag is how long after its sockets break a dying process may take to be seen gone.
	exitLag = 500 * time.Millisecond
	// replyLag is how long the last reply of a dead process may take to be read.
	replyLag = 50 * time.Millisecond
)

// A listeningConn is one HTTP connection to a listeningProcess.
type listeningConn struct {
	process            *listeningProcess
	toClient, toRemote wire.Sink
	outlivesKill       bool
	// closing marks the client's orderly End.
	closing atomic.Bool
	ended   chan struct{}

	mu sync.Mutex
	// held are the frames that wait for the port, until flowing is set.
	held    []wire.Frame
	flowing bool
}

func (c *listeningConn) open(ctx context.Context, dial wire.Dialer) (_ wire.Sink, err error) {
	c.toRemote, err = dial(ctx, c.receive)
	if err != nil {
		c.process.leave(c, false)
		return nil, err
	}
	go c.follow()
	return c.send, nil
}

// follow lets the client's frames go once the process listens, and ends the connection when it is gone.
func (c *listeningConn) follow() {
	for listening := c.process.listening; ; {
		select {
		case <-listening:
			listening = nil
			c.flush()
		case <-c.process.gone:
			if !isClosed(c.process.listening) || !closesWithin(c.ended, replyLag) {
				c.kill()
			}
			return
		case <-c.ended:
			return
		}
	}
}

func (c *listeningConn) kill() {
	c.toRemote(wire.Frame{Kind: wire.End, Exit: &wire.Exit{Signal: stream.SIGKILL}})
}

func (c *listeningConn) flush() {
	for {
		c.mu.Lock()
		held := c.held
		c.held, c.flowing = nil, held == nil
		c.mu.Unlock()
		if held == nil {
			return
		}
		for _, f := range held {
			c.toRemote(f)
		}
	}
}

func (c *listeningConn) send(f wire.Frame) {
	signalled := f.Kind == wire.End && f.Ending().Signal != ""
	if f.Kind == wire.End && !signalled {
		c.closing.Store(true)
		// A client that has sent all that it has still gets its answers, if the server comes up.
		go func() {
			select {
			case <-c.process.listening:
			case <-c.ended:
			case <-time.After(stream.AnswerGrace):
				c.kill()
			}
		}()
	}
	c.mu.Lock()
	hold := !c.flowing && !signalled
	if hold {
		c.held = append(c.held, f)
	}
	c.mu.Unlock()
	if !hold {
		c.toRemote(f)
	}
}

// receive takes the frames of the HTTP side. A request that fails because the
// process died fails by the End, which says how it died.
func (c *listeningConn) receive(f wire.Frame) {
	p := c.process
	if f.Kind == wire.End {
		c.end(f)
		return
	}
	broken := f.Kind == wire.Stderr || f.Kind == wire.Done && f.Exit != nil || f.Kind == wire.Head && f.HTTP != nil && f.HTTP.Status == http.StatusBadGateway
	if broken && closesWithin(p.gone, exitLag) || f.Kind == wire.Done && isClosed(p.gone) {
		return
	}
	c.toClient(f)
}

func (c *listeningConn) end(f wire.Frame) {
	p := c.process
	close(c.ended)
	failed := f.Ending().Reason != ""
	died := isClosed(p.gone) || failed && closesWithin(p.gone, exitLag)
	p.leave(c, c.outlivesKill && !c.closing.Load() && isClosed(p.listening))
	if died || !failed && isClosed(p.gone) {
		f.Exit = &p.exit
	}
	c.toClient(f)
}
