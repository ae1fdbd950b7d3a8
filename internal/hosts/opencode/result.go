package opencode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// attachable are the types of embedded resource that the model gets.
var attachable = []string{"application/pdf", "image/gif", "image/jpeg", "image/png", "image/webp"}

// asTold returns a reply as the model gets it: one text, and the attachments.
func asTold(c *trace.Call) string {
	if c.Error != "" {
		return wire.ToolFailure("MCP error " + gjson.Get(c.Error, "code").Raw + ": " + gjson.Get(c.Error, "message").Str)
	}
	failed, blocks := gjson.Get(c.Result, "isError").Bool(), gjson.Get(c.Result, "content").Array()
	if len(blocks) == 0 && !failed {
		return c.Result
	}
	var texts, attachments []string
	for _, block := range blocks {
		resource := block.Get("resource")
		switch kind, mime := block.Get("type").Str, cmp.Or(resource.Get("mimeType").Str, "application/octet-stream"); {
		case kind == "text" && (!failed || strings.TrimSpace(block.Get("text").Str) != ""):
			texts = append(texts, block.Get("text").Str)
		case failed:
		case resource.Get("text").Str != "":
			texts = append(texts, resource.Get("text").Str)
		case kind == "image" || resource.Get("blob").Exists() && slices.Contains(attachable, mime):
			attachments = append(attachments, block.Raw)
		case resource.Get("blob").Str != "":
			texts = append(texts, fmt.Sprintf("[Binary MCP resource omitted: %s (%s, %s) is not a supported attachment type]", resource.Get("uri").Str, mime, sizeOf(resource.Get("blob").Str)))
		}
	}
	text := strings.Join(texts, "\n\n")
	if failed {
		return wire.ToolFailure(cmp.Or(text, "MCP tool returned an error"))
	}
	return wire.Object("content", wire.Array(append([]string{wire.TextBlock(text)}, attachments...)...))
}

func sizeOf(base64 string) string {
	switch bytes := len(strings.TrimRight(base64, "=")) * 3 / 4; {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%d KB", (bytes-1)>>10+1)
	default:
		return fmt.Sprintf("%d MB", (bytes-1)>>20+1)
	}
}

// ownTools are the most that OpenCode has beside those of servers.
var ownTools = strings.Fields(`apply_patch bash edit glob grep invalid list_mcp_resource_templates list_mcp_resources question read read_mcp_resource
	skill task todowrite webfetch websearch write`)

// unanswered is a host.Rewrite's Unanswered. For a tool that it lacks, OpenCode lists all that it has.
func unanswered(c *trace.Call, offered []string) string {
	name := toolName(c.Server, c.Target)
	switch {
	case c.Outcome == trace.Refused:
		return "The user rejected permission to use this specific tool call."
	case c.Outcome == trace.Denied && slices.Contains(offered, name): // it quotes the rules that match
		return strings.Repeat(host.UnknownCause, 8)
	case c.RequestID != "":
		return host.UnknownCause
	}
	return fmt.Sprintf("The arguments provided to the tool are invalid: Model tried to call unavailable tool '%s'. Available tools: %s.",
		name, strings.Join(append(offered, ownTools...), ", "))
}

// adjustModel applies the limits on a result that merged settings have.
func adjustModel(r *config.Reader, settings *doc.Node) {
	var in struct {
		Lines int `key:"max_lines"`
		Bytes int `key:"max_bytes"`
	}
	if limits := settings.Get("tool_output"); limits != nil {
		r.Fail(doc.DecodeKnown(limits, &in))
	}
	r.Model.ResultLines, r.Model.ResultBytes = cmp.Or(in.Lines, r.Model.ResultLines), cmp.Or(in.Bytes, r.Model.ResultBytes)
}
