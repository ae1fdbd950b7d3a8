package stdio

import (
	"context"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// supervise waits for the server to exit and, once asked to, makes it.
func (c *child) supervise(ctx context.Context) wire.Exit {
	exited := make(chan struct{})
	go func() {
		_ = c.cmd.Wait() // the status is in ProcessState
		close(exited)
	}()
	var (
		lastSignal, reason string
		forced             bool
		idle               idleTimer
		check, kill        <-chan time.Time
	)
	signal := func(name string) {
		if name != lastSignal { // many programs take a second interrupt as an order to skip their clean-up
			c.group.signal(name)
			closeAll(c.stdin)
		}
		if lastSignal == "" {
			check, kill = nil, time.After(c.signalGrace())
		}
		lastSignal = name
	}
	for closed, cancelled := c.closed, ctx.Done(); ; {
		select {
		case <-exited:
			exit := exitOf(c.cmd.ProcessState)
			exit.Forced, exit.Reason = forced, reason
			return exit
		case <-closed:
			closed = nil
			go c.closeInput()
			if lastSignal == "" {
				check = time.Tick(checkEvery)
			}
		case <-check:
			grace := c.grace() // first, since a reply shortens it only after it has counted as activity
			idle.advance(c)
			forced = idle.elapsed >= grace
			if forced {
				signal(stream.SIGTERM)
			}
		case <-kill:
			signal(stream.SIGKILL)
		case name := <-c.signals:
			forced = forced || closed == nil && name == stream.SIGKILL // the client has given up waiting
			signal(name)
		case <-cancelled:
			cancelled = nil
			signal(stream.EndBy(ctx).Exit.Signal)
		case err := <-c.failure:
			reason = err.Error()
			signal(stream.SIGKILL)
		}
	}
}

// closeInput lets a write that is under way finish first.
func (c *child) closeInput() {
	c.writing.Lock()
	defer c.writing.Unlock()
	closeAll(c.stdin)
}

// grace returns how long the server may stay idle once its input has closed.
func (c *child) grace() time.Duration {
	if c.pending.any() && !c.outputClosed.Load() {
		return stream.AnswerGrace
	}
	return c.closeGrace
}

// signalGrace is longer only for a program that is asked to end by a signal.
func (c *child) signalGrace() time.Duration {
	if c.plain {
		return c.closeGrace
	}
	return stream.SignalGrace
}

const checkEvery = 100 * time.Millisecond

// An idleTimer counts the time since a server last worked on a reply.
type idleTimer struct {
	activity int64
	elapsed  time.Duration
	// spared is the time that did not count, as the server was running or waiting for a core.
	spared time.Duration
}

const mostSpared = 5 * time.Second

// advance is called once in each checkEvery.
func (t *idleTimer) advance(c *child) {
	activity := c.activity.Load()
	switch {
	case activity != t.activity:
		t.activity, t.elapsed = activity, 0
	case c.delivering.Load(): // the client is the slow one
	case t.spared < mostSpared && c.group.working():
		t.spared += checkEvery
	default:
		t.elapsed += checkEvery
	}
}
