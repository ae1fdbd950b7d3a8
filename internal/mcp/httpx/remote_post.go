package httpx

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A post is an exchange of a clientConn.
type post struct {
	*remoteExchange
	number uint64
	// message is the first in the frame.
	message wire.Message
	// finish closes finished and frees the post's slot, once nothing need wait for it.
	finish   func()
	finished chan struct{}
}

// newPost waits for a slot, and fails if the connection stops first.
func (c *clientConn) newPost(f wire.Frame, msgs []wire.Message) (*post, error) {
	holdsSlot := msgs[0].Method != methodListen // that one stays open by design
	if holdsSlot {
		if err := c.takeSlot(); err != nil {
			return nil, err
		}
	}
	p := &post{remoteExchange: c.begin(f), message: msgs[0], finished: make(chan struct{})}
	p.finish = sync.OnceFunc(func() {
		close(p.finished)
		if holdsSlot {
			<-c.slots
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastPost++
	p.number = c.lastPost
	addRequests(&c.requests, p.number, msgs, p)
	return p, nil
}

func (c *clientConn) endPost(p *post) {
	c.mu.Lock()
	c.requests.RemoveOn(p.number)
	c.mu.Unlock()
	p.finish()
	p.close()
}

// post sends a post, and returns when it is answered or has failed.
func (c *clientConn) post(p *post) {
	defer c.endPost(p)
	resp, err := c.postOrFallBack(p)
	switch {
	case err != nil && c.neverReached(p):
		c.fail(err)
		return
	case err != nil && c.exit().Code != 0:
		return // the connection's End has the reason
	case err != nil:
		p.emitUnreachable(err)
		return
	}
	defer resp.Body.Close()
	ok := resp.StatusCode < http.StatusMultipleChoices
	if ok {
		c.succeeded(p, resp)
	}
	if ok && c.overSSE() { // only the stream has anything to say
		_, _ = readBody(resp.Body, resp.ContentLength)
		c.awaitReplies(p)
		return
	}
	refusal := c.explain(resp)
	if refusal != nil && !c.neverReached(p) {
		p.warn(refusal)
	}
	p.emitHead(resp.StatusCode, resp.Header)
	if refusal != nil && c.neverReached(p) {
		c.fail(refusal)
		return
	}
	status, inSession := resp.StatusCode, resp.Request.Header.Get(mcp.HeaderSessionID) != ""
	expired := inSession && status == http.StatusNotFound
	events := &eventReader{emit: func(f wire.Frame) {
		if inSession && !ok && f.Kind == wire.Data {
			expired = sessionExpired(status, f.Data)
		}
		c.receive(f, p.number, p.emit)
	}}
	err = readResponse(resp, events)
	p.emitDone(c.resume(p, events, err))
	switch {
	case resp.StatusCode == http.StatusAccepted:
		c.awaitReplies(p)
	case expired:
		c.fail(fmt.Errorf("the session expired (HTTP %d %s)", status, http.StatusText(status)))
	}
}

// sessionExpired reads the body of a refusal within a session. Some servers
// answer an unknown method with 404 in either era.
func sessionExpired(status int, body []byte) bool {
	refusal := wire.JSON(body).Get("error")
	return status == http.StatusNotFound && refusal.Get("code").Int() != mcp.METHOD_NOT_FOUND ||
		status == http.StatusBadRequest && wire.BlamesSession(cmp.Or(refusal.Get("message").Str, wire.View(body)))
}

// postOrFallBack makes the request, by HTTP+SSE if the server turns out to be that old.
func (c *clientConn) postOrFallBack(p *post) (*http.Response, error) {
	resp, err := c.do(p.ctx, http.MethodPost, c.postHeader(&p.message), p.frame.Data)
	refusals := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if err != nil || p.message.Method != methodInitialize || c.overSSE() || !slices.Contains(refusals, resp.StatusCode) {
		return resp, err
	}
	err = c.openSSE()
	if errors.Is(err, errNoStream) && !wantsLogin(err) {
		return resp, nil
	}
	_ = resp.Body.Close()
	if err != nil {
		return nil, err
	}
	return c.do(p.ctx, http.MethodPost, c.postHeader(&p.message), p.frame.Data)
}

// neverReached reports whether a post's failure is to end the connection, which
// has never worked, so that the client is told why.
func (c *clientConn) neverReached(p *post) bool { return !c.reached.Load() && p.ctx.Err() == nil }

// succeeded takes the steps that follow each part of the legacy handshake.
func (c *clientConn) succeeded(p *post, resp *http.Response) {
	c.reached.Store(true)
	switch {
	case c.overSSE():
	case p.message.Method == methodInitialize:
		c.mu.Lock()
		c.sessionID = resp.Header.Get(mcp.HeaderSessionID)
		c.mu.Unlock()
	case p.message.Method == methodInitialized:
		c.work.Go(c.listen)
	}
	if p.message.Method == methodInitialized {
		p.finish() // its response may be a stream that never ends
	}
}

// awaitReplies waits for replies that come on another stream.
func (c *clientConn) awaitReplies(p *post) {
	if c.unanswered(p) {
		select {
		case <-p.finished:
		case <-p.ctx.Done():
		}
	}
}

func (c *clientConn) unanswered(p *post) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests.FirstOn(p.number) != nil
}

// receive gives emit a frame from the stream of a post, or of none if number is
// zero, and finishes the posts that it answers.
func (c *clientConn) receive(f wire.Frame, number uint64, emit wire.Sink) {
	if f.Kind != wire.Data {
		if number != 0 {
			emit(f)
		}
		return
	}
	msgs, _ := wire.Parse(f.Data)
	answered := c.noteReplies(number, msgs)
	emit(f)
	for _, p := range answered {
		p.finish()
		time.AfterFunc(time.Second, p.cancel) // a server need not close the stream
	}
	if t := c.closeTimer.Load(); t != nil && (answered != nil || msgs[0].Method == "notifications/progress") {
		t.Reset(stream.AnswerGrace)
	}
}

// noteReplies learns from the replies among msgs, and returns the posts that wait for no more.
func (c *clientConn) noteReplies(number uint64, msgs []wire.Message) (answered []*post) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range msgs {
		m := &msgs[i]
		request := c.requests.Answered(number, m.ID)
		if m.Type != wire.Response || request == nil {
			continue
		}
		c.requests.Remove(request)
		p := request.Value
		switch p.message.Method {
		case methodInitialize:
			c.version = strings.Clone(m.Result.Get("protocolVersion").Str)
		case string(mcp.MethodToolsList):
			c.mirror.learn(m.Result)
		}
		if c.requests.FirstOn(p.number) == nil {
			answered = append(answered, p)
		}
	}
	return answered
}
