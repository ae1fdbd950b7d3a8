package client

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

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
// The specification has 404 say so, but many servers answer 400 and say it in words.
func (s *Session) setHTTPFailure(t *roundTrip) {
	t.call.Outcome, t.call.Reason = trace.HTTPFailure(t.status)
	s.mu.Lock()
	lost := s.ready && s.meta == "" && (t.status == http.StatusNotFound || t.status == http.StatusBadRequest && t.sessionLost)
	s.expired = s.expired || lost && t.status == http.StatusNotFound
	s.mu.Unlock()
	if lost {
		t.call.Outcome, t.call.Reason = trace.Unavailable, sessionExpired+t.call.Reason+")"
		s.sendKill(t.call.Reason)
	}
}

var sessionLost = sync.OnceValue(func() *regexp.Regexp {
	const session = `(mcp-)?session([ -]?id)?\b`
	return regexp.MustCompile(`(?i)\b(no|no valid|no such|no active|invalid|unknown|missing|expired) ` + session +
		`|\b` + session + `.{0,60}\b(not found|expired|invalid|unknown|terminated)|no transport found|server not initialized`)
})

// saysSessionLost reports whether the text of a refusal blames the session, and not the request.
func saysSessionLost(text string) bool {
	const longest = 1 << 10
	return sessionLost().MatchString(text[:min(len(text), longest)])
}

func (t *roundTrip) addAdvice() {
	if t.advice != "" && t.call.Outcome != trace.OK {
		t.call.Reason += ": " + t.advice
	}
}
