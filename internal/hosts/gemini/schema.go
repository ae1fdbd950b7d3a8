package gemini

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// waitParameter is added to every tool, for the model to order its calls with.
const waitParameter = `{"type":"boolean","description":"Set to true to wait for all previously requested tools in this turn ` +
	`to complete before starting. Set to false (or omit) to run in parallel. Use true when this tool depends on the output of previous tools."}`

func rewriteSchema(schema string) string {
	schema = withNullable(gjson.Parse(schema))
	if gjson.Get(schema, "type").Str == "object" {
		schema, _ = sjson.SetRaw(schema, "properties.wait_for_previous", waitParameter) // the path is plain keys
	}
	return schema
}

// withNullable writes a type that may be null as that type and nullable, at any depth.
func withNullable(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, withNullable(item))
		}
		return wire.Array(parts...)
	case !value.IsObject():
		return value.Raw
	}
	nullable := ""
	for key, member := range value.ForEach {
		if kind, ok := nullableType(member); ok && key.Str == "type" {
			member, nullable = kind, "true"
		}
		parts = append(parts, key.Str, withNullable(member))
	}
	return wire.Object(append(parts, "nullable", nullable)...)
}

func nullableType(types gjson.Result) (kind gjson.Result, ok bool) {
	if pair := types.Array(); len(pair) == 2 {
		for i, t := range pair {
			if t.Str == "null" && pair[1-i].Type == gjson.String {
				return pair[1-i], true
			}
		}
	}
	return kind, false
}
