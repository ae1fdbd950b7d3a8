package gemini

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// asTold returns a result as the model gets it. A failure is quoted whole, with its call.
func asTold(c *trace.Call) string {
	response := c.Result
	switch {
	case c.Error != "":
		message := fmt.Sprintf("MCP error %s: %s", gjson.Get(c.Error, "code").Raw, gjson.Get(c.Error, "message").Str)
		response = wire.Object("error", wire.Object("message", wire.Quote(message), "isError", "true"))
	case c.Result == "":
		return ""
	case !gjson.Get(c.Result, "isError").Bool():
		return wire.Object("content", cmp.Or(gjson.Get(c.Result, "content").Raw, "[]"))
	}
	name := wire.Quote(c.Target)
	return wire.ToolFailure(fmt.Sprintf("MCP tool '%s' reported tool error for function call: %s with response: %s", c.Target,
		wire.Object("name", name, "args", cmp.Or(c.Arguments(), "{}")),
		wire.Array(wire.Object("functionResponse", wire.Object("name", name, "response", response)))))
}
