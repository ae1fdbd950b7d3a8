package httpx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

var errNoStream = errors.New("the server offers no event stream")

const (
	// reconnectAfter is the wait before a stream is opened again, unless the
	// server names another. Failures double it, up to longestBackoff.
	reconnectAfter = time.Second
	longestBackoff = 30 * time.Second
	// endpointTimeout bounds the wait for an HTTP+SSE server's first event.
	endpointTimeout = 10 * time.Second
)

// A streamRefusal is an answer to a GET that is not an event stream.
type streamRefusal struct {
	error
	status     int
	retryAfter time.Duration
}

func (streamRefusal) Unwrap() error { return errNoStream }

// mayPass reports whether a stream that ended with err is worth opening again.
func mayPass(err error) bool {
	refusal, refused := errors.AsType[streamRefusal](err)
	if !refused {
		return true
	}
	switch refusal.status {
	case http.StatusUnauthorized, // the user may log in
		http.StatusConflict, // the server has yet to miss the stream that broke
		http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return refusal.status >= http.StatusInternalServerError && refusal.status != http.StatusNotImplemented
}

func wantsLogin(err error) bool {
	refusal, _ := errors.AsType[streamRefusal](err)
	return refusal.status == http.StatusUnauthorized
}

// retryAfter reads a Retry-After header, which holds seconds or a date.
func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(value, 10, 31)
	return time.Duration(seconds) * time.Second
}

// get reads one GET stream to its end, from where the reader left off.
func (c *clientConn) get(ctx context.Context, events *eventReader) (opened bool, err error) {
	h := c.sessionHeader()
	if events.lastID != "" {
		h.Set(mcp.HeaderLastEventID, events.lastID)
	}
	resp, err := c.do(ctx, http.MethodGet, h, nil)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || !isEventStream(resp.Header) {
		why := cmp.Or(c.explain(resp), fmt.Errorf("%w: HTTP %d", errNoStream, resp.StatusCode))
		return false, streamRefusal{why, resp.StatusCode, retryAfter(resp.Header)}
	}
	return true, events.read(resp.Body)
}

// reconnectDelay returns the wait after a number of failures in a row, the last of which was err.
func (e *eventReader) reconnectDelay(failures int, err error) time.Duration {
	const shortest, shortestBackoff, mostDoublings = 10 * time.Millisecond, 250 * time.Millisecond, 8
	delay := max(cmp.Or(e.retry, reconnectAfter), shortest)
	if failures > 0 {
		delay = max(delay, min(max(delay, shortestBackoff)<<min(failures-1, mostDoublings), longestBackoff))
	}
	refusal, _ := errors.AsType[streamRefusal](err)
	return max(delay, refusal.retryAfter)
}

// listen keeps a legacy session's GET stream open, if the server has one.
func (c *clientConn) listen() {
	events := &eventReader{emit: func(f wire.Frame) { c.receive(f, 0, c.toClient) }}
	for failures, everOpened := 0, false; ; {
		opened, err := c.get(c.ctx, events)
		failures++
		switch {
		case errors.Is(err, stream.ErrTooLarge):
			events.lastID = "" // or the same event would come again
		case opened:
			failures, everOpened = 0, true
		case wantsLogin(err) && !everOpened: // each try would cost a refresh, for a stream that may not exist
			return
		case mayPass(err):
		case events.lastID != "":
			events.lastID = "" // the server may have forgotten that event
		default:
			return
		}
		if err := clock.Sleep(c.ctx, clock.Real(), events.reconnectDelay(failures, err)); err != nil {
			return
		}
	}
}

// resume follows a legacy stream that ended, with err, before its answer. It
// never posts the request again.
func (c *clientConn) resume(p *post, events *eventReader, err error) error {
	const mostFailures = 5
	for failures := 0; events.lastID != "" && !p.message.Modern() && failures < mostFailures && c.unanswered(p); {
		if errors.Is(err, stream.ErrTooLarge) || !mayPass(err) {
			break
		}
		if err := clock.Sleep(p.ctx, clock.Real(), events.reconnectDelay(failures, err)); err != nil {
			break
		}
		from := events.lastID
		_, err = c.get(p.ctx, events)
		failures++
		if err == nil || events.lastID != from {
			failures = 0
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
		_, err := c.get(ctx, &eventReader{emit: func(f wire.Frame) {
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
