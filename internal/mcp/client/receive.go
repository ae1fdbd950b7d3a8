package client

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// receive takes the server's frames, as whole lines.
func (s *Session) receive(f wire.Frame) {
	switch f.Kind {
	case wire.Data:
		msgs, _ := wire.Parse(f.Data)
		for i := range msgs {
			s.dispatch(&msgs[i], &f)
		}
	case wire.Head:
		s.mu.Lock()
		if request := s.requests.FirstOn(f.Exchange); request != nil && f.HTTP != nil {
			request.Value.status = f.HTTP.Status
			s.unauthorized.CompareAndSwap(false, f.HTTP.Status == http.StatusUnauthorized || f.HTTP.Status == http.StatusForbidden)
		}
		s.mu.Unlock()
	case wire.Stderr:
		s.mu.Lock()
		if request := s.requests.FirstOn(f.Exchange); request != nil {
			request.Value.advice = strings.TrimSpace(strings.TrimPrefix(string(f.Data), "mcpbench: "))
		}
		s.mu.Unlock()
	case wire.Done:
		s.receiveDone(&f)
	case wire.End:
		s.end(*f.Ending(), f.Fault)
	}
}

func (s *Session) dispatch(m *wire.Message, f *wire.Frame) {
	switch {
	case m.Type == wire.Response:
		s.receiveReply(m, f)
	case m.Type == wire.Request:
		req := s.requestBehind(f.Exchange)
		s.opts.Clock.Go(func() { s.answer(m, req) })
	case m.Type == wire.Invalid && s.opts.ReadsMalformed && !f.Partial && f.Exchange == 0:
		id := gjson.Get(m.Raw, "id").Raw
		t := s.take(func() *wire.Pending[*roundTrip] { return s.requests.Oldest(id) })
		if t != nil {
			t.call.Outcome, t.call.Reason, t.call.Fault = trace.Error, "the reply is not a valid message", f.Fault
			t.done.Open()
		}
	case m.Type == wire.Invalid && f.Exchange != 0:
		s.mu.Lock()
		if request := s.requests.FirstOn(f.Exchange); request != nil && request.Value.status == http.StatusBadRequest {
			request.Value.sessionLost = wire.BlamesSession(m.Raw)
		}
		s.mu.Unlock()
	case m.Method == "notifications/subscriptions/acknowledged":
		s.subscribed(m)
	case m.Cancels() != "":
		s.unsubscribed(m.Cancels())
	case m.Method == "notifications/progress":
		s.receiveProgress(m)
	case m.Type == wire.Notification && s.opts.Notified != nil:
		s.opts.Notified(*m)
	}
}

func (s *Session) receiveReply(m *wire.Message, f *wire.Frame) {
	t := s.take(func() *wire.Pending[*roundTrip] { return s.requests.Answered(f.Exchange, m.ID) })
	if t == nil {
		return
	}
	t.call.SetReply(m)
	t.sessionLost = t.status >= http.StatusBadRequest && wire.BlamesSession(m.Error.Get("message").Str)
	if t.sessionLost || t.status >= http.StatusBadRequest && (m.ID == "null" || m.ID == "") {
		detail := t.call.Reason
		s.setHTTPFailure(t)
		t.call.Reason += ": " + detail
	}
	t.addAdvice()
	t.call.Fault = f.Fault
	s.release(t)
}

func (s *Session) receiveDone(f *wire.Frame) {
	t := s.take(func() *wire.Pending[*roundTrip] {
		request := s.requests.FirstOn(f.Exchange)
		if request != nil && request.Value.status == http.StatusAccepted { // the reply comes on another stream
			return nil
		}
		if request != nil && s.opts.WaitsOnBrokenStream && request.Value.status < http.StatusBadRequest {
			request.Value.call.Fault = f.Fault
			return nil
		}
		return request
	})
	if t == nil {
		return
	}
	t.call.Outcome, t.call.Reason, t.call.Fault = trace.Unavailable, "the stream ended before the reply", f.Fault
	if t.status >= http.StatusBadRequest {
		s.setHTTPFailure(t)
	}
	t.addAdvice()
	s.release(t)
}

// release lets a request's caller go on. If the session is being ended, that
// waits for its end, or the caller's next request would be lost on it.
func (s *Session) release(t *roundTrip) {
	s.mu.Lock()
	ending := s.killReason != ""
	s.mu.Unlock()
	if !ending {
		t.done.Open()
		return
	}
	s.opts.Clock.Go(func() {
		_ = s.ended.Wait(context.Background(), closeGrace) // the request has failed either way
		t.done.Open()
	})
}

func (s *Session) receiveProgress(m *wire.Message) {
	s.mu.Lock()
	request := s.requests.Oldest(m.Params.Get("progressToken").Raw) // the token is the id
	if request != nil {
		request.Value.lastActive = s.opts.Clock.Now()
	}
	s.mu.Unlock()
	if request != nil && request.Value.req.Progress != nil {
		request.Value.req.Progress(*m)
	}
}

// lateQuestion is how long a server may still ask about a request that was given up.
const lateQuestion = time.Minute

// requestBehind returns the request on whose behalf the server most likely asks
// something: stdio does not say, so it is the oldest that can answer.
func (s *Session) requestBehind(exchange uint64) *Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if request := s.requests.FirstOn(exchange); request != nil {
		return request.Value.req
	}
	inFlight := slices.DeleteFunc(s.requests.All(), func(p *wire.Pending[*roundTrip]) bool { return p.Value.req.Answer == nil })
	if len(inFlight) == 0 {
		return &Request{Answer: s.opts.Answer}
	}
	oldest := inFlight[0].Value.req
	s.forgetOldAskers()
	_, gaveUp := s.gaveUp[oldest.Asker]
	othersGaveUp := len(s.gaveUp) > 1 || len(s.gaveUp) == 1 && !gaveUp
	if othersGaveUp || slices.ContainsFunc(inFlight, func(p *wire.Pending[*roundTrip]) bool { return p.Value.req.Asker != oldest.Asker }) {
		return &Request{}
	}
	return oldest
}

// forgetOldAskers is called with s.mu held.
func (s *Session) forgetOldAskers() {
	maps.DeleteFunc(s.gaveUp, func(_ any, at time.Duration) bool { return s.opts.Clock.Now()-at > lateQuestion })
}

// answer replies to a request of the server's.
func (s *Session) answer(m *wire.Message, req *Request) {
	const methodNotFound = -32601
	reply := wire.NewError(m.ID, methodNotFound, "nobody can answer "+m.Method, "")
	if result := s.resultFor(req, m.Method, m.Params.Raw); result != "" {
		reply = wire.NewResult(m.ID, result)
	}
	s.mu.Lock()
	send := s.send
	s.mu.Unlock()
	if send != nil { // a server may ask before its dialer has returned
		send(wire.Frame{Data: reply})
	}
}
