package host

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// ResultAsTold returns the result that a step's expectations read, when a host gave
// its model these texts and so many images for the one that was sent.
func ResultAsTold(sent gjson.Result, texts []string, images int) string {
	var blocks []string
	for _, text := range texts {
		blocks = append(blocks, wire.TextBlock(text))
	}
	embedded := images - len(sent.Get(`content.#(type=="image")#`).Array())
	for i, block := range sent.Get("content").Array() {
		image := ""
		if blob := block.Get("resource.blob"); block.Get("type").Str == "image" {
			image = block.Raw
		} else if embedded > 0 && IsWholeImage(blob.Str) {
			image, embedded = wire.Object("type", `"image"`, "data", blob.Raw), embedded-1
		}
		if image != "" && images > 0 {
			blocks, images = slices.Insert(blocks, min(i, len(blocks)), image), images-1
		}
	}
	structured := sent.Get("structuredContent").Raw
	if structured != "" && !slices.ContainsFunc(texts, func(text string) bool { return gjson.Valid(text) && canon.Equal(text, structured) }) {
		structured = ""
	}
	return wire.Object("content", wire.Array(blocks...), "structuredContent", structured, "isError", sent.Get("isError").Raw)
}

// AsTold returns an answered tool call as a driven run would log it, before any cut. It is
// not exact if a part had to be left out. The host must have a Rewrite.Result.
func (m Model) AsTold(c *trace.Call) (told *trace.Call, exact bool) {
	result := gjson.Parse(m.Rewrites().Result(c))
	texts, images := partsOf(result)
	out := *c
	if c.Error != "" {
		out.Error, _ = sjson.Set(c.Error, "message", strings.Join(texts, "\n")) // the path is a plain key
	} else {
		out.Result = ResultAsTold(gjson.Parse(c.Result), texts, images)
	}
	return &out, !HasGuess(result)
}

func partsOf(result gjson.Result) (texts []string, images int) {
	for _, block := range result.Get("content").Array() {
		switch known, text, embedded := block.Get(knownKey), block.Get("text"), block.Get("resource.text"); {
		case known.Exists():
			if known.Str != "" {
				texts = append(texts, known.Str)
			}
		case text.Exists():
			texts = append(texts, text.Str)
		case embedded.Exists():
			texts = append(texts, embedded.Str)
		case block.Get("type").Str == "image":
			images++
		}
	}
	if structured := result.Get("structuredContent"); texts == nil && structured.Type != gjson.Null {
		texts = append(texts, Reencode(structured))
	}
	return texts, images
}

// Reencode returns JSON as a host writes it again: compact, and with no needless escapes.
func Reencode(value gjson.Result) string {
	text := jsontext.Value(value.Raw)
	_ = text.Format(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // what is invalid stays as it is
	return string(text)
}
