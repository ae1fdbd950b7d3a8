package claude

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

// The model's API takes no oneOf, anyOf or allOf at a schema's root, so Claude
// Code merges their branches and tells the model of them in the description.

func combines(root map[string]gjson.Result) bool {
	return root["oneOf"].IsArray() || root["anyOf"].IsArray() || root["allOf"].IsArray()
}

// branches returns the schemas under a keyword, with a definition in place of a reference to it.
func branches(root map[string]gjson.Result, keyword string) (found []gjson.Result) {
	tables := map[string]map[string]gjson.Result{"$defs": root["$defs"].Map(), "definitions": root["definitions"].Map()}
	for _, branch := range root[keyword].Array() {
		table, name, _ := strings.Cut(strings.TrimPrefix(branch.Get("$ref").Str, "#/"), "/")
		if target := tables[table][name]; target.IsObject() {
			branch = target
		}
		if branch.IsObject() {
			found = append(found, branch)
		}
	}
	return found
}

func texts(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		if list.IsArray() && item.Type == gjson.String {
			all = append(all, item.Str)
		}
	}
	return all
}

// constraintOf returns the sentence about a schema's branches, or "" if it has none.
func constraintOf(schema gjson.Result) string {
	root := schema.Map()
	keyword, howMany := "oneOf", "exactly one"
	switch {
	case !combines(root):
		return ""
	case root["oneOf"].IsArray():
	case root["anyOf"].IsArray():
		keyword, howMany = "anyOf", "at least one"
	default:
		return "Input constraint: all listed parameters apply together (flattened from a JSON Schema allOf)."
	}
	var groups []string
	for _, branch := range branches(root, keyword) {
		names := texts(branch.Get("required"))
		if properties := branch.Get("properties"); names == nil && properties.IsObject() {
			names = texts(properties.Get("@keys"))
		}
		if names != nil {
			groups = append(groups, "("+strings.Join(names, ", ")+")")
		}
	}
	opening := "Input constraint: Provide parameters for " + howMany + " of"
	if groups == nil {
		return opening + " the documented parameter groups (flattened from a JSON Schema " + keyword + ")."
	}
	return opening + ": " + strings.Join(ordered.Distinct(groups), " or ") + "."
}

// flatten returns one object with the properties of the root and of its branches.
// If it unites, a property may have the schema of any choice, and otherwise it has the first.
func flatten(schema gjson.Result, unites bool) string {
	root := schema.Map()
	properties := mergeProperties(schema, slices.Concat(branches(root, "anyOf"), branches(root, "oneOf")), branches(root, "allOf"), unites)
	required := texts(root["required"])
	for _, branch := range branches(root, "allOf") {
		required = append(required, texts(branch.Get("required"))...)
	}
	required = slices.Concat(required, requiredByAll(branches(root, "anyOf")), requiredByAll(branches(root, "oneOf")))
	known := gjson.Parse(properties).Map()
	required = slices.DeleteFunc(ordered.Distinct(required), func(name string) bool { return !known[name].Exists() })

	pairs := []string{"type", `"object"`, "properties", properties, "required", wire.QuoteAll(required)}
	for _, key := range []string{"$defs", "definitions", "$schema", "additionalProperties", "description", "title"} {
		if root[key].Type != gjson.Null {
			pairs = append(pairs, key, root[key].Raw)
		}
	}
	if root["additionalProperties"].Type == gjson.Null {
		pairs = append(pairs, "additionalProperties", "true")
	}
	return wire.Object(pairs...)
}

func requiredByAll(choices []gjson.Result) (names []string) {
	counts := map[string]int{}
	for _, choice := range choices {
		for _, name := range ordered.Distinct(texts(choice.Get("required"))) {
			names, counts[name] = append(names, name), counts[name]+1
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return counts[name] < len(choices) })
}

// mergeProperties keeps the first schema of a name or, if it unites, all those that the choices give it.
func mergeProperties(root gjson.Result, choices, parts []gjson.Result, unites bool) string {
	var names []string
	schemas := map[string][]string{}
	for _, group := range []struct {
		of     []gjson.Result
		merges bool
	}{{[]gjson.Result{root}, false}, {choices, unites}, {parts, false}} {
		own := map[string]bool{}
		for _, s := range group.of {
			for key, value := range s.Get("properties").ForEach {
				if name := key.Str; host.IsParameterName(name) && value.IsObject() && (schemas[name] == nil || group.merges && own[name]) {
					names, schemas[name], own[name] = append(names, name), append(schemas[name], value.Get("@ugly").Raw), true
				}
			}
		}
	}
	var pairs []string
	for _, name := range ordered.Distinct(names) {
		pairs = append(pairs, name, union(ordered.Distinct(schemas[name])))
	}
	return wire.Object(pairs...)
}

// union puts the schemas of text first.
func union(schemas []string) string {
	if len(schemas) == 1 {
		return schemas[0]
	}
	var ofText, others []string
	for _, schema := range schemas {
		if gjson.Get(schema, "type").Str == "string" {
			ofText = append(ofText, schema)
		} else {
			others = append(others, schema)
		}
	}
	return wire.Object("anyOf", wire.Array(append(ofText, others...)...))
}
