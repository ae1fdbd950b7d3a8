package httpx

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/version"
)

const initialized = "notifications/initialized"

// dispatchBare posts a message for a client that knows nothing of HTTP.
func (c *remoteConn) dispatchBare(f wire.Frame) {
	msgs, _ := wire.Parse(f.Data)
	m := &msgs[0]
	if len(bytes.TrimSpace(f.Data)) == 0 || m.Method == cancelled && c.cancelRequest(m) {
		return
	}
	if c.SSE && c.postURL() == nil {
		if err := c.openSSE(); err != nil {
			c.stop(failure{err})
			return
		}
	}
	holdsSlot := m.Method != listen // it stays open by design
	if holdsSlot && !c.takeSlot() {
		return
	}
	p := c.newPost(f, func(p *post) {
		p.message, p.waiting, p.settled = *m, requestIDs(msgs), make(chan struct{})
		p.settle = sync.OnceFunc(func() {
			close(p.settled)
			if holdsSlot {
				<-c.slots
			}
		})
	})
	c.work.Go(func() {
		defer c.forget(p)
		defer p.settle()
		c.post(p)
	})
	if m.Method == initialize || m.Method == initialized {
		<-p.settled // what follows needs the session
	}
}

// cancelRequest closes a request's stream, and reports whether that says it
// all, as it does to a modern server.
func (c *remoteConn) cancelRequest(m *wire.Message) bool {
	id := m.Params.Get("requestId").Raw
	p := c.abandon(func(p *post) bool { return p.message.Type == wire.Request && p.message.ID == id })
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.endpoint == nil && (mcp.IsModernProtocol(c.version) || p != nil && modernVersion(&p.message) != "")
}

// header returns the headers for a message, or for a request without one.
func (c *remoteConn) header(m *wire.Message) http.Header {
	h := http.Header{"Accept": {eventStream}, "User-Agent": {"mcpbench/" + version.String()}}
	c.mu.Lock()
	defer c.mu.Unlock()
	if m != nil {
		h.Set("Accept", "application/json, "+eventStream)
		h.Set("Content-Type", "application/json")
		if m.Method == initialize {
			c.session, c.version = "", ""
		}
		if c.version = cmp.Or(strings.Clone(modernVersion(m)), c.version); mcp.IsModernProtocol(c.version) && m.Method != "" {
			c.mirror.set(h, m)
		}
	}
	if c.version != "" {
		h.Set(mcp.HeaderProtocolVersion, c.version)
	}
	if c.session != "" {
		h.Set(mcp.HeaderSessionID, c.session)
	}
	return h
}

func (c *remoteConn) post(p *post) {
	resp, err := c.deliver(p)
	if err != nil {
		if !c.failFirst(p, err) {
			c.unreachable(p, err)
		}
		return
	}
	defer resp.Body.Close()
	ok := resp.StatusCode < http.StatusMultipleChoices
	if ok {
		c.reached.Store(true)
		c.established(p, resp)
	}
	if ok && p.message.Method == initialized {
		p.settle() // its response may be a stream that never ends
	}
	if ok && c.postURL() != nil { // with HTTP+SSE, only the stream has anything to say
		_, _ = readBody(resp.Body, resp.ContentLength)
		c.awaitAnswer(p)
		return
	}
	emit := c.emitter(p.Exchange)
	emit(headOf(resp))
	if err := loginError(resp); err != nil {
		if c.failFirst(p, err) {
			return
		}
		c.complain(err)
	}
	events := &eventReader{emit: func(f wire.Frame) { c.heard(f, p, emit) }}
	c.done(p, c.resume(p, events, readResponse(resp, events)))
	switch {
	case resp.StatusCode == http.StatusAccepted:
		c.awaitAnswer(p)
	case resp.StatusCode == http.StatusNotFound && resp.Request.Header.Get(mcp.HeaderSessionID) != "":
		c.stop(failure{errors.New("the session expired (HTTP 404 Not Found)")})
	}
}

// deliver posts a message, by HTTP+SSE if the server turns out to be that old.
func (c *remoteConn) deliver(p *post) (*http.Response, error) {
	resp, err := c.request(p.ctx, http.MethodPost, c.header(&p.message), p.Data)
	refusals := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if err != nil || p.message.Method != initialize || c.postURL() != nil || !slices.Contains(refusals, resp.StatusCode) {
		return resp, err
	}
	if err := c.openSSE(); errors.Is(err, errNoStream) {
		return resp, nil
	} else if resp.Body.Close(); err != nil {
		return nil, err
	}
	return c.request(p.ctx, http.MethodPost, c.header(&p.message), p.Data)
}

// failFirst ends a connection that has never worked, so that its client is
// told why, and reports whether it did.
func (c *remoteConn) failFirst(p *post, err error) bool {
	first := !c.reached.Load() && p.ctx.Err() == nil
	if first {
		c.stop(failure{err})
	}
	return first
}

// established takes the steps that follow each part of the legacy handshake.
func (c *remoteConn) established(p *post, resp *http.Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.endpoint != nil:
	case p.message.Method == initialize:
		c.session = resp.Header.Get(mcp.HeaderSessionID)
	case p.message.Method == initialized:
		c.work.Go(c.listen)
	}
}

func (c *remoteConn) awaitAnswer(p *post) {
	if c.unanswered(p) {
		select {
		case <-p.settled:
		case <-p.ctx.Done():
		}
	}
}

func (c *remoteConn) unanswered(p *post) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(p.waiting) > 0
}

// heard passes on a frame from the stream of a post, or of none, and settles
// the posts that it answers.
func (c *remoteConn) heard(f wire.Frame, from *post, emit wire.Sink) {
	if f.Kind != wire.Data {
		if from != nil {
			emit(f)
		}
		return
	}
	var answered []*post
	msgs, _ := wire.Parse(f.Data)
	for i := range msgs {
		if p := c.answer(&msgs[i], from); p != nil {
			answered = append(answered, p)
		}
	}
	emit(f)
	for _, p := range answered {
		p.settle()
		time.AfterFunc(time.Second, p.cancel) // a server need not close the stream
	}
	if t := c.closing.Load(); t != nil && (answered != nil || msgs[0].Method == "notifications/progress") {
		t.Reset(stream.AnswerGrace)
	}
}

// answer notes a reply, and returns its post if that waits for no more.
func (c *remoteConn) answer(m *wire.Message, p *post) *post {
	if m.Type != wire.Response {
		return nil
	}
	isID := func(id string) bool { return id == m.ID || id == wire.RetypedID(m.ID) }
	c.mu.Lock()
	defer c.mu.Unlock()
	for other := range c.posts {
		if p != nil && slices.ContainsFunc(p.waiting, isID) {
			break
		}
		p = other
	}
	if p == nil || !slices.ContainsFunc(p.waiting, isID) {
		return nil
	}
	switch p.message.Method {
	case initialize:
		c.version = strings.Clone(m.Result.Get("protocolVersion").Str)
	case string(mcp.MethodToolsList):
		c.mirror.learn(m.Result)
	}
	if p.waiting = slices.DeleteFunc(p.waiting, isID); len(p.waiting) > 0 {
		return nil
	}
	return p
}

func (c *remoteConn) deleteSession() {
	if h := c.header(nil); h.Get(mcp.HeaderSessionID) != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), stream.SignalGrace)
		defer cancel()
		// A server that does not hear of it ends the session by itself.
		if resp, err := c.request(ctx, http.MethodDelete, h, nil); err == nil {
			_ = resp.Body.Close()
		}
	}
}
