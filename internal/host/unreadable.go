package host

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Loss says what a host gives up for a tool that it cannot read.
type Loss uint8

// The losses.
const (
	LosesNothing Loss = iota
	LosesTool
	// LosesList costs the server all its tools.
	LosesList
)

// Mistyped returns a field of a tool that has the wrong kind of value, or "". A null counts as left out.
func Mistyped(t trace.Tool) string {
	if !t.Get("inputSchema").IsObject() {
		return "inputSchema"
	}
	isText := func(v gjson.Result) bool { return v.Type == gjson.String }
	areIcons := func(v gjson.Result) bool {
		return v.IsArray() && !slices.ContainsFunc(v.Array(), func(icon gjson.Result) bool { return !isText(icon.Get("src")) })
	}
	for _, kind := range []struct {
		fits  func(gjson.Result) bool
		paths []string
	}{
		{isText, []string{"title", "description", "annotations.title"}},
		{gjson.Result.IsObject, []string{"annotations", "outputSchema", "_meta"}},
		{gjson.Result.IsBool, []string{"annotations.readOnlyHint", "annotations.destructiveHint", "annotations.idempotentHint", "annotations.openWorldHint"}},
		{areIcons, []string{"icons"}},
	} {
		for _, path := range kind.paths {
			if v := t.Get(path); v.Type != gjson.Null && !kind.fits(v) {
				return path
			}
		}
	}
	return ""
}

// LacksVersion is a Host's RejectsGreeting.
func LacksVersion(greeting gjson.Result) string {
	if greeting.Get("serverInfo.name").Type != gjson.String || greeting.Get("serverInfo.version").Type != gjson.String {
		return "its serverInfo lacks a name or a version"
	}
	return ""
}
