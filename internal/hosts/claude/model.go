package claude

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

var toolModel = host.Model{
	API: host.Anthropic,
	Rewrite: &host.Rewrite{
		Name: toolName, MaxName: 128, DropsDuplicates: true, Description: describe,
		Schema: legacySchema, ModernSchema: modernSchema, DropsSchema: dropsSchema, Result: resultAsTold, Tune: tune,
	},
	MaxDescription: 4096, MaxLoaded: 16_384, CutMark: "… [truncated]",
	Defers: true, ListsDeferred: true, HidesAppTools: true,
	Passes: host.StructuredFirst, ResultWarning: 10_000, ResultTokens: 25_000, ResultUnits: 50_000, CutNotice: 500,
}

// tune applies what a tool's _meta asks for.
func tune(m host.Model, _ string, t trace.Tool) host.Model {
	meta := t.Get("_meta")
	m.Defers = m.Defers && meta.Get("anthropic/alwaysLoad").Type != gjson.True
	if most := meta.Get("anthropic/maxResultSizeChars"); most.Num >= 1 {
		const ceiling = 500_000
		m.ResultUnits, m.ResultTokens = int(min(most.Num, ceiling)), 0
	}
	return m
}

// describe puts first what a flattened schema no longer says.
func describe(t trace.Tool) string {
	description, constraint := t.Get("description").Str, constraintOf(t.Get("inputSchema"))
	if description != "" && constraint != "" {
		constraint += "\n\n"
	}
	return visible(constraint + description)
}

// visible normalises text, and takes out the characters that nobody can see.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Co) {
			return -1
		}
		return r
	}, norm.NFKC.String(text))
}

// savedFile stands for the path at which Claude Code keeps binary content. It is longer than most.
const savedFile = "/home/a-user-with-a-long-name/.claude/projects/-home-a-user-with-a-long-name-projects-1234567890-a-long-name-1234567890-of-a-project-1234567890" +
	"/1a2b3c4d-5e6f-4a7b-8c9d-0e1f2a3b4c5d/tool-results/mcp-%s-blob-1234567890123-a1b2c3.png"

// resultAsTold labels each block that is not text, and passes structured content in place of the text.
func resultAsTold(c *trace.Call) string {
	if c.Error != "" {
		return wire.TextResult(gjson.Get(c.Error, "message").Str)
	}
	var blocks []string
	say := func(format string, args ...any) {
		blocks = append(blocks, wire.TextBlock(fmt.Sprintf(format, args...)))
	}
	structured := gjson.Get(c.Result, "structuredContent")
	for _, block := range gjson.Get(c.Result, "content").Array() {
		switch kind, resource := block.Get("type").Str, block.Get("resource"); {
		case kind == "text":
			if structured.Type == gjson.Null && block.Get("text").Str != "" {
				blocks = append(blocks, block.Raw)
			}
		case kind == "image" || strings.HasPrefix(resource.Get("mimeType").Str, "image/") && resource.Get("blob").Exists():
			blocks = append(blocks, block.Raw)
			say("[Image: source: "+savedFile+"]", c.Server)
		case kind == "resource_link":
			about := ""
			if description := block.Get("description").Str; description != "" {
				about = " (" + description + ")"
			}
			say("[Resource link: %s] %s%s", block.Get("name").Str, block.Get("uri").Str, about)
		case resource.Get("text").Exists():
			say("[Resource from %s at %s] %s", c.Server, resource.Get("uri").Str, resource.Get("text").Str)
		default:
			say("[Resource from %s at %s] Binary content (%s, 100 bytes) saved to "+savedFile,
				c.Server, resource.Get("uri").Str, cmp.Or(resource.Get("mimeType").Str, block.Get("mimeType").Str, "unknown type"), c.Server)
		}
	}
	switch {
	case structured.Type != gjson.Null && blocks == nil:
		return wire.Object("structuredContent", structured.Raw)
	case structured.Type != gjson.Null:
		say("%s", structured.Get("@ugly").Raw)
	case blocks == nil:
		say("(%s completed with no output)", toolName(c.Server, c.Target))
	}
	return wire.Object("content", wire.Array(blocks...))
}
