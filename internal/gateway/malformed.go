package gateway

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Strict clients refuse a whole list for one entry of the wrong shape, which
// would cost them those of every server.

type shape struct {
	name string
	fits func(gjson.Result) bool
}

var (
	aString  = shape{"a string", func(v gjson.Result) bool { return v.Type == gjson.String }}
	aNumber  = shape{"a number", func(v gjson.Result) bool { return v.Type == gjson.Number }}
	aBoolean = shape{"true or false", gjson.Result.IsBool}
	anObject = shape{"an object", gjson.Result.IsObject}
	schemas  = shape{"an object of schemas", func(v gjson.Result) bool {
		return v.IsObject() && all(v, func(v gjson.Result) bool { return v.IsObject() || v.IsBool() })
	}}
	names = shape{"a list of strings", func(v gjson.Result) bool { return v.IsArray() && all(v, aString.fits) }}
)

func listWith(key string) shape {
	return shape{"a list of objects that each have a " + key, func(v gjson.Result) bool {
		return v.IsArray() && all(v, func(v gjson.Result) bool { return aString.fits(v.Get(key)) })
	}}
}

func all(values gjson.Result, fits func(gjson.Result) bool) bool {
	for _, v := range values.ForEach {
		if !fits(v) {
			return false
		}
	}
	return true
}

// members holds the shape of each optional member of a tool, a prompt or a resource.
var members = []struct {
	path string
	shape
}{
	{"title", aString}, {"description", aString}, {"mimeType", aString}, {"size", aNumber}, {"_meta", anObject},
	{"icons", listWith("src")}, {"arguments", listWith("name")}, {"execution", anObject}, {"annotations", anObject},
	{"annotations.title", aString}, {"annotations.readOnlyHint", aBoolean}, {"annotations.destructiveHint", aBoolean},
	{"annotations.idempotentHint", aBoolean}, {"annotations.openWorldHint", aBoolean},
	{"inputSchema.properties", schemas}, {"inputSchema.required", names},
	{"outputSchema", anObject}, {"outputSchema.properties", schemas}, {"outputSchema.required", names},
}

// withoutNulls drops the optional members that are null, as some servers write
// those that they lack.
func withoutNulls(definition string) string {
	if !strings.Contains(definition, "null") {
		return definition
	}
	for _, m := range members {
		if gjson.Get(definition, m.path).Raw == "null" {
			definition, _ = sjson.Delete(definition, m.path) // the path is valid
		}
	}
	return definition
}

// entryProblem says what is wrong with an entry of a list, which needs these strings, or nothing.
func entryProblem(entry gjson.Result, required ...string) string {
	for _, key := range required {
		if entry.Get(key).Str == "" {
			return "it has no " + key
		}
	}
	for _, m := range members {
		if v := entry.Get(m.path); v.Type != gjson.Null && !m.fits(v) {
			return fmt.Sprintf("its %s is not %s", m.path, m.name)
		}
	}
	return ""
}

func toolProblem(t trace.Tool) string {
	problem := entryProblem(wire.JSON(t.Definition), "name")
	if t.Get("inputSchema.type").Str != "object" {
		return cmp.Or(problem, `its inputSchema is not of the type "object"`)
	}
	output := t.Get("outputSchema")
	if problem != "" || !output.IsObject() {
		return problem
	}
	// Clients compile these as they list.
	if _, err := audit.CompileSchema("mem:output", output.Raw, true); err != nil {
		return "its outputSchema is not a valid schema"
	}
	return ""
}

// malformedTools returns the decisions that withhold a listing's malformed tools.
func (g *Gateway) malformedTools(c *trace.Catalog) map[string]trace.Decision {
	withheld := map[string]trace.Decision{}
	for _, t := range c.Tools {
		if problem := toolProblem(t); problem != "" {
			withheld[t.Name] = trace.Decision{Action: policy.Deny, Rule: "the tool is malformed: " + problem}
			g.warnOnce(fmt.Errorf("%s is withheld, as a host could refuse every tool for it: %s", trace.ToolName(c.Server, t.Name), problem))
		}
	}
	return withheld
}
