package scenarios

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// withServersAnswers puts back in a driven session's calls what the servers
// answered, which is what a snapshot holds. The calls have what the model was told.
func withServersAnswers(t *trace.Trace) *trace.Trace {
	if t.Origin != trace.Driven {
		return t
	}
	type request struct {
		conn int
		id   string
	}
	sent := map[request]*trace.Call{}
	for _, c := range t.Requests(trace.ClientSide) {
		sent[request{c.Conn, c.RequestID}] = c
	}
	answered := &trace.Trace{Session: t.Session, Events: slices.Clone(t.Events)}
	for i, e := range t.Events {
		if e.Call == nil {
			continue
		}
		c := *e.Call
		c.Result, c.Error = "", ""
		if own := sent[request{c.Conn, c.RequestID}]; own != nil {
			c.Result, c.Error = own.Result, own.Error
		}
		answered.Events[i].Call = &c
	}
	return answered
}
