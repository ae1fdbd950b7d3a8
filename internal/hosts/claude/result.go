package claude

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// resultAsTold labels each block that is not text, and passes structured content in place of the text.
func resultAsTold(c *trace.Call) string {
	if c.Error != "" {
		return wire.TextResult(cutFailure(gjson.Get(c.Error, "message").Str))
	}
	result := gjson.Parse(c.Result)
	if result.Get("isError").Bool() {
		return failureAsTold(c.Server, result)
	}
	if early := result.Get("toolResult"); early.Exists() { // of the protocol's first draft
		return wire.TextResult(cmp.Or(early.Str, stringify(early)))
	}
	var blocks []string
	structured, blank := result.Get("structuredContent"), true
	for _, block := range result.Get("content").Array() {
		isText := block.Get("type").Str == "text"
		if !isText || !structured.Exists() {
			blocks = append(blocks, blockAsTold(c.Server, block)...)
		}
		blank = blank && isText && strings.TrimSpace(block.Get("text").Str) == ""
	}
	switch {
	case structured.Type != gjson.Null && blocks == nil:
		return wire.Object("structuredContent", stringify(structured))
	case structured.Exists(): // even a null
		blocks = append(blocks, wire.TextBlock(stringify(structured)))
	case blank:
		return wire.TextResult("(" + toolName(c.Server, c.Target) + " completed with no output)")
	}
	return wire.Object("content", wire.Array(blocks...))
}

func blockAsTold(server string, block gjson.Result) []string {
	kind, resource := block.Get("type").Str, block.Get("resource")
	from := "[Resource from " + server + " at " + resource.Get("uri").Str + "] "
	switch {
	case kind == "text":
		return []string{block.Raw}
	case kind == "resource_link":
		return []string{wire.TextBlock(linkAsTold(block))}
	case resource.Get("text").Exists():
		return []string{wire.TextBlock(from + resource.Get("text").Str)}
	case kind == "audio":
		return []string{savedAsTold(server, "[Audio from "+server+"] ", block)}
	case kind == "image" && takesForImage(block.Get("mimeType").Str, block.Get("data").Str):
		return imageAsTold(server, block.Get("data"))
	case kind == "image":
		return []string{savedAsTold(server, "[Image from "+server+"] ", block)}
	case takesForImage(resource.Get("mimeType").Str, resource.Get("blob").Str):
		return append([]string{wire.TextBlock(from)}, imageAsTold(server, resource.Get("blob"))...)
	}
	return []string{savedAsTold(server, from, resource)}
}

func linkAsTold(link gjson.Result) string {
	text := "[Resource link: " + link.Get("name").Str + "] " + link.Get("uri").Str
	if description := link.Get("description").Str; description != "" {
		text += " (" + description + ")"
	}
	return text
}

// failureAsTold makes one text of a tool error's texts and links. Of the rest, only images are passed on.
func failureAsTold(server string, result gjson.Result) string {
	if len(result.Get("content").Array()) == 0 {
		return wire.TextResult("Unknown error")
	}
	var lines, blocks []string
	for _, block := range result.Get("content").Array() {
		switch kind := block.Get("type").Str; {
		case kind == "text":
			lines = append(lines, block.Get("text").Str)
		case kind == "resource_link":
			lines = append(lines, linkAsTold(block))
		case kind == "image", block.Get("resource.blob").Exists() && strings.HasPrefix(block.Get("resource.mimeType").Str, "image/"):
			blocks = append(blocks, blockAsTold(server, block)...)
		}
	}
	texts := []string{wire.TextBlock(cutFailure(strings.Join(lines, "\n")))}
	if slices.ContainsFunc(blocks, host.ShowsImage) {
		texts = slices.Insert(texts, 0, wire.TextBlock("This tool call failed.\n"))
	}
	return wire.Object("content", wire.Array(append(texts, blocks...)...))
}

// cutFailure keeps both ends of a long error, and has words for an empty one.
func cutFailure(text string) string {
	const end, slack = 5000, 1024
	units := utf16.Encode([]rune(text))
	lost := len(units) - 2*end
	if lost <= slack {
		return cmp.Or(text, "Command failed with no output")
	}
	return fmt.Sprintf("%s\n\n... [%d characters truncated] ...\n\n%s", string(utf16.Decode(units[:end])), lost, string(utf16.Decode(units[end+lost:])))
}

// stringify writes JSON as JavaScript does, which rounds numbers and puts first the keys that are indexes.
func stringify(value gjson.Result) string {
	text := jsontext.Value(indexesFirst(value, 0))
	_ = text.Format(jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true), // what is invalid stays as it is
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// deepest bounds a walk through JSON, in which each level reads all below it again.
const deepest = 32

func indexesFirst(value gjson.Result, depth int) string {
	if value.Type != gjson.JSON || depth == deepest {
		return value.Raw
	}
	type member struct {
		index uint64
		text  string
	}
	var members []member
	for key, inner := range value.ForEach {
		m := member{math.MaxUint32, indexesFirst(inner, depth+1)}
		if value.IsObject() {
			m.text = key.Raw + ":" + m.text
		}
		if index, err := strconv.ParseUint(key.Str, 10, 32); err == nil && strconv.FormatUint(index, 10) == key.Str {
			m.index = index
		}
		members = append(members, m)
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.index, b.index) })
	texts := make([]string, len(members))
	for i, m := range members {
		texts[i] = m.text
	}
	if value.IsObject() {
		return "{" + strings.Join(texts, ",") + "}"
	}
	return wire.Array(texts...)
}
