package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Audit returns r for the audit log, which keeps successful results only if
// keepResults is set, and those of the database class never. Results go after
// redaction, so a secret in one is still known when a later call repeats it.
func Audit(r *redact.Redactor, p *policy.Policy, keepResults bool) *redact.Redactor {
	return r.Filtering(func() func(trace.Event) trace.Event {
		return (&auditFilter{p, keepResults, map[int]*audited{}, map[string]map[string]bool{}, audit.Outputs{}}).filter
	})
}

// An auditFilter keeps what it can tell is harmless, rather than drop what it can
// tell is not: a late, doubled or broken reply holds a result too.
type auditFilter struct {
	policy      *policy.Policy
	keepResults bool
	conns       map[int]*audited
	// keeps holds the tools, by server, whose results may be stored.
	keeps   map[string]map[string]bool
	outputs audit.Outputs
}

type audited struct {
	server string
	// harmless holds the requests in flight whose results may be stored.
	harmless wire.InFlight[struct{}]
	// guarded is set once a call has gone out whose result may not.
	guarded bool
}

func (a *auditFilter) filter(e trace.Event) trace.Event {
	switch c := a.conns[e.Conn]; {
	case e.Open != nil:
		a.conns[e.Conn] = &audited{server: e.Open.Server}
	case e.Note != nil:
		a.offered(e.Note.Catalog)
	case e.Call != nil:
		if call := *e.Call; call.Outcome != trace.ToolError && call.Result != "" && !a.keepsResult(call.Server, call.Method, call.Target) {
			// Nobody can check the result later, and the flaw's own words may quote it.
			if flaw := a.outputs.Check(&call); flaw.Problem != "" {
				call.Reason = cmp.Or(call.Reason, "the result, which was not captured, has the finding "+flaw.Kind)
			}
			call.Result = ""
			e.Call = &call
		}
	case e.Frame.Kind == wire.Data && e.From == trace.Server:
		e.Frame.Data = c.withhold(e.Frame.Data)
	case c != nil && e.Frame.Kind == wire.Data:
		a.sent(c, e.Frame.Data)
	case e.Frame.Kind == wire.End && e.From == trace.Server:
		delete(a.conns, e.Conn)
	}
	return e
}

func (a *auditFilter) offered(c *trace.Catalog) {
	if c == nil {
		return
	}
	a.outputs.List(c)
	if !a.keepResults {
		return
	}
	keeps := map[string]bool{}
	for _, t := range c.Tools {
		// A redacted name no longer matches the policy's patterns.
		keeps[t.Name] = !redact.HasPlaceholder(t.Name) && a.policy.Decide(c.Server, t).Class != policy.Database
	}
	a.keeps[c.Server] = keeps
}

// bringsResult reports whether a request's answer may hold a server's data, and not just its definitions.
func bringsResult(method string) bool {
	return trace.IsCall(method) || method == getTask || method == taskResult || method == cancelTask || method == updateTask || method == "completion/complete"
}

// keepsResult takes all but a tool's own result to be as delicate as the server's most delicate tool.
func (a *auditFilter) keepsResult(server, method, tool string) bool {
	keeps, listed := a.keeps[server]
	if method == trace.CallTool {
		return keeps[tool]
	}
	return listed && !slices.Contains(slices.Collect(maps.Values(keeps)), false)
}

// sent notes a message of the harness, which is never a batch.
func (a *auditFilter) sent(c *audited, data []byte) {
	m := wire.JSON(data)
	switch method := m.Get("method").Str; {
	case method == "notifications/cancelled":
		c.harmless.Remove(c.harmless.Oldest(m.Get("params.requestId").Raw))
	case bringsResult(method) && !a.keepsResult(c.server, method, m.Get("params.name").Str):
		c.guarded = true
	case method != "" && m.Get("id").Exists():
		c.harmless.Add(0, m.Get("id").Raw, struct{}{})
	}
}

// withhold returns a server's frame without the results that may not be stored.
func (c *audited) withhold(data []byte) []byte {
	msgs, _ := wire.Parse(data)
	parts, changed := make([]string, len(msgs)), false
	for i := range msgs {
		parts[i] = c.stored(&msgs[i])
		changed = changed || parts[i] != msgs[i].Raw
	}
	if !changed {
		return data
	}
	if len(parts) == 1 {
		return []byte(parts[0])
	}
	return []byte(wire.Array(parts...))
}

// stored returns a message, or what stands for it in the log.
func (c *audited) stored(m *wire.Message) string {
	harmless := c != nil && !c.guarded
	if c != nil && m.Type == wire.Response {
		expected := c.harmless.Remove(c.harmless.Oldest(m.ID))
		harmless = harmless || expected && !m.Ambiguous
	}
	switch {
	case harmless, m.Raw == "":
		return m.Raw
	case m.Type == wire.Invalid:
		return fmt.Sprintf(`"mcpbench: %d bytes that are no message were not captured"`, len(m.Raw))
	case m.Params.Get("result").Exists(): // as a notification about a task has
		return string(wire.NewRequest(m.ID, m.Method, ""))
	case !m.Result.Exists(), m.IsError && !m.Ambiguous:
		return m.Raw
	}
	// With this code, a fixture made from the log misses here and passes nothing.
	return string(wire.NewError(cmp.Or(m.ID, "null"), wire.CodeMiss, trace.WithheldResult, ""))
}
