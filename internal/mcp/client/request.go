package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Request is one logical request, which may take several round trips.
type Request struct {
	Method string
	// Params is a JSON object without _meta, or empty.
	Params string
	// Meta is a JSON object of the caller's own _meta members, or empty.
	Meta string
	// Timeout bounds the whole request. IdleTimeout, if set, bounds the time
	// without progress.
	Timeout, IdleTimeout time.Duration
	// Progress, if set, gets each progress notification. It must not wait.
	Progress func(wire.Message)
	// Answer, if set, answers what the server asks meanwhile, such as an
	// elicitation. It returns the result's JSON, or "" if it has no answer.
	Answer func(method, params string) string
}

// Cancelled is a cause for a context's end, which the server is given as the reason.
type Cancelled string

func (c Cancelled) Error() string { return string(c) }

func cancelReason(cause error) string {
	reason, _ := errors.AsType[Cancelled](cause)
	return cmp.Or(string(reason), "the caller cancelled the call")
}

type pending struct {
	req    *Request
	number uint64
	call   trace.Call
	done   clock.Latch
	sent   atomic.Bool
	// The rest are guarded by the session's mutex.
	status     int
	lastActive time.Duration
	stopTimer  func()
}

func idOf(number uint64) string { return strconv.FormatUint(number, 10) }

// maxRounds bounds a server that keeps asking for input.
const maxRounds = 10

// Do sends a request and returns how it ended. It never sends a request again
// after a failure. If ctx ends first, the request is cancelled.
func (s *Session) Do(ctx context.Context, req Request) trace.Call {
	start := s.opts.Clock.Now()
	call := s.roundTrip(ctx, &req, req.Params, start+req.Timeout)
	for round := 1; s.needsInput(&call); round++ {
		extra, err := inputResponses(&req, gjson.Parse(call.Result))
		if err == nil && round > maxRounds {
			err = fmt.Errorf("the server still asks for input after %d rounds", maxRounds)
		}
		if err != nil {
			call.Outcome, call.Reason = trace.Error, err.Error()
			break
		}
		call = s.roundTrip(ctx, &req, wire.Merge(req.Params, extra), start+req.Timeout)
	}
	call.Start, call.End, call.Params = start, s.opts.Clock.Now(), req.Params
	return call
}

func (s *Session) needsInput(call *trace.Call) bool {
	return s.meta != "" && call.Outcome == trace.OK && gjson.Get(call.Result, "resultType").Str == "input_required"
}

// inputResponses returns the params that repeat a request with what was asked for.
func inputResponses(req *Request, result gjson.Result) (params string, err error) {
	var answers []string
	result.Get("inputRequests").ForEach(func(key, ask gjson.Result) bool {
		answer := req.answer(ask.Get("method").Str, ask.Get("params").Raw)
		if answer == "" {
			err = fmt.Errorf("the server asks for %s, and nobody can answer", ask.Get("method").Str)
		}
		answers = append(answers, key.Raw+":"+answer)
		return err == nil
	})
	if len(answers) > 0 {
		params = `{"inputResponses":{` + strings.Join(answers, ",") + "}}"
	}
	if state := result.Get("requestState"); state.Exists() {
		params = wire.Merge(params, `{"requestState":`+state.Raw+"}")
	}
	return params, err
}

func (r *Request) answer(method, params string) string {
	switch {
	case method == "ping":
		return "{}"
	case r.Answer == nil:
		return ""
	}
	return r.Answer(method, params)
}

