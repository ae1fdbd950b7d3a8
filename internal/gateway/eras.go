package gateway

import (
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// This file translates what one era allows and the other's clients refuse. Its
// paths are valid, so sjson does not fail.

// modernTool drops what only the legacy era's tasks need.
func modernTool(definition string) string {
	definition, _ = sjson.Delete(definition, "execution")
	return definition
}

// legacyTool leaves only schemas of objects, whose properties are objects too.
func legacyTool(definition string) string {
	if output := gjson.Get(definition, "outputSchema"); output.Exists() && output.Get("type").Str != "object" {
		definition, _ = sjson.Delete(definition, "outputSchema")
	}
	for _, properties := range []string{"inputSchema.properties", "outputSchema.properties"} {
		for name, schema := range gjson.Get(definition, properties).ForEach {
			if schema.IsBool() {
				same := map[bool]string{true: "{}", false: `{"not":{}}`}[schema.Bool()]
				definition, _ = sjson.SetRaw(definition, properties+".:"+gjson.Escape(name.Str), same)
			}
		}
	}
	return definition
}

// legacyResult makes structured content that is no object the member "result" of one.
func legacyResult(result string) string {
	structured := gjson.Get(result, "structuredContent")
	if !structured.Exists() || structured.IsObject() {
		return result
	}
	result, _ = sjson.SetRaw(result, "structuredContent", wire.Object("result", structured.Raw))
	if !gjson.Get(result, "content.0").Exists() {
		result, _ = sjson.SetRaw(result, "content", wire.Array(wire.TextBlock(structured.Raw)))
	}
	return result
}

// errorOfEra gives a modern client its own code for a resource that is not found.
func (r *request) errorOfEra(object string) string {
	const legacyNotFound = -32002
	if r.Stateless && gjson.Get(object, "code").Int() == legacyNotFound {
		object, _ = sjson.Set(object, "code", mcp.INVALID_PARAMS)
	}
	return object
}
