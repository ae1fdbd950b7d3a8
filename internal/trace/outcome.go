package trace

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Outcome is how a call ended for its caller.
type Outcome string

// The outcomes.
const (
	OK          Outcome = "ok"
	ToolError   Outcome = "tool_error"  // a result with isError
	Error       Outcome = "error"       // a protocol error
	Timeout     Outcome = "timeout"     // the caller gave up
	Unavailable Outcome = "unavailable" // the server was down, or died during the call
	Denied      Outcome = "denied"      // policy hides or forbids the tool
	Refused     Outcome = "refused"     // approval was not given
	Limited     Outcome = "limited"     // a rate or token limit
	Miss        Outcome = "miss"        // not in the fixture
)

// HTTPFailure classes an HTTP error status that came without a JSON-RPC reply.
func HTTPFailure(status int) (Outcome, string) {
	reason := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusTooManyRequests:
		return Limited, reason
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return Unavailable, reason
	}
	return Error, reason
}

// SetReply fills in the call's result or error, and the outcome that it means.
func (c *Call) SetReply(m *wire.Message) {
	c.Result, c.Error, c.ResultSize = m.Result.Raw, m.Error.Raw, len(m.Result.Raw)+len(m.Error.Raw)
	c.Outcome, c.Reason = OK, ""
	switch {
	case m.Error.Get("code").Int() == wire.CodeMiss:
		c.Outcome, c.Reason = Miss, m.Error.Get("message").Str
	case m.Error.Exists():
		c.Outcome = Error
		c.Reason = fmt.Sprintf("%s (code %s)", firstLine(m.Error.Get("message").Str), m.Error.Get("code").Raw)
	case c.Method == CallTool && m.IsError:
		c.Outcome = ToolError
		c.Reason = cmp.Or(firstLine(m.Result.Get(`content.#(type=="text").text`).Str), "the result has isError set")
	}
}

// firstLine cuts only at a line end: a cut elsewhere could halve a secret, and
// redaction would miss the half.
func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return line
}
