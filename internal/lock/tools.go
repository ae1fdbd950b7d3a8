package lock

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

func sortTools(c *trace.Catalog) {
	slices.SortFunc(c.Tools, func(a, b trace.Tool) int { return strings.Compare(a.Name, b.Name) })
}

func (s *Server) tools() []trace.Tool {
	if s == nil || s.Catalog == nil {
		return nil
	}
	return s.Catalog.Tools
}

// anyTools stand for the kinds of tool that a rule can single out. A server whose tools are not known may have any.
var anyTools = []trace.Tool{
	{Name: "* (open-world)", Definition: []byte(`{"annotations":{"readOnlyHint":true,"openWorldHint":true}}`)},
	{Name: "* (read-only)", Definition: []byte(`{"annotations":{"readOnlyHint":true}}`)},
}

// tool returns the tool of that name or, if none is known, one without a definition.
func (s *Server) tool(name string) trace.Tool {
	tools := s.tools()
	if s != nil && s.Catalog == nil {
		tools = anyTools
	}
	if i, ok := slices.BinarySearchFunc(tools, name, func(t trace.Tool, name string) int { return strings.Compare(t.Name, name) }); ok {
		return tools[i]
	}
	return trace.Tool{Name: name}
}
