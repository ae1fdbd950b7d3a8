package client

import (
	"net/http"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

const sessionExpired = "the session expired ("

// FoundExpired reports whether the server turned a call down because it no
// longer knew the session. Such a call has not run, and may go to a new session.
func FoundExpired(call *trace.Call) bool {
	return call.Outcome == trace.Unavailable && strings.HasPrefix(call.Reason, sessionExpired+"HTTP 404")
}

// TurnedDown reports whether the server refused a call for its session or its
// credentials, and so did not run it.
func TurnedDown(call *trace.Call) bool {
	unauthorized := strings.HasPrefix(call.Reason, "HTTP 401 ") || strings.HasPrefix(call.Reason, "HTTP 403 ")
	return unauthorized && call.Outcome == trace.Error || FoundExpired(call)
}

// setHTTPFailure classes a request that the HTTP layer turned down. A legacy
// session that the server does not know is over: only a new handshake helps.
func (s *Session) setHTTPFailure(t *roundTrip) {
	t.call.Outcome, t.call.Reason = trace.HTTPFailure(t.status)
	s.mu.Lock()
	lost := s.ready && !s.Modern() && (t.status == http.StatusNotFound || t.status == http.StatusBadRequest && t.sessionLost)
	s.mu.Unlock()
	if lost {
		t.call.Outcome, t.call.Reason = trace.Unavailable, sessionExpired+t.call.Reason+")"
		s.sendKill(t.call.Reason)
	}
}

func (t *roundTrip) addAdvice() {
	if t.advice != "" && t.call.Outcome != trace.OK {
		t.call.Reason += ": " + t.advice
	}
}