func (s *Session) roundTrip(ctx context.Context, req *Request, params string, deadline time.Duration) trace.Call {
	if ctx.Err() != nil { // a write must not go out after an interrupt
		return trace.Call{Method: req.Method, Outcome: trace.Timeout, Reason: cancelReason(context.Cause(ctx))}
	}
	p := s.begin(req, params, deadline)
	if err := p.done.Wait(ctx, clock.Forever); err != nil {
		s.giveUp(p, cancelReason(err))
		// Whoever took the request first is about to end it.
		_ = p.done.Wait(context.Background(), clock.Forever)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.stopTimer()
	return p.call
}

// begin sends a request, which is given up at the deadline unless that is negative.
func (s *Session) begin(req *Request, params string, deadline time.Duration) *pending {
	p := &pending{req: req, done: s.opts.Clock.NewLatch(), call: trace.Call{Method: req.Method}, stopTimer: func() {}}
	s.mu.Lock()
	if s.exit != nil {
		p.call.Outcome, p.call.Reason = trace.Unavailable, "the server has ended: "+s.exit.String()
		s.mu.Unlock()
		p.done.Open()
		return p
	}
	s.lastID++
	id := idOf(s.lastID)
	p.number, p.call.RequestID, p.lastActive = s.lastID, id, s.opts.Clock.Now()
	s.pending[id] = p
	if deadline >= 0 {
		s.watch(p, deadline)
	}
	s.mu.Unlock()

	meta := wire.Merge(s.meta, req.Meta)
	if req.Progress != nil || req.IdleTimeout > 0 {
		meta = wire.Merge(meta, `{"progressToken":`+id+"}")
	}
	if meta != "" {
		params = wire.Merge(params, `{"_meta":`+meta+"}")
	}
	f := wire.Frame{Data: wire.NewRequest(id, req.Method, params)}
	if s.opts.HTTP {
		f.Exchange = p.number
	}
	s.send(f)
	p.sent.Store(true)
	return p
}

// watch sets the timer that gives a request up. The caller holds s.mu.
func (s *Session) watch(p *pending, deadline time.Duration) {
	due, reason := deadline, func() string { return fmt.Sprintf("no answer within %v", p.req.Timeout) }
	if idle := p.req.IdleTimeout; idle > 0 && p.lastActive+idle < deadline {
		due, reason = p.lastActive+idle, func() string { return fmt.Sprintf("no answer or progress for %v", idle) }
	}
	active := p.lastActive
	p.stopTimer = s.opts.Clock.AfterFunc(due-s.opts.Clock.Now(), func() {
		s.mu.Lock()
		extended := due < deadline && p.lastActive != active && s.pending[p.call.RequestID] == p
		if extended {
			s.watch(p, deadline)
		}
		s.mu.Unlock()
		if !extended {
			s.giveUp(p, reason())
		}
	})
}

// giveUp ends a request that is still in flight as timed out, and tells the server.
func (s *Session) giveUp(p *pending, reason string) {
	if s.take(p.call.RequestID) == nil {
		return
	}
	p.call.Outcome, p.call.Reason = trace.Timeout, reason
	cancel := fmt.Sprintf(`{"requestId":%s,"reason":%s}`, p.call.RequestID, wire.Quote(reason))
	p.done.Open()
	switch {
	case !p.sent.Load():
		// The caller is stuck in its write, and half a message has spoilt the stream.
		s.abandon("the server stopped reading its input")
	case !s.opts.SilentTimeout && !wire.IsHandshake(p.req.Method):
		s.send(wire.Frame{Data: wire.NewRequest("", "notifications/cancelled", cancel)})
	}
}

func (s *Session) progressed(m *wire.Message) {
	s.mu.Lock()
	p := s.pending[m.Params.Get("progressToken").Raw]
	if p != nil {
		p.lastActive = s.opts.Clock.Now()
	}
	s.mu.Unlock()
	if p != nil && p.req.Progress != nil {
		p.req.Progress(*m)
	}
}

// asker returns the request on whose behalf the server most likely asks
// something: stdio does not say, so it is the oldest that can answer.
func (s *Session) asker(exchange uint64) *Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.pending[idOf(exchange)]; p != nil {
		return p.req
	}
	for _, p := range s.inFlight() {
		if p.req.Answer != nil {
			return p.req
		}
	}
	return &Request{Answer: s.opts.Answer}
}

func (s *Session) answer(m *wire.Message, asker *Request) {
	const methodNotFound = -32601
	reply := wire.NewError(m.ID, methodNotFound, "nobody can answer "+m.Method, "")
	if result := asker.answer(m.Method, m.Params.Raw); result != "" {
		reply = wire.NewResult(m.ID, result)
	}
	s.mu.Lock()
	send := s.send
	s.mu.Unlock()
	if send != nil { // a server may ask before its dialer has returned
		send(wire.Frame{Data: reply})
	}
}
