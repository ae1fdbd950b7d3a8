package host

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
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

// A shape is what the fields at some paths must hold.
type shape struct {
	fits  func(gjson.Result) bool
	paths []string
}

// Nulls says what a host makes of a null in a field that may be left out.
type Nulls bool

// The two ways to read a null.
const (
	SkipsNulls   Nulls = false
	RejectsNulls Nulls = true
)

// misfit returns the first path at which an object has the wrong kind of value, or "".
func (n Nulls) misfit(object gjson.Result, shapes ...shape) string {
	for _, s := range shapes {
		for _, path := range s.paths {
			if v := object.Get(path); v.Exists() && (v.Type != gjson.Null || n == RejectsNulls) && !s.fits(v) {
				return path
			}
		}
	}
	return ""
}

func isText(v gjson.Result) bool { return v.Type == gjson.String }

func oneOf(texts ...string) func(gjson.Result) bool {
	return func(v gjson.Result) bool { return slices.Contains(texts, v.Str) }
}

func listOf(fits func(gjson.Result) bool) func(gjson.Result) bool {
	return func(v gjson.Result) bool {
		return v.IsArray() && !slices.ContainsFunc(v.Array(), func(item gjson.Result) bool { return !fits(item) })
	}
}

func hasOnlyObjects(v gjson.Result) bool {
	return v.IsObject() && listOf(gjson.Result.IsObject)(v.Get("@values"))
}

func (n Nulls) isIcon(icon gjson.Result) bool {
	return isText(icon.Get("src")) && n.misfit(icon,
		shape{isText, []string{"mimeType"}}, shape{listOf(isText), []string{"sizes"}}, shape{oneOf("light", "dark"), []string{"theme"}}) == ""
}

// Mistyped returns a field of a tool that has the wrong kind of value, or "". A null counts as left out.
func Mistyped(t trace.Tool, readsExecution bool) string {
	tool := gjson.ParseBytes(t.Definition)
	switch {
	case !isText(tool.Get("name")):
		return "name"
	case !tool.Get("inputSchema").IsObject():
		return "inputSchema"
	}
	shapes := []shape{
		{isText, []string{"title", "description", "annotations.title"}},
		{gjson.Result.IsObject, []string{"annotations", "outputSchema", "_meta"}},
		{gjson.Result.IsBool, []string{"annotations.readOnlyHint", "annotations.destructiveHint", "annotations.idempotentHint", "annotations.openWorldHint"}},
		{listOf(SkipsNulls.isIcon), []string{"icons"}},
	}
	if readsExecution {
		shapes = append(shapes, shape{gjson.Result.IsObject, []string{"execution"}}, shape{oneOf("forbidden", "optional", "required"), []string{"execution.taskSupport"}})
	}
	return SkipsNulls.misfit(tool, shapes...)
}

// MistypedPage returns a field of a result of tools/list, other than its tools, that has the wrong kind of value, or "".
func MistypedPage(page gjson.Result, n Nulls) string {
	return cmp.Or(SkipsNulls.misfit(page, shape{isText, []string{"nextCursor"}}), n.misfit(page, shape{gjson.Result.IsObject, []string{"_meta"}}))
}

// GreetingProblem returns why a host cannot read a result of initialize, or "".
func GreetingProblem(greeting gjson.Result, n Nulls) string {
	if !isText(greeting.Get("serverInfo.name")) || !isText(greeting.Get("serverInfo.version")) {
		return "its serverInfo lacks a name or a version"
	}
	field := n.misfit(greeting,
		shape{isText, []string{"instructions", "serverInfo.title", "serverInfo.description", "serverInfo.websiteUrl"}},
		shape{listOf(n.isIcon), []string{"serverInfo.icons"}},
		shape{gjson.Result.IsObject, []string{"_meta", "capabilities.tools", "capabilities.prompts", "capabilities.resources", "capabilities.logging", "capabilities.completions", "capabilities.tasks"}},
		shape{gjson.Result.IsBool, []string{"capabilities.tools.listChanged", "capabilities.prompts.listChanged", "capabilities.resources.listChanged", "capabilities.resources.subscribe"}},
		shape{hasOnlyObjects, []string{"capabilities.experimental", "capabilities.extensions"}})
	switch {
	case !greeting.Get("capabilities").IsObject():
		return "it has no capabilities"
	case field == "":
		return ""
	case greeting.Get(field).Type == gjson.Null:
		return "it has null for " + field
	}
	return "it has the wrong kind of value for " + field
}

// HasHalfCharacter reports whether JSON holds half of a surrogate pair, or other text that is not Unicode.
func HasHalfCharacter(text string) bool {
	return text != "" && !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}
