package drive

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// narrowed keeps from the agent what Options.Policy hides. It stands before the
// first tap, so the trace has each server's whole list, and no call that it stops.
func (s *HostSession) narrowed(server string, dial wire.Dialer) wire.Dialer {
	if s.opts.Policy == nil {
		return dial
	}
	return func(ctx context.Context, toClient wire.Sink) (wire.Sink, error) {
		toServer, err := dial(ctx, wire.Join(func(f wire.Frame) {
			if f.Kind == wire.Data {
				f.Data = withoutHiddenTools(s.opts.Policy, server, f.Data)
			}
			toClient(f)
		}))
		return wire.Join(func(f wire.Frame) {
			msgs, _ := wire.Parse(f.Data)
			i := slices.IndexFunc(msgs, func(m wire.Message) bool { return s.stops(server, &m) })
			if i < 0 {
				toServer(f)
				return
			}
			s.remark("%s was tried, and the profile kept it from its server", (&trace.Call{Server: server, Method: msgs[i].Method, Target: msgs[i].Target()}).Name())
			const invalidParams = -32602
			for _, m := range msgs { // a batch is refused whole
				if m.Method != "" && m.ID != "" {
					toClient(wire.Frame{Data: wire.NewError(m.ID, invalidParams, "Unknown name: "+msgs[i].Target(), ""), Exchange: f.Exchange})
				}
			}
		}), err
	}
}

// Narrowed returns a session under a policy with its tool lists as the agent got them.
func Narrowed(t *trace.Trace, p *policy.Policy) *trace.Trace {
	out, conns := &trace.Trace{Session: t.Session, Events: slices.Clone(t.Events)}, t.Conns()
	for i := range out.Events {
		if e := &out.Events[i]; e.IsFrame() && e.From == trace.Server && e.Frame.Kind == wire.Data {
			e.Frame.Data = withoutHiddenTools(p, conns[e.Conn].Server, e.Frame.Data)
		}
	}
	return out
}

func hides(p *policy.Policy, server string, tool trace.Tool) bool {
	return p.Decide(server, tool).Action == policy.Deny
}

func (s *HostSession) stops(server string, m *wire.Message) bool {
	if m.Method != trace.CallTool {
		return trace.IsCall(m.Method) && !s.opts.Policy.Needs(server)
	}
	status := s.observer.status(server)
	return hides(s.opts.Policy, server, cmp.Or(status.Catalog, status.Partial, &trace.Catalog{}).Tool(m.Target()))
}

// withoutHiddenTools rewrites each page of a tool list in a frame's data.
func withoutHiddenTools(p *policy.Policy, server string, data []byte) []byte {
	msgs, batch := wire.Parse(data)
	texts, hid := make([]string, len(msgs)), false
	for i, m := range msgs {
		var kept []string
		tools := m.Result.Get("tools")
		for _, t := range tools.Array() {
			if !hides(p, server, trace.Tool{Name: t.Get("name").Str, Definition: []byte(t.Raw)}) {
				kept = append(kept, t.Raw)
			}
		}
		texts[i] = m.Raw
		if tools.IsArray() && len(kept) < len(tools.Array()) {
			texts[i], _ = sjson.SetRaw(m.Raw, "result.tools", wire.Array(kept...)) // the path is there
			hid = true
		}
	}
	switch {
	case !hid:
		return data
	case batch:
		return []byte(wire.Array(texts...))
	}
	return []byte(texts[0])
}
