package codex

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// keptFields holds the fields that Codex knows of each part of a block, in the order in which it writes them.
var keptFields = map[string][]string{
	"link":        {"type", "uri", "name", "title", "description", "mimeType", "size", "icons", "_meta", "annotations"},
	"embedded":    {"type", "resource", "_meta", "annotations"},
	"resource":    {"uri", "mimeType", "text", "blob", "_meta"},
	"icons":       {"src", "mimeType", "sizes", "theme"},
	"annotations": {"audience", "priority", "lastModified"},
}

// blockJSON returns a link or an embedded resource as Codex writes it again.
func blockJSON(block gjson.Result) string {
	if block.Get("type").Str == "resource" {
		return rewritten("embedded", block)
	}
	return rewritten("link", block)
}

func rewritten(part string, value gjson.Result) string {
	switch {
	case part == "priority" && (value.Num == 0 || value.Num == 1):
		return strconv.FormatFloat(value.Num, 'f', 1, 32)
	case part == "priority":
		return strconv.FormatFloat(value.Num, 'f', -1, 32)
	case part == "icons" && value.IsArray():
		var icons []string
		for _, icon := range value.Array() {
			icons = append(icons, rewritten(part, icon))
		}
		return wire.Array(icons...)
	case keptFields[part] == nil:
		return host.Reencode(value)
	}
	var pairs []string
	for _, key := range keptFields[part] {
		if field := value.Get(key); field.Type != gjson.Null && (key != "blob" || value.Get("text").Type != gjson.String) {
			pairs = append(pairs, key, rewritten(key, field))
		}
	}
	return wire.Object(pairs...)
}

// readAsTold gives the whole result as JSON, blobs included, after what was asked for.
func readAsTold(c *trace.Call) string {
	asked := wire.Object("server", wire.Quote(c.Server), "uri", wire.Quote(c.Target))
	return wire.TextResult(host.Reencode(gjson.Parse(wire.Merge(asked, c.Result))))
}
