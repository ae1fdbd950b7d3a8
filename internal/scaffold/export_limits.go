package scaffold

import (
	"cmp"
	"time"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// limits are what was measured, with headroom. A call that failed says nothing
// of the size or the time of the answer that a fix will bring.
func (e *Export) limits(model host.Model, names map[string]string) *doc.Node {
	defined, listed := map[string]int{}, map[string]bool{}
	for _, c := range e.Trace.Catalogs() {
		if name, used := names[c.Server]; used {
			whole := trace.Catalog{Server: name, Instructions: c.Instructions}
			for _, tool := range c.Tools {
				whole.Tools = append(whole.Tools, trace.Tool{Name: tool.Name, Definition: tool.Definition})
			}
			defined[name], listed[name] = max(defined[name], tokens.O200k.Catalog(model, &whole).Total), c.Incomplete == ""
		}
	}
	definitions, largest, traffic, slowest, worked := 0, 0, 0, time.Duration(0), true
	hidden := false // a placeholder may stand for any number of tokens
	for _, c := range e.Calls {
		hidden = hidden || redact.HasPlaceholder(c.Result)
		cost := tokens.O200k.Result(model, c.Result).Total
		largest, traffic, slowest = max(largest, cost), traffic+cost+tokens.O200k.JSON(cmp.Or(c.Arguments(), "{}")), max(slowest, c.Latency())
		worked = worked && c.Outcome == trace.OK
	}
	complete := true
	for _, name := range names {
		definitions, complete = definitions+defined[name], complete && listed[name]
	}
	var budget, latency *doc.Node
	if complete && definitions > 0 {
		budget = mapping("definitions", withHeadroom(definitions))
		if worked && !hidden {
			budget = budget.With("result", node(withHeadroom(largest))).With("total", node(withHeadroom(definitions+traffic)))
		}
	}
	if worked {
		latency = mapping("max", withTimeMargin(slowest))
	}
	return mapping("budget", budget, "latency", latency)
}

// withTimeout adds a call timeout to the entry of a server whose recorded
// answers would not come within the default one.
func (e *Export) withTimeout(entry *doc.Node, server string) *doc.Node {
	var needed time.Duration
	for _, c := range e.Calls {
		if c.Server == server && c.Outcome == trace.OK && c.Latency() >= host.Builtin.CallTimeout {
			needed = max(needed, withTimeMargin(c.Latency()))
		}
	}
	return entry.With("call_timeout", node(needed))
}

// withTimeMargin returns a time limit that also holds live, on a busy machine.
func withTimeMargin(took time.Duration) time.Duration {
	return (3 * took).Truncate(time.Second) + time.Second
}
