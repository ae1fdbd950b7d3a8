package claude

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
)

// dropsSchema tells a schema for which Claude Code leaves a tool out, to save
// the request. It does not validate one that names an older draft.
func dropsSchema(schema gjson.Result) bool {
	for name := range schema.Get("properties").Map() {
		if !host.IsParameterName(name) {
			return true
		}
	}
	keywords := schema.Map()
	if draft := keywords["$schema"]; draft.Exists() && !strings.Contains(draft.Str, "/2020-12/") {
		return false
	}
	return slices.ContainsFunc(host.InvalidPlaces(schema.Raw), func(pointer string) bool {
		atRoot, ok := keywords[strings.TrimPrefix(pointer, "/")]
		return !ok || atRoot.Type != gjson.Null
	})
}
