package harness

import (
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// misfit returns how a call's arguments break its tool's schema, if the host checks
// that. Like such a host, it lets any call by whose schema it cannot compile.
func (h *Harness) misfit(tool trace.Tool, arguments string) string {
	as := h.Config.Host.Model.Rewrites()
	if !h.StandsForHost || as.Enforced == nil {
		return ""
	}
	schema, err := audit.CompileSchema("mcp:///inputSchema", as.Enforced(tool.Get("inputSchema")), false, func(c *jsonschema.Compiler) {
		c.DefaultDraft(jsonschema.Draft7)
		c.AssertFormat()
	})
	if err != nil {
		return ""
	}
	return audit.SchemaProblem(schema, arguments)
}
