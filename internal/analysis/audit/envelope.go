package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// checkMessage holds a server's message to JSON-RPC, as strictly as the SDKs'
// clients do. answered is the call that it ended, if any.
func (a *Auditor) checkMessage(c *conn, e *trace.Event, m *wire.Message, answered *trace.Call) {
	problem := envelopeProblem(m)
	switch {
	case answered != nil && problem != "":
		flaw := Flaw{Kind: Malformed, Problem: fmt.Sprintf("the reply to %s breaks the protocol: %s", requestName(answered), problem)}
		a.report(c, about(answered, Malformed, trace.Server), "%s", flaw.Problem)
		a.flawed(answered, flaw)
	case answered != nil:
	case m.Type != wire.Response && problem != "":
		a.reportFrame(c, e, Malformed, "sent a %s that breaks the protocol: %s", m.Method, problem)
	case m.Type == wire.Response && cmp.Or(m.ID, "null") == "null" && !c.overHTTP() && !c.garbled:
		a.reportFrame(c, e, Malformed, "sent a reply to no request, as if to a notification: %s", excerpt(m.Raw))
	}
}

func envelopeProblem(m *wire.Message) (problem string) {
	allowed := []string{"jsonrpc", "id", "method", "params"}
	switch {
	case m.Type == wire.Response && m.Result.Exists():
		allowed = []string{"jsonrpc", "id", "result"}
	case m.Type == wire.Response:
		allowed = []string{"jsonrpc", "id", "error"}
	case m.ID == "null":
		return "its id is null"
	case m.Params.Exists() || paramShapes[m.Method] != nil:
		fits := anyObject
		if s := paramShapes[m.Method]; s != nil {
			fits = s
		}
		if p := fits(m.Params); p != "" {
			return "params" + p
		}
	}
	versioned := false
	gjson.Parse(m.Raw).ForEach(func(key, value gjson.Result) bool {
		versioned = versioned || key.Str == "jsonrpc" && value.Str == "2.0"
		if !slices.Contains(allowed, key.Str) {
			problem = fmt.Sprintf("it has %s beside its %s", excerpt(key.Str), allowed[2])
		}
		return problem == ""
	})
	if problem == "" && !versioned {
		return `it lacks "jsonrpc": "2.0"`
	}
	return problem
}
