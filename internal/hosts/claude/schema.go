package claude

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

// dropsSchema tells a schema for which Claude Code leaves a tool out, to save
// the request.
func dropsSchema(schema gjson.Result) bool {
	if schema.IsObject() && schema.Get("type").Str != "object" {
		return true
	}
	schema = gjson.Parse(legacySchema(schema.Raw))
	for name := range schema.Get("properties").Map() {
		if !host.IsParameterName(name) {
			return true
		}
	}
	return isInvalid(schema)
}

// isInvalid does not judge a schema that names an older draft.
func isInvalid(schema gjson.Result) bool {
	if draft := schema.Map()["$schema"]; draft.Exists() && !strings.Contains(draft.Str, "/2020-12/") {
		return false
	}
	return len(host.InvalidPlaces(schema.Raw)) > 0
}

// Claude Code moves some keys of a schema to the front, by the protocol's era.
func legacySchema(schema string) string { return sentSchema(schema, "type", "properties", "required") }
func modernSchema(schema string) string { return sentSchema(schema, "$schema", "type") }

func sentSchema(schema string, first ...string) string {
	root := gjson.Parse(schema)
	keywords := root.Map()
	switch {
	case !root.IsObject():
		return schema
	case combines(keywords):
		flat := flatten(root, true)
		if isInvalid(gjson.Parse(flat)) {
			flat = flatten(root, false)
		}
		return visibleJSON(flat)
	}
	var pairs []string
	for _, key := range ordered.Distinct(slices.Concat(first, texts(root.Get("@keys")))) {
		if keywords[key].Type != gjson.Null {
			pairs = append(pairs, key, keywords[key].Raw)
		}
	}
	return visibleJSON(wire.Object(pairs...))
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// visibleJSON applies visible to each string.
func visibleJSON(text string) string {
	if !strings.Contains(text, `\u`) && visible(text) == text {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string { return wire.Quote(visible(gjson.Parse(quoted).Str)) })
}
