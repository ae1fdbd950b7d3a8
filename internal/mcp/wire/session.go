package wire

import (
	"regexp"
	"sync"
)

var sessionLost = sync.OnceValue(func() *regexp.Regexp {
	const session = `(mcp-)?session([ -]?id)?\b`
	return regexp.MustCompile(`(?i)\b(no|no valid|no such|no active|invalid|unknown|missing|expired) ` + session +
		`|\b` + session + `.{0,60}\b(not found|expired|invalid|unknown|terminated)|no transport found|server not initialized`)
})

// BlamesSession reports whether the text of an HTTP 400 says that the session is
// gone, and not that the request is bad. The specification has 404 say so, but
// many servers answer 400.
func BlamesSession(text string) bool {
	const longest = 1 << 10
	return sessionLost().MatchString(text[:min(len(text), longest)])
}
