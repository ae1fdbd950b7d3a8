package httpx

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Remote is a server that speaks Streamable HTTP, in either era, or the
// older HTTP+SSE.
type Remote struct {
	URL string
	// Header goes with every request, in place of the client's own values.
	Header http.Header
	// SSE opens with HTTP+SSE, which is otherwise tried when initialize is refused.
	SSE bool
}

// Check reports a URL that cannot be dialled.
func (r Remote) Check() error {
	_, err := r.parse()
	return err
}

func (r Remote) parse() (*url.URL, error) {
	// The URL may hold a secret, so the error does not repeat it.
	u, err := url.Parse(r.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's URL is not of the form https://host/path")
	}
	return u, nil
}

// Dial opens a connection, though no request is made before the first frame.
//
// A frame with HTTP facts is passed on as it is. For a bare one, Remote
// supplies the headers, the session, the GET stream and resumption. Either is
// answered by a Head, the response's frames and a Done, which has an Exit if
// the response broke off. A server that cannot be reached shows as status
// 502 or, to bare frames that never got through, as an End with the reason.
func (r Remote) Dial(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
	u, err := r.parse()
	if err != nil {
		return nil, err
	}
	c := &remoteConn{
		Remote: r, url: u, toClient: toClient, posts: map[*post]bool{},
		queue: make(chan wire.Frame, 1024), slots: make(chan struct{}, maxInFlight),
	}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	go c.run()
	return c.send, nil
}

// maxInFlight bounds the sockets that a pipelining client can open.
const maxInFlight = 256

type remoteConn struct {
	Remote
	url      *url.URL
	toClient wire.Sink
	ctx      context.Context
	stop     context.CancelCauseFunc
	queue    chan wire.Frame
	// slots holds a token for each bare frame that is not yet dealt with.
	slots   chan struct{}
	work    sync.WaitGroup
	mirror  mirror
	reached atomic.Bool
	// closing bounds the wait for answers after an orderly End.
	closing atomic.Pointer[time.Timer]

	mu               sync.Mutex
	posts            map[*post]bool
	session, version string
	// endpoint is where an HTTP+SSE server takes messages.
	endpoint *url.URL
}

// A failure ends a connection, and is its Exit's reason.
type failure struct{ error }

func (c *remoteConn) send(f wire.Frame) {
	if f.Kind == wire.End {
		if f.Exit != nil && f.Exit.Signal != "" {
			c.stop(stream.Signal(f.Exit.Signal))
			return
		}
		c.closing.CompareAndSwap(nil, time.AfterFunc(stream.AnswerGrace, func() { c.stop(nil) }))
	}
	select {
	case c.queue <- f:
	case <-c.ctx.Done():
	}
}

func (c *remoteConn) run() {
	dispatch := wire.Join(c.dispatch)
	for c.ctx.Err() == nil {
		select {
		case f := <-c.queue:
			dispatch(f)
		case <-c.ctx.Done():
		}
	}
	c.work.Wait()
	exit := &wire.Exit{}
	if cause, failed := errors.AsType[failure](context.Cause(c.ctx)); failed {
		exit = &wire.Exit{Code: 1, Reason: cause.Error()}
	} else if !errors.Is(context.Cause(c.ctx), stream.Signal(stream.SIGKILL)) {
		c.deleteSession()
	}
	c.toClient(wire.Frame{Kind: wire.End, Exit: exit})
}

func (c *remoteConn) dispatch(f wire.Frame) {
	switch {
	case f.Kind == wire.End:
		for range maxInFlight { // every slot is free once all is answered
			c.takeSlot()
		}
		c.stop(nil)
	case f.Kind == wire.Done:
		c.abandon(func(p *post) bool { return p.Exchange == f.Exchange })
	case f.HTTP != nil:
		p := c.newPost(f, nil)
		c.work.Go(func() { c.relay(p) })
	case f.Kind == wire.Data:
		c.dispatchBare(f)
	}
}

func (c *remoteConn) takeSlot() bool {
	select {
	case c.slots <- struct{}{}:
		return true
	case <-c.ctx.Done():
		return false
	}
}

// A post is one frame of the client's, on its way and being answered.
type post struct {
	wire.Frame
	ctx    context.Context
	cancel func()

	// The rest are for a bare frame.
	message wire.Message
	// waiting holds the unanswered ids, under the connection's mutex.
	waiting []string
	settled chan struct{}
	settle  func()
}

func (c *remoteConn) newPost(f wire.Frame, prepare func(*post)) *post {
	p := &post{Frame: f}
	p.ctx, p.cancel = context.WithCancel(c.ctx)
	if prepare != nil {
		prepare(p)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.posts[p] = true
	return p
}

func (c *remoteConn) forget(p *post) {
	p.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.posts, p)
}

// abandon closes the streams of the posts that match, and returns one of them.
func (c *remoteConn) abandon(match func(*post) bool) (found *post) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for p := range c.posts {
		if match(p) {
			p.cancel()
			found = p
		}
	}
	return found
}

// emitter returns a sink for the frames of one exchange.
func (c *remoteConn) emitter(exchange uint64) wire.Sink {
	return func(f wire.Frame) {
		f.Exchange = exchange
		c.toClient(f)
	}
}

// relay makes the request of a client that speaks HTTP itself.
func (c *remoteConn) relay(p *post) {
	defer c.forget(p)
	emit := c.emitter(p.Exchange)
	header := http.Header{"User-Agent": {""}} // an empty one keeps Go's out
	copyHeader(header, p.HTTP.Header)
	resp, err := c.request(p.ctx, p.HTTP.Method, header, p.Data)
	if err != nil {
		c.unreachable(p, err)
		return
	}
	defer resp.Body.Close()
	if err := loginError(resp); err != nil {
		c.complain(err)
	}
	emit(headOf(resp))
	err = readResponse(resp, &eventReader{emit: func(f wire.Frame) {
		if endpoint, ok := endpointOf(f); ok {
			if err := c.setEndpoint(endpoint); err != nil {
				c.complain(err)
				c.stop(failure{err})
				return
			}
		}
		emit(f)
	}})
	c.done(p, err)
}

// unreachable answers, as a gateway does, a request that got no response.
func (c *remoteConn) unreachable(p *post, err error) {
	emit := c.emitter(p.Exchange)
	if p.ctx.Err() == nil {
		c.complain(err)
		emit(wire.Frame{Kind: wire.Head, HTTP: &wire.HTTP{Status: http.StatusBadGateway}})
	}
	emit(wire.Frame{Kind: wire.Done})
}

func (c *remoteConn) done(p *post, err error) {
	f := wire.Frame{Kind: wire.Done, Exchange: p.Exchange}
	if errors.Is(err, stream.ErrTooLarge) {
		c.complain(err)
	}
	if err != nil && p.ctx.Err() == nil {
		f.Exit = &wire.Exit{Code: 1, Reason: err.Error()}
	}
	c.toClient(f)
}

// complain says why a request failed where a stdio server would: on stderr.
func (c *remoteConn) complain(err error) {
	c.toClient(wire.Frame{Kind: wire.Stderr, Data: []byte("mcpbench: " + err.Error() + "\n")})
}
