package httpx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var errNoStream = errors.New("the server offers no event stream")

const (
	// reconnectAfter is the wait before a stream is opened again, unless the
	// server names another.
	reconnectAfter = time.Second
	// endpointTimeout bounds the wait for an HTTP+SSE server's first event.
	endpointTimeout = 10 * time.Second
)

// get reads one GET stream to its end, from where the reader left off.
func (c *clientConn) get(ctx context.Context, events *eventReader) error {
	h := c.sessionHeader()
	if events.lastID != "" {
		h.Set(mcp.HeaderLastEventID, events.lastID)
	}
	resp, err := c.do(ctx, http.MethodGet, h, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || !isEventStream(resp.Header) {
		return fmt.Errorf("%w: %w", errNoStream, cmp.Or(loginError(resp), fmt.Errorf("HTTP %d", resp.StatusCode)))
	}
	return events.read(resp.Body)
}

func (e *eventReader) waitToReconnect(ctx context.Context) error {
	const shortest = 10 * time.Millisecond
	return clock.Sleep(ctx, clock.Real(), max(cmp.Or(e.retry, reconnectAfter), shortest))
}

// listen keeps a legacy session's GET stream open, if the server has one.
func (c *clientConn) listen() {
	events := &eventReader{emit: func(f wire.Frame) { c.receive(f, 0, c.toClient) }}
	for {
		if err := c.get(c.ctx, events); errors.Is(err, errNoStream) {
			return
		}
		if err := events.waitToReconnect(c.ctx); err != nil {
			return
		}
	}
}

// resume follows a legacy stream that ended, with err, before its answer.
func (c *clientConn) resume(p *post, events *eventReader, err error) error {
	const mostFailures = 3
	resumable := events.lastID != "" && !p.message.Modern()
	for failures := 0; resumable && failures < mostFailures && c.unanswered(p); {
		if errors.Is(err, stream.ErrTooLarge) || errors.Is(err, errNoStream) {
			break
		}
		if err := events.waitToReconnect(p.ctx); err != nil {
			break
		}
		err = c.get(p.ctx, events)
		if err != nil {
			failures++
		}
	}
	return err
}

// openSSE opens the stream of an HTTP+SSE server, and waits to be told where
// to post. The connection then lasts as long as the stream.
func (c *clientConn) openSSE() error {
	ctx, cancel := context.WithCancel(c.ctx)
	timeout := time.AfterFunc(endpointTimeout, cancel)
	defer timeout.Stop()
	opened := make(chan error, 1)
	c.work.Go(func() {
		defer cancel()
		err := c.get(ctx, &eventReader{emit: func(f wire.Frame) {
			if endpoint, ok := endpointOf(f); ok {
				stream.TrySend(opened, c.setEndpoint(endpoint))
			}
			c.receive(f, 0, c.toClient)
		}})
		switch {
		case c.overSSE():
			c.fail(cmp.Or(err, errors.New("the server closed its event stream")))
		case err == nil || ctx.Err() != nil:
			stream.TrySend(opened, fmt.Errorf("%w: no endpoint event came", errNoStream))
		default:
			stream.TrySend(opened, err)
		}
	})
	return <-opened
}
