package stdio

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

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
		last, reason string
		forced       bool
		patience     patience
		check, kill  <-chan time.Time
	)
	signal := func(name string) {
		if name != last { // many programs take a second interrupt as an order to skip their clean-up
			c.group.signal(name)
			closeAll(c.stdin)
		}
		if last == "" {
			check, kill = nil, time.After(stream.SignalGrace)
		}
		last = name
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
			if last == "" {
				check = time.Tick(checkEvery)
			}
		case <-check:
			if forced = patience.spent(&c.debt); forced {
				signal(stream.SIGTERM)
			}
		case <-kill:
			signal(stream.SIGKILL)
		case name := <-c.signals:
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

const checkEvery = 100 * time.Millisecond

// patience counts the time for which a server has stayed without working.
type patience struct {
	lines int64
	idle  time.Duration
}

func (p *patience) spent(d *debt) bool {
	p.idle += checkEvery
	if lines := d.useful.Load(); lines != p.lines {
		p.lines, p.idle = lines, 0
	} else if d.delivering.Load() {
		p.idle -= checkEvery // the client is the slow one
	}
	if d.owed.Load() > 0 && !d.void.Load() {
		return p.idle >= stream.AnswerGrace
	}
	return p.idle >= stream.CloseGrace
}

// A debt estimates how many answers a server owes. It runs on every message,
// so it only glances at the start of each line.
type debt struct {
	owed atomic.Int64
	// useful counts the frames written while an answer was owed.
	useful atomic.Int64
	// delivering marks a frame on its way to the client, and void the end of all output.
	delivering, void atomic.Bool

	// midRequest and midReply mark a line whose start has been seen.
	midRequest, midReply, isAnswer bool
}

func (d *debt) sent(f wire.Frame) {
	started := d.midRequest
	if d.midRequest = f.Partial; started {
		return
	}
	line := wire.JSON(f.Data)
	if line.IsArray() {
		line = line.Get("0")
	}
	switch method := line.Get("method").Str; {
	case method == "notifications/cancelled" && d.owed.Load() > 0:
		d.owed.Add(-1)
	case method != "" && method != "subscriptions/listen" && !strings.HasPrefix(method, "notifications/"):
		d.owed.Add(1)
	}
}

func (d *debt) received(f wire.Frame) {
	if !d.midReply {
		d.isAnswer = startsAnswer(f.Data)
	}
	d.midReply = f.Partial
	if d.owed.Load() > 0 {
		d.useful.Add(1)
		if d.isAnswer && !f.Partial {
			d.owed.Add(-1)
		}
	}
}

func startsAnswer(line []byte) bool {
	const glance = 128
	start := wire.JSON(line[:min(len(line), glance)])
	if start.IsArray() {
		start = start.Get("0")
	}
	answer := false
	start.ForEach(func(key, _ gjson.Result) bool {
		answer = key.Str == "result" || key.Str == "error"
		return !answer
	})
	return answer
}
