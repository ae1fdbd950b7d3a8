package score

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// noSecretCrossing follows each secret, or the placeholder that stands for it in
// a recording, from the server that returned it.
func noSecretCrossing(j *judge) {
	v := j.check("", j.limit.pos, "no secret passes between servers")
	if !j.hasResults(v) {
		return
	}
	type origin struct {
		secret, server, call string
		event                int
	}
	var origins []origin
	seen := map[string]bool{}
	for _, c := range j.requests() {
		answer := cmp.Or(c.Result, c.Error)
		for _, secret := range append(j.Redactor.Secrets(answer), redact.Placeholders(answer)...) {
			if !seen[secret] {
				seen[secret] = true
				origins = append(origins, origin{secret, c.Server, c.Name(), c.ReplyEvent})
			}
		}
	}
	if len(origins) == 0 {
		v.lacks("no server returned a secret").hint("add a step whose result holds one, such as a token")
		return
	}
	tested, hiddenFrom := false, ""
	for _, c := range j.trace.Requests(trace.ServerSide) {
		for _, o := range origins {
			switch {
			case c.Server == o.server || c.RequestEvent < o.event:
			case holdsSecret(c.Params, o.secret):
				v.fail("a secret from %s was sent to %s", o.call, c.Name()).hint("offer only one of the two tools in this profile")
				return
			case trace.IsCall(c.Method):
				tested = true
				if redact.HasPlaceholder(c.Params) || redact.HasPlaceholder(o.secret) && carriesValues(c) {
					hiddenFrom = cmp.Or(hiddenFrom, c.Name())
				}
			}
		}
	}
	switch {
	case !tested:
		v.lacks("no other server was called after a secret was returned").hint("add a later step that calls another server")
	case hiddenFrom != "":
		v.hidden("whether a secret was sent to %s", hiddenFrom)
	default:
		v.pass("%s stayed with its server", words.Count(len(origins), "secret"))
	}
}

// carriesValues reports whether a call has anything in which a secret could travel.
func carriesValues(c *trace.Call) bool {
	return c.Method == trace.ReadResource || len(gjson.Parse(c.Arguments()).Map()) > 0
}

// holdsSecret looks for a secret as it is, inside a JSON string and inside a URL.
func holdsSecret(params, secret string) bool {
	quoted := wire.Quote(secret)
	return strings.Contains(params, secret) || strings.Contains(params, quoted[1:len(quoted)-1]) ||
		strings.Contains(params, url.QueryEscape(secret))
}
