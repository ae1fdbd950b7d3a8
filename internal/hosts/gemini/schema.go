package gemini

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// waitParameter is added to every tool, for the model to order its calls with.
const waitParameter = `{"type":"boolean","description":"Set to true to wait for all previously requested tools in this turn ` +
	`to complete before starting. Set to false (or omit) to run in parallel. Use true when this tool depends on the output of previous tools."}`

func rewriteSchema(schema string) string {
	schema = eachObject(gjson.Parse(schema), func(object string) string {
		if kind, ok := nullableType(gjson.Get(object, "type")); ok {
			return setRaw(setRaw(object, "type", kind.Raw), "nullable", "true")
		}
		return object
	})
	if gjson.Get(schema, "type").Str == "object" {
		schema = setRaw(schema, "properties.wait_for_previous", waitParameter)
	}
	return schema
}

// enforcedSchema is a host.Rewrite's Enforced. Gemini CLI checks no call against a draft that it does not know.
func enforcedSchema(schema gjson.Result) string {
	draft := schema.Get(`\$schema`).Str
	if draft != "" && strings.TrimSuffix(draft, "#") != "http://json-schema.org/draft-07/schema" && draft != "https://json-schema.org/draft/2020-12/schema" {
		return ""
	}
	return eachObject(schema, func(object string) string {
		if kind := gjson.Get(object, "type"); kind.Type == gjson.String && kind.Str != "null" && gjson.Get(object, "nullable").Type == gjson.True {
			return setRaw(object, "type", wire.Array(kind.Raw, `"null"`))
		}
		return object
	})
}

func setRaw(object, path, value string) string {
	object, _ = sjson.SetRaw(object, path, value) // each path is plain keys
	return object
}

// eachObject rewrites the objects of some JSON, the inner ones first.
func eachObject(value gjson.Result, rewrite func(object string) string) string {
	var parts []string
	switch {
	case value.IsArray():
		for _, item := range value.Array() {
			parts = append(parts, eachObject(item, rewrite))
		}
		return wire.Array(parts...)
	case value.IsObject():
		for key, member := range value.ForEach {
			parts = append(parts, key.Str, eachObject(member, rewrite))
		}
		return rewrite(wire.Object(parts...))
	}
	return value.Raw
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
