package claude

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func rejectsGreeting(result gjson.Result) string {
	return host.GreetingProblem(result, host.RejectsNulls)
}

// rejectsPage tells a page that breaks the protocol, or has tools and none that keeps to it.
func rejectsPage(result string) string {
	if field := host.MistypedPage(gjson.Parse(result), host.RejectsNulls); field != "" {
		return "Claude Code drops the whole list, as its " + field + " has the wrong kind of value"
	}
	tools := gjson.Get(result, "tools").Array()
	if len(tools) == 0 || slices.ContainsFunc(tools, isWellFormed) {
		return ""
	}
	return "Claude Code drops the whole list, as each tool on one of its pages has a schema that is not of an object, or a field with the wrong kind of value"
}

func isWellFormed(tool gjson.Result) bool {
	return tool.Get("inputSchema.type").Str == "object" && host.Mistyped(trace.Tool{Definition: []byte(tool.Raw)}, true) == ""
}
