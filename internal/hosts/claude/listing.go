package claude

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func rejectsGreeting(result gjson.Result) string {
	if result.Get("instructions").Raw == "null" {
		return "its instructions are null"
	}
	return host.LacksVersion(result)
}

// rejectsPage tells a page that has tools, and none that keeps to the protocol.
func rejectsPage(result string) string {
	tools := gjson.Get(result, "tools").Array()
	if len(tools) == 0 || slices.ContainsFunc(tools, isWellFormed) {
		return ""
	}
	return "Claude Code drops the whole list, as each tool on one of its pages has a schema that is not of an object, or a field with the wrong kind of value"
}

func isWellFormed(tool gjson.Result) bool {
	return tool.Get("inputSchema.type").Str == "object" && host.Mistyped(trace.Tool{Definition: []byte(tool.Raw)}) == ""
}
