package gateway

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/wire"
)

// An Audit turns a harness's events into the audit log, which keeps successful
// results only on request, and those of the database class never.
//
// It keeps what it can tell is harmless, rather than drop what it can tell is
// not: a late, doubled or broken reply holds a result too.
type Audit struct {
	policy      *policy.Policy
	keepResults bool
	// redactor learns the secrets in the results that go no further, so that
	// they are known when a later call or a log line repeats them.
	redactor *redact.Redactor

	mu              sync.Mutex
	next, redacting func(trace.Event)
	flush           func()
	conns           map[int]*audited
	// keeps holds the tools, by server, whose results may be stored.
	keeps map[string]map[string]bool
}

type audited struct {
	server string
	// harmless holds the ids of the requests in flight whose results may be stored.
	harmless map[string]bool
	// guarded is set once a call has gone out whose result may not.
	guarded bool
}

// NewAudit returns an audit that passes the events on to next.
func NewAudit(p *policy.Policy, keepResults bool, r *redact.Redactor, next func(trace.Event)) *Audit {
	a := &Audit{
		policy: p, keepResults: keepResults, redactor: r.With(), next: next,
		conns: map[int]*audited{}, keeps: map[string]map[string]bool{},
	}
	a.redacting, a.flush = a.redactor.Events(next)
	return a
}

// Write takes an event. It is safe for concurrent use.
func (a *Audit) Write(e trace.Event) {
	var msgs []wire.Message
	if e.IsFrame() && e.Frame.Kind == wire.Data && e.From == trace.Server {
		msgs, _ = wire.Parse(e.Frame.Data)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch c := a.conns[e.Conn]; {
	case e.Open != nil:
		a.conns[e.Conn] = &audited{server: e.Open.Server, harmless: map[string]bool{}}
	case e.Note != nil:
		a.offered(e.Note.Catalog)
	case e.Call != nil:
		if call := *e.Call; call.Outcome != trace.ToolError && call.Result != "" && !a.keeps[call.Server][call.Target] {
			call.Result = ""
			e.Call = &call
		}
	case msgs != nil:
		e.Frame.Data = a.withhold(c, e.Frame.Data, msgs)
	case c != nil && e.Frame.Kind == wire.Data:
		a.sent(c, e.Frame.Data)
	case e.Frame.Kind == wire.End && e.From == trace.Server:
		delete(a.conns, e.Conn)
	}
	if a.redactor.Replaced() {
		a.redacting(e)
	} else {
		a.next(e)
	}
}

// Flush passes on what is still held back, at the end of the session.
func (a *Audit) Flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flush()
}

func (a *Audit) offered(c *trace.Catalog) {
	if c == nil || !a.keepResults {
		return
	}
	keeps := map[string]bool{}
	for _, t := range c.Tools {
		keeps[t.Name] = a.policy.Decide(c.Server, t).Class != policy.Database
	}
	a.keeps[c.Server] = keeps
}

// sent notes a message of the harness, which is never a batch.
func (a *Audit) sent(c *audited, data []byte) {
	m := wire.JSON(data)
	switch method := m.Get("method").Str; {
	case method == "notifications/cancelled":
		delete(c.harmless, m.Get("params.requestId").Raw)
	case method == trace.CallTool && (!a.keepResults || !a.keeps[c.server][m.Get("params.name").Str]):
		c.guarded = true
	case method != "" && m.Get("id").Exists():
		c.harmless[m.Get("id").Raw] = true
	}
}

// withhold returns a server's frame without the results that may not be stored.
func (a *Audit) withhold(c *audited, data []byte, msgs []wire.Message) []byte {
	parts, changed := make([]string, len(msgs)), false
	for i := range msgs {
		if parts[i] = c.stored(&msgs[i]); parts[i] != msgs[i].Raw {
			changed = true
		}
	}
	if !changed {
		return data
	}
	a.redactor.JSON(data)
	if len(parts) == 1 {
		return []byte(parts[0])
	}
	return []byte("[" + strings.Join(parts, ",") + "]")
}

// stored returns a message, or what stands for it in the log.
func (c *audited) stored(m *wire.Message) string {
	harmless := c != nil && !c.guarded
	if c != nil && m.Type == wire.Response {
		harmless = harmless || c.harmless[m.ID] && !m.Ambiguous
		delete(c.harmless, m.ID)
	}
	switch {
	case harmless, m.Raw == "":
		return m.Raw
	case m.Type == wire.Invalid:
		return fmt.Sprintf(`"mcpbench: %d bytes that are no message were not captured"`, len(m.Raw))
	case !m.Result.Exists(), m.Result.Get("isError").Type == gjson.True && !m.Ambiguous:
		return m.Raw
	}
	// With this code, a fixture made from the log misses here and passes nothing.
	return string(wire.NewError(cmp.Or(m.ID, "null"), wire.CodeMiss,
		fmt.Sprintf("mcpbench: the call succeeded, and its result of %d bytes was not captured", len(m.Result.Raw)), ""))
}
