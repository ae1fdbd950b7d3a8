package audit

import (
	"encoding/json"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Outputs holds the output schemas of a session's tools, by server and tool, for
// a reader that checks results as they come and needs no other finding.
type Outputs map[[2]string]trace.Tool

// List notes the tools of a listing, or of a page of one.
func (o Outputs) List(c *trace.Catalog) {
	for _, t := range c.Tools {
		key := [2]string{strings.Clone(c.Server), strings.Clone(t.Name)} // it must keep no frame in memory
		delete(o, key)
		if schema := t.Get("outputSchema"); schema.Exists() {
			o[key] = trace.Tool{Definition: json.RawMessage(wire.Object("outputSchema", schema.Raw))}
		}
	}
}

// Check is CheckResult with the call's tool.
func (o Outputs) Check(c *trace.Call) Flaw { return CheckResult(c, o[[2]string{c.Server, c.Target}]) }
