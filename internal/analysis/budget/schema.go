package budget

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/host"
)

// API is a set of rules that a model vendor applies to input schemas.
type API string

// The APIs.
const (
	Anthropic    = API(host.Anthropic)
	OpenAI       = API(host.OpenAI)
	OpenAIStrict = API("openai-strict")
)

// APIs lists the names of all APIs.
func APIs() []string { return []string{string(Anthropic), string(OpenAI), string(OpenAIStrict)} }

// A schema is one object within an input schema.
type schema struct {
	members map[string]gjson.Result
	root    bool
}

func (s schema) has(key string) bool { return s.members[key].Exists() }

func (s schema) is(kind string) bool {
	return slices.ContainsFunc(s.members["type"].Array(), func(t gjson.Result) bool { return t.Str == kind })
}

// A schemaRule calls refuse for each fault in s, with a pointer relative to s.
type schemaRule func(s schema, refuse func(pointer, what string))

// schemaRules are what each API refused as of 2026-09.
var schemaRules = map[API][]schemaRule{
	Anthropic:    {atRoot("oneOf", "anyOf", "allOf"), propertyNames},
	OpenAI:       {atRoot("oneOf", "anyOf", "allOf", "enum", "not"), missingMembers},
	OpenAIStrict: {atRoot("anyOf", "enum"), missingMembers, strictMode},
}

func atRoot(keywords ...string) schemaRule {
	return func(s schema, refuse func(pointer, what string)) {
		for _, keyword := range keywords {
			if s.root && s.has(keyword) {
				refuse("/"+keyword, keyword+" at the root of a schema")
			}
		}
	}
}

func propertyNames(s schema, refuse func(pointer, what string)) {
	if !s.root {
		return
	}
	for key := range s.members["properties"].ForEach {
		if key.Type == gjson.String && !host.IsParameterName(key.Str) {
			refuse("/properties/"+host.PointerToken(key.Str), "a parameter name that is not 1 to 64 letters, digits, _, . or -")
		}
	}
}

func missingMembers(s schema, refuse func(pointer, what string)) {
	isMap := !s.root && (s.has("additionalProperties") || s.has("patternProperties"))
	if s.is("object") && !s.has("properties") && !isMap {
		refuse("", "an object without properties")
	}
	if s.is("array") && !s.has("items") {
		refuse("", "an array without items")
	}
}

func strictMode(s schema, refuse func(pointer, what string)) {
	for _, keyword := range []string{"oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas"} {
		if s.has(keyword) {
			refuse("/"+keyword, keyword)
		}
	}
	if !s.is("object") {
		return
	}
	if s.members["additionalProperties"].Type != gjson.False {
		refuse("", "an object without additionalProperties: false")
	}
	required := map[string]bool{}
	for _, name := range s.members["required"].Array() {
		required[name.Str] = true
	}
	for key := range s.members["properties"].ForEach {
		if !required[key.Str] {
			refuse("/properties/"+host.PointerToken(key.Str), "a property that is not required")
		}
	}
}

// maxDepth is far deeper than any real schema, and bounds the work on a bad one.
const maxDepth = 64

// checkSchema judges a schema as the host sends it, once it is one that MCP takes.
func checkSchema(subject string, root gjson.Result, m host.Model, apis []API, severity string) []diag.Finding {
	const at = "/inputSchema"
	if root.Get("type").Str != "object" {
		kind, what := RefusedSchema, `the input schema's type is not "object", which MCP and the model APIs require`
		if isEmptySchema(root) {
			kind, what = EmptySchema, "the input schema is empty, so the model cannot tell what to pass"
		}
		return []diag.Finding{{Severity: diag.Error, Kind: kind, Subject: subject, Pointer: at, Message: what, Fatal: kind == EmptySchema}}
	}
	var found []diag.Finding
	var walk func(value gjson.Result, pointer string, depth int)
	walk = func(value gjson.Result, pointer string, depth int) {
		if !value.IsObject() {
			return
		}
		if depth > maxDepth {
			what := fmt.Sprintf("the schema nests more than %d deep, and is not checked below here", maxDepth)
			found = append(found, diag.Finding{Severity: severity, Kind: RefusedSchema, Subject: subject, Pointer: pointer, Message: what})
			return
		}
		s := schema{value.Map(), depth == 0}
		for _, api := range apis {
			for _, rule := range schemaRules[api] {
				rule(s, func(within, what string) {
					found = append(found, diag.Finding{
						Severity: severity, Kind: RefusedSchema, Subject: subject, Target: string(api), Pointer: pointer + within,
						Message: fmt.Sprintf("valid MCP, but %s refuses %s", api, what),
					})
				})
			}
		}
		s.children(func(within string, child gjson.Result) { walk(child, pointer+within, depth+1) })
	}
	sent := m.Schema(root.Raw)
	walk(gjson.Parse(sent), at, 0)
	for _, pointer := range host.InvalidPlaces(sent) {
		found = append(found, diag.Finding{
			Severity: severity, Kind: RefusedSchema, Subject: subject, Pointer: at + pointer,
			Message: "this is not valid under JSON Schema 2020-12, so a model API may refuse the whole request",
		})
	}
	return found
}

// isEmptySchema reports whether a schema says nothing about the value.
func isEmptySchema(root gjson.Result) bool {
	for key := range root.Map() {
		if !slices.Contains([]string{"$schema", "$id", "title", "description", "additionalProperties"}, key) {
			return false
		}
	}
	return true
}

// children visits the schemas directly within s. Other keywords, such as
// default and examples, hold data that may only look like a schema.
func (s schema) children(visit func(pointer string, child gjson.Result)) {
	for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"} {
		for key, child := range s.members[keyword].ForEach {
			visit("/"+keyword+"/"+host.PointerToken(key.Str), child)
		}
	}
	for _, keyword := range []string{"items", "prefixItems", "additionalProperties", "contains", "oneOf", "anyOf", "allOf", "not", "if", "then", "else"} {
		if value := s.members[keyword]; value.IsArray() {
			for i, child := range value.Array() {
				visit(fmt.Sprintf("/%s/%d", keyword, i), child)
			}
		} else if value.Exists() {
			visit("/"+keyword, value)
		}
	}
}
