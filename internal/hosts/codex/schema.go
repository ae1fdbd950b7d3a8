package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// maxSchema is the size in bytes above which a schema is trimmed further.
const maxSchema = 5000

// trimSchema returns a tool's input schema as the model gets it.
func trimSchema(schema string) string {
	root := gjson.Parse(schema)
	// Each trim goes further, until the schema is small enough.
	for _, t := range []trim{{}, {descriptions: true}, {descriptions: true, definitions: true}, {true, true, true}} {
		schema = t.schema(root, 0)
		if len(schema) <= maxSchema {
			break
		}
	}
	return schema
}

// A trim rebuilds a schema from the keywords that Codex keeps, less what it names.
type trim struct{ descriptions, definitions, depth bool }

// keptDepth is how deep a trimmed schema still describes objects and lists.
const keptDepth = 3

var compositions = []string{"anyOf", "oneOf", "allOf"}

func (t trim) schema(s gjson.Result, depth int) string {
	if !s.IsObject() {
		return `{"type":"string"}`
	}
	keywords := s.Map()
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return keywords[name].Exists() })
	}
	kind := keywords["type"].Raw
	switch {
	case t.definitions && has("$ref"), t.depth && depth >= keptDepth && (has("properties", "items") || has(compositions...)):
		return "{}"
	case kind != "" || has("$ref") || has(compositions...):
	case has("properties", "required", "additionalProperties"):
		kind = `"object"`
	case has("items", "prefixItems"):
		kind = `"array"`
	case has("enum", "const", "format"):
		kind = `"string"`
	case has("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"):
		kind = `"number"`
	default:
		return "{}"
	}
	return t.rebuild(keywords, kind, depth)
}

func (t trim) rebuild(keywords map[string]gjson.Result, kind string, depth int) string {
	var pairs []string
	add := func(key, value string) { pairs = append(pairs, key, value) }
	add("$ref", keywords["$ref"].Raw)
	add("type", kind)
	if !t.descriptions {
		add("description", keywords["description"].Raw)
	}
	if constant := keywords["const"]; constant.Exists() {
		add("enum", wire.Array(constant.Raw))
	} else {
		add("enum", keywords["enum"].Raw)
	}
	if keywords["items"].Exists() || strings.Contains(kind, "array") {
		add("items", t.schema(keywords["items"], depth+1))
	}
	add("minItems", keywords["minItems"].Raw)
	if keywords["properties"].Exists() || strings.Contains(kind, "object") {
		add("properties", cmp.Or(t.table(keywords["properties"], depth+1, ""), "{}"))
	}
	add("required", keywords["required"].Raw)
	if more := keywords["additionalProperties"]; more.IsObject() {
		add("additionalProperties", t.schema(more, depth+1))
	} else {
		add("additionalProperties", more.Raw)
	}
	for _, key := range compositions {
		var choices []string
		for _, choice := range keywords[key].Array() {
			choices = append(choices, t.schema(choice, depth+1))
		}
		if choices != nil {
			add(key, wire.Array(choices...))
		}
	}
	if depth == 0 && !t.definitions {
		for _, key := range []string{"$defs", "definitions"} {
			add(key, t.table(keywords[key], 1, keywords["properties"].Raw+keywords[key].Raw))
		}
	}
	return wire.Object(pairs...)
}

// table returns schemas by name, sorted, or "" if there are none. Given the
// text that refers to them, it leaves out those that nothing refers to.
func (t trim) table(schemas gjson.Result, depth int, referrers string) string {
	var pairs []string
	byName := schemas.Map()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if referrers == "" || strings.Contains(referrers, "/"+name+`"`) {
			quoted := wire.Quote(name) // Object takes keys that are escaped already
			pairs = append(pairs, quoted[1:len(quoted)-1], t.schema(byName[name], depth))
		}
	}
	if pairs == nil {
		return ""
	}
	return wire.Object(pairs...)
}
