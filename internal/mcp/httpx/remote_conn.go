package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A remoteConn is what a clientConn and a relayConn share: the queue of the
// client's frames, the HTTP requests under way, and how the connection ends.
type remoteConn struct {
	remote   Remote
	url      *url.URL
	client   *http.Client
	toClient wire.Sink
	ctx      context.Context
	stop     context.CancelCauseFunc
	queue    chan wire.Frame
	work     sync.WaitGroup
	// endpoint is where an HTTP+SSE server takes messages.
	endpoint atomic.Pointer[url.URL]
	// open holds each *remoteExchange that has not been closed.
	open sync.Map
}

func newRemoteConn(ctx context.Context, r Remote, toClient wire.Sink) (*remoteConn, error) {
	u, err := r.parse()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	return &remoteConn{
		remote: r, url: u, client: &http.Client{Transport: r.Transport, CheckRedirect: checkRedirect},
		toClient: toClient, ctx: ctx, stop: stop, queue: make(chan wire.Frame, 1024),
	}, nil
}

// enqueue takes the client's frames. An End that names a signal does not wait its turn.
func (c *remoteConn) enqueue(f wire.Frame) {
	if f.Kind == wire.End && f.Ending().Signal != "" {
		c.stop(stream.Signal(f.Exit.Signal))
		return
	}
	select {
	case c.queue <- f:
	case <-c.ctx.Done():
	}
}

// dispatchAll gives dispatch the client's frames, as whole lines, until the
// connection stops. It then waits for the work that they started.
func (c *remoteConn) dispatchAll(dispatch wire.Sink) {
	dispatch = wire.Join(dispatch)
	for c.ctx.Err() == nil {
		select {
		case f := <-c.queue:
			dispatch(f)
		case <-c.ctx.Done():
		}
	}
	c.work.Wait()
}

// A connFailure is a cause for a connection's end that is not the client's wish.
type connFailure struct{ error }

func (c *remoteConn) fail(err error) { c.stop(connFailure{err}) }

// exit returns how a connection that has stopped ended.
func (c *remoteConn) exit() *wire.Exit {
	if cause, failed := errors.AsType[connFailure](context.Cause(c.ctx)); failed {
		return &wire.Exit{Code: 1, Reason: cause.Error()}
	}
	return &wire.Exit{}
}

// A remoteExchange is one frame of the client's, on its way and being answered.
type remoteExchange struct {
	conn   *remoteConn
	frame  wire.Frame
	ctx    context.Context
	cancel func()
}

// begin opens an exchange, which the caller closes.
func (c *remoteConn) begin(f wire.Frame) *remoteExchange {
	ctx, cancel := context.WithCancel(c.ctx)
	x := &remoteExchange{conn: c, frame: f, ctx: ctx, cancel: cancel}
	c.open.Store(x, nil)
	return x
}

// hangUp closes the stream of an exchange that the client is done with.
func (c *remoteConn) hangUp(number uint64) {
	for open := range c.open.Range {
		if x := open.(*remoteExchange); x.frame.Exchange == number {
			x.cancel()
		}
	}
}

func (x *remoteExchange) close() {
	x.cancel()
	x.conn.open.Delete(x)
}

// emit gives the client a frame of the response.
func (x *remoteExchange) emit(f wire.Frame) {
	f.Exchange = x.frame.Exchange
	x.conn.toClient(f)
}

const warningLabel = "mcpbench: "

// warn says why the request failed where a stdio server would: on stderr.
func (x *remoteExchange) warn(err error) {
	x.emit(wire.Frame{Kind: wire.Stderr, Data: []byte(warningLabel + err.Error() + "\n")})
}

func (x *remoteExchange) emitHead(status int, header http.Header) {
	x.emit(wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: status, Header: header}})
}

// emitDone ends a response whose reading ended with err.
func (x *remoteExchange) emitDone(err error) {
	f := wire.Frame{Kind: wire.Done}
	if errors.Is(err, stream.ErrTooLarge) || errors.Is(err, errEncoding) {
		x.warn(err)
	}
	if err != nil && x.ctx.Err() == nil {
		f.Exit = &wire.Exit{Code: 1, Reason: err.Error()}
	}
	x.emit(f)
}

// emitUnreachable answers, as a gateway does, a request that got no response.
func (x *remoteExchange) emitUnreachable(err error) {
	if x.ctx.Err() == nil {
		x.warn(err)
		x.emitHead(http.StatusBadGateway, nil)
	}
	x.emitDone(nil)
}
