package httpx

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/version"
)

// maxPosts bounds the sockets that a pipelining client can open.
const maxPosts = 256

// A clientConn is an MCP client's side of HTTP, for a client that sends only messages.
type clientConn struct {
	*remoteConn
	// slots holds a token for each post that is not yet finished.
	slots  chan struct{}
	mirror headerMirror
	// reached is set by the first response that is a success.
	reached atomic.Bool
	// closeTimer bounds the wait for answers after an orderly End.
	closeTimer atomic.Pointer[time.Timer]

	mu sync.Mutex
	// requests has the number of its post as a request's exchange, since the
	// client need not number its frames.
	requests           wire.InFlight[*post]
	lastPost           uint64
	sessionID, version string
}

func (c *clientConn) send(f wire.Frame) {
	if f.Kind == wire.End && f.Ending().Signal == "" && c.closeTimer.Load() == nil {
		c.closeTimer.Store(time.AfterFunc(stream.AnswerGrace, func() { c.stop(nil) }))
	}
	c.enqueue(f)
}

func (c *clientConn) run() {
	c.dispatchAll(c.dispatch)
	exit := c.exit()
	if exit.Code == 0 && !errors.Is(context.Cause(c.ctx), stream.Signal(stream.SIGKILL)) {
		c.deleteSession()
	}
	c.toClient(wire.Frame{Kind: wire.End, Exit: exit})
}

func (c *clientConn) dispatch(f wire.Frame) {
	switch {
	case f.Kind == wire.End:
		for range maxPosts { // every slot is free once all is answered
			_ = c.takeSlot()
		}
		c.stop(nil)
	case f.Kind == wire.Done:
		c.hangUp(f.Exchange)
	case f.Kind == wire.Data && len(bytes.TrimSpace(f.Data)) > 0:
		c.dispatchData(f)
	}
}

func (c *clientConn) takeSlot() error {
	select {
	case c.slots <- struct{}{}:
		return nil
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
}

func (c *clientConn) dispatchData(f wire.Frame) {
	msgs, _ := wire.Parse(f.Data)
	method := msgs[0].Method
	if method == methodCancelled {
		mustPost := c.cancelRequest(msgs[0].Cancels())
		if !mustPost {
			return
		}
	}
	if c.remote.SSE && !c.overSSE() {
		if err := c.openSSE(); err != nil {
			c.fail(err)
			return
		}
	}
	p, err := c.newPost(f, msgs)
	if err != nil {
		return // the connection has stopped
	}
	c.work.Go(func() { c.post(p) })
	if method == methodInitialize || method == methodInitialized {
		<-p.finished // what follows needs the session
	}
}

// cancelRequest closes a request's stream, and reports whether the server must
// also be told, as a legacy one must.
func (c *clientConn) cancelRequest(id string) (mustPost bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	modern := mcp.IsModernProtocol(c.version)
	for _, request := range c.requests.WithID(id) {
		p := request.Value
		c.requests.Remove(request)
		if c.requests.FirstOn(p.number) == nil { // the rest of a batch still needs the stream
			p.cancel()
		}
		modern = modern || p.message.Modern()
	}
	return !modern || c.overSSE()
}

func (c *clientConn) overSSE() bool { return c.endpoint.Load() != nil }

// sessionHeader returns the headers that every request has.
func (c *clientConn) sessionHeader() http.Header {
	h := http.Header{"Accept": {eventStream}, "User-Agent": {"mcpbench/" + version.String()}}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.version != "" {
		h.Set(mcp.HeaderProtocolVersion, c.version)
	}
	if c.sessionID != "" {
		h.Set(mcp.HeaderSessionID, c.sessionID)
	}
	return h
}

// postHeader returns the headers for a message, whose revision it makes the connection's.
func (c *clientConn) postHeader(m *wire.Message) http.Header {
	c.mu.Lock()
	if m.Method == methodInitialize {
		c.sessionID, c.version = "", ""
	}
	c.version = cmp.Or(strings.Clone(m.Version()), c.version)
	revision := c.version
	c.mu.Unlock()

	h := c.sessionHeader()
	h.Set("Accept", "application/json, "+eventStream)
	h.Set("Content-Type", "application/json")
	if revision != "" { // another post may have changed the connection's since
		h.Set(mcp.HeaderProtocolVersion, revision)
	}
	if m.Method != "" && (m.Modern() || mcp.IsModernProtocol(revision)) {
		c.mirror.set(h, m)
	}
	return h
}

func (c *clientConn) deleteSession() {
	h := c.sessionHeader()
	if h.Get(mcp.HeaderSessionID) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), stream.SignalGrace)
	defer cancel()
	// A server that does not hear of it ends the session by itself.
	if resp, err := c.do(ctx, http.MethodDelete, h, nil); err == nil {
		_ = resp.Body.Close()
	}
}
