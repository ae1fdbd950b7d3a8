package replay

import (
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A conn is one connection to a Server. It answers on its caller's goroutine
// until a step has to wait.
type conn struct {
	*server.Session
	server   *Server
	progress *progress
	// level is the log level of a legacy client, if the recording had none.
	level atomic.Pointer[string]
}

// newRequest gives a request the progress of its client.
func (c *conn) newRequest(received *server.Request) *request {
	r, s := newRequest(received), c.server
	r.progress = c.progress
	if r.Stateless && s.opts.ManyClients {
		client := r.Meta.Get(metaClientInfo).Raw
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stateless[client] == nil {
			s.stateless[client] = newProgress()
		}
		r.progress = s.stateless[client]
	}
	return r
}

func (c *conn) receive(received *server.Request) {
	r := c.newRequest(received)
	if problem := c.problem(r); problem != nil {
		r.Refuse(problem)
	} else {
		c.serve(r)
	}
}

// problem returns what the protocol has a server refuse a request for, unless
// the fixture shows how the recorded server took that very thing.
func (c *conn) problem(r *request) *server.Problem {
	if r.Type != wire.Request || r.Problem() == nil {
		return nil
	}
	ix := c.server.index
	key, q := ix.find(r)
	profile := ix.profile()
	problem := r.Problem(profile.versions...)
	recorded := q != nil && q.entries[0].modern == r.Stateless
	switch {
	case problem == nil, ix.refusal(key, r) != nil, c.dueError(r, q) == problem.Code:
		return nil
	case r.Method == methodDiscover && !profile.modern:
		return server.UnknownMethod // whatever is wrong with the probe, the client must fall back
	case recorded && (problem.Code == mcp.METHOD_NOT_FOUND || problem.Code == mcp.INVALID_REQUEST && r.Params.Exists() && !r.Params.IsObject()):
		return nil
	case recorded && r.Stateless && !profile.modern && profile.handshake != nil:
		return nil // a legacy server that took no notice of _meta
	}
	return problem
}

// dueError returns the error code of a queue's next entry, or zero.
func (c *conn) dueError(r *request, q *queue) int {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	if at := c.server.peek(r.progress, q); at.due {
		return int(at.entries[at.next].errorCode())
	}
	return 0
}

func (c *conn) serve(r *request) {
	s := c.server
	m := s.take(r.progress, r)
	if m.entry == nil && r.ID == "" {
		return
	}
	if m.entry == nil && m.spent == nil {
		m.entry = c.defaultReply(r)
	}
	if m.entry == nil {
		s.mu.Lock()
		reached := r.progress.reached
		s.mu.Unlock()
		m.entry = s.miss(s.explain(r, m.spent, reached))
	}
	if m.guess != "" && s.opts.Guessed != nil {
		s.opts.Guessed(s.fixture.recording(m.entry), m.guess)
	}
	if r.Method == methodListen && m.entry.first(stepReply).kind == "" {
		r.Subscribe(r.Params.Get("notifications").Raw, nil) // the entry has the acknowledgement
	}
	c.start(r, m.entry, m.again)
}

func (c *conn) ended() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.server.offerStop(c.progress)
}
