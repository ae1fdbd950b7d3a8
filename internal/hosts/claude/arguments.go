package claude

import (
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// alters is a host.Rewrite's Alters. Claude Code rounds a number as JavaScript does, and
// turns a string into the value that it spells where the schema wants no string.
// It also calls a tool by its visible name.
func alters(t trace.Tool, arguments gjson.Result) bool {
	return visible(t.Name) != t.Name || altersAt(t.Get("inputSchema"), arguments, 0)
}

func altersAt(schema, value gjson.Result, depth int) bool {
	switch {
	case value.Type == gjson.Number:
		return math.Abs(value.Num) >= 1<<53 && stringify(value) != value.Raw
	case value.Type == gjson.String:
		return gjson.Valid(value.Str) && !takesText(schema)
	case value.Type != gjson.JSON || depth == deepest:
		return false
	}
	properties := schema.Get("properties").Map()
	for key, inner := range value.ForEach {
		own := properties[key.Str]
		if value.IsArray() {
			own = schema.Get("items")
		}
		if altersAt(own, inner, depth+1) {
			return true
		}
	}
	return false
}

func takesText(schema gjson.Result) bool {
	if types := schema.Get("type").Array(); len(types) > 0 {
		return slices.ContainsFunc(types, func(t gjson.Result) bool { return t.Str == "string" })
	}
	branches := append(schema.Get("anyOf").Array(), schema.Get("oneOf").Array()...)
	return len(branches) == 0 || slices.ContainsFunc(branches, takesText)
}
