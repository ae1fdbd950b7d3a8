package gemini

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// The tags around each text of a result.
const (
	openingTag = "<untrusted_context>"
	closingTag = "</untrusted_context>"
)

// asTold returns a result as the model gets it, without the tags. A failure is quoted whole, with its call.
func asTold(c *trace.Call) string {
	switch {
	case c.Error != "":
		return wire.ToolFailure(quotedError(c, fmt.Sprintf("MCP error %s: %s", gjson.Get(c.Error, "code").Raw, gjson.Get(c.Error, "message").Str)))
	case c.Result == "":
		return ""
	case gjson.Get(c.Result, "isError").Bool():
		return wire.ToolFailure(quoted(c, c.Result))
	}
	var blocks []string
	for _, block := range gjson.Get(c.Result, "content").Array() {
		blocks = append(blocks, blockAsTold(c.Target, block)...)
	}
	return wire.Object("content", wire.Array(blocks...))
}

func blockAsTold(tool string, block gjson.Result) []string {
	announced := func(what, mime string) []string {
		notice := fmt.Sprintf("[Tool '%s' provided the following %s with mime-type: %s]", tool, what, mime)
		if strings.HasPrefix(mime, "audio/") || strings.HasPrefix(mime, "video/") {
			return []string{wire.TextBlock("[SYSTEM: Binary content (" + mime + ") stripped from response due to protocol limitations.]\n" + notice)}
		}
		return []string{wire.TextBlock(notice), block.Raw}
	}
	switch kind, text := block.Get("type").Str, cmp.Or(block.Get("text").Str, block.Get("resource.text").Str); {
	case kind == "text" || kind == "resource" && text != "":
		return []string{wire.TextBlock(strings.ReplaceAll(text, closingTag, "&lt;/untrusted_context&gt;"))}
	case kind == "image" || kind == "audio":
		return announced(kind+" data", block.Get("mimeType").Str)
	case kind == "resource" && block.Get("resource.blob").Str != "":
		return announced("embedded resource", cmp.Or(block.Get("resource.mimeType").Str, "application/octet-stream"))
	case kind == "resource_link":
		return []string{wire.TextBlock("Resource Link: " + cmp.Or(block.Get("title").Str, block.Get("name").Str) + " at " + block.Get("uri").Str)}
	}
	return nil
}

func quotedError(c *trace.Call, message string) string {
	return quoted(c, wire.Object("error", wire.Object("message", wire.Quote(message), "isError", "true")))
}

func quoted(c *trace.Call, response string) string {
	name := wire.Quote(c.Target)
	return fmt.Sprintf("MCP tool '%s' reported tool error for function call: %s with response: %s", c.Target,
		wire.Object("name", name, "args", cmp.Or(c.Arguments(), "{}")),
		wire.Array(wire.Object("functionResponse", wire.Object("name", name, "response", response))))
}

// unanswered is a host.Rewrite's Unanswered. For a tool that it lacks, Gemini CLI suggests three.
func unanswered(c *trace.Call, offered []string) string {
	if c.Outcome == trace.Refused {
		return "[Operation Cancelled] Reason: User denied execution. Tool execution denied by policy."
	}
	offered = append(offered, slices.Repeat([]string{"google_web_search"}, 3)...)
	slices.SortFunc(offered, func(a, b string) int { return len(b) - len(a) })
	lacking := fmt.Sprintf("Tool %q not found. Did you mean one of: %q?", toolName(c.Server, c.Target), offered[:3])
	if c.Outcome == trace.Denied {
		return lacking + host.UnknownCause
	}
	return lacking + quotedError(c, host.UnknownCause)
}

func denyMessage(rule *doc.Node) string {
	return textOf(cmp.Or(rule.Get("denyMessage"), rule.Get("deny_message")))
}

// addDenyMessage adds a rule's own words to those in which the model is told that the rule has denied a call.
func (r *reader) addDenyMessage(message string, tools *doc.Node) {
	if message == "" {
		return
	}
	rewrite := r.Model.Rewrites()
	others := rewrite.Unanswered
	rewrite.Unanswered = func(c *trace.Call, offered []string) string {
		if c.Decision == nil || !slices.ContainsFunc(itemsOf(tools), func(tool *doc.Node) bool {
			return tool.Pos.File == c.Decision.Pos.File && tool.Pos.Line == c.Decision.Pos.Line
		}) {
			return others(c, offered)
		}
		return others(c, offered) + message
	}
	r.Model.Rewrite = &rewrite
}
