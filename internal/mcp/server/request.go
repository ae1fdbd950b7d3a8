package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Request is a message of the client. One with an id is open until it has had
// its one reply or is cancelled; a notification never is.
type Request struct {
	*wire.Message
	Exchange uint64
	// Header is that of the HTTP request, if there was one.
	Header http.Header
	// Meta is the _meta of the params.
	Meta gjson.Result
	// Stateless marks a request of the modern era. A server that speaks only the
	// legacy one clears it with AsLegacy.
	Stateless bool

	session *Session
	batch   *batch

	// The rest is guarded by the session's mutex.

	// pending is nil unless the request is open.
	pending   *wire.Pending[*Request]
	cancelled bool
	// stopWork, if set, cancels what Go started.
	stopWork  func(cause error)
	timers    []*timer
	questions []*Question
}

// Read returns the facts of a message that came in a frame, as a session would
// give them. The request belongs to no session, and cannot be replied to.
func Read(m *wire.Message, f *wire.Frame) *Request {
	r := &Request{Message: m, Exchange: f.Exchange, Meta: m.Params.Get("_meta")}
	if f.HTTP != nil {
		r.Header = f.HTTP.Header
	}
	r.Stateless = m.ModernWith(r.Header)
	return r
}

func (s *Session) newRequest(m *wire.Message, f *wire.Frame, b *batch) *Request {
	r := Read(m, f)
	r.session = s
	if m.Type == wire.Notification {
		return r
	}
	r.batch = b
	b.expect()
	s.mu.Lock()
	defer s.mu.Unlock()
	r.pending = s.requests.Add(f.Exchange, m.ID, r)
	r.pending.Stateless = r.Stateless
	if m.Method == "initialize" && !r.Stateless {
		s.capabilities = m.Params.Get("capabilities")
	}
	return r
}

// AsLegacy treats the request as a server that knows no modern revision would.
func (r *Request) AsLegacy() {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.Stateless = false
	if r.pending != nil {
		r.pending.Stateless = false
	}
}

// Open reports whether the request still awaits its reply.
func (r *Request) Open() bool {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.pending != nil
}

// Batched reports whether the reply will share an array with others.
func (r *Request) Batched() bool { return r.batch != nil }

// ProgressToken returns the JSON of the token that asks for progress, or nothing.
func (r *Request) ProgressToken() string {
	if token := r.Meta.Get("progressToken"); token.Type != gjson.Null {
		return token.Raw
	}
	return ""
}

// Capabilities returns what the client declared: in this request or, in the
// legacy era, when it opened the session.
func (r *Request) Capabilities() gjson.Result {
	if r.Stateless {
		return r.Params.Get(wire.CapabilitiesPath)
	}
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.session.capabilities
}

// Reply sends a whole response as it is, unless the request is not open. With
// nil, the request ends without one.
func (r *Request) Reply(response []byte) {
	s := r.session
	if !s.enter() {
		return
	}
	defer s.leave()
	if !r.close(false) {
		return
	}
	s.deliver(r.batch, r.Exchange, response)
	if r.Method == "initialize" && wire.JSON(response).Get("result").Exists() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.initialized = true
	}
}

// Succeed replies with a result, completed with what the request's era needs.
func (r *Request) Succeed(result string) {
	if r.Stateless {
		result = wire.ModernResult(r.Method, result)
	}
	r.Reply(wire.NewResult(r.ID, result))
}

// Fail replies with an error.
func (r *Request) Fail(code int, message string) { r.Refuse(&Problem{Code: code, Message: message}) }

// Refuse replies with the error that tells of a problem.
func (r *Request) Refuse(p *Problem) {
	id := r.ID
	if !validID(id) {
		id = "null"
	}
	r.Reply(wire.NewError(id, p.Code, p.Message, p.Data))
}

// FailWith replies with an error object as it is.
func (r *Request) FailWith(object string) {
	r.Reply([]byte(wire.Object("jsonrpc", `"2.0"`, "id", r.ID, "error", object)))
}

// Notify sends a notification about the request, if it is still open.
func (r *Request) Notify(method, params string) {
	if r.Open() {
		r.session.Send(wire.Frame{Data: wire.NewRequest("", method, params), Exchange: r.Exchange})
	}
}

// Stream returns the exchange for what is sent about the request: its own while
// it is open, and none after that.
func (r *Request) Stream() uint64 {
	if r.Open() {
		return r.Exchange
	}
	return 0
}

// close reports whether the request was open. Whoever gets true ends it.
func (r *Request) close(cancelled bool) bool {
	s := r.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.requests.Remove(r.pending) {
		return false
	}
	r.pending, r.cancelled = nil, cancelled
	if cancelled {
		for _, t := range slices.Clone(r.timers) {
			s.stopTimer(t)
		}
	}
	if r.Method == methodListen {
		s.subscriptions = slices.DeleteFunc(s.subscriptions, func(sub *subscription) bool { return sub.request == r })
	}
	return true
}

// cancel ends the request without a reply, and stops all work on it.
func (r *Request) cancel(reason string) {
	if r.Method == "initialize" || !r.close(true) {
		return
	}
	r.session.mu.Lock()
	stopWork, questions := r.stopWork, r.questions
	r.session.mu.Unlock()
	if stopWork != nil {
		stopWork(wire.Cancellation(reason))
	}
	for _, q := range questions {
		q.Withdraw()
	}
	r.session.deliver(r.batch, r.Exchange, nil) // the rest of its batch need not wait
}

// finishAtClose ends a request that is still open when nothing more is due.
func (r *Request) finishAtClose() {
	if r.subscribed() {
		r.Succeed(subscriptionMeta(r.ID))
	}
	r.Reply(nil)
}

// validID reports whether an id's token is a string or a number.
func validID(id string) bool {
	return strings.ContainsAny(cmp.Or(id, "null")[:1], `"-0123456789`)
}
