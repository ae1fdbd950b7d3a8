package codex

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A schema has the keywords that Codex keeps, in the order in which it sends them.
type schema struct {
	Ref         jsontext.Value     `json:"$ref,omitzero"`
	Type        jsontext.Value     `json:"type,omitzero"`
	Description jsontext.Value     `json:"description,omitzero"`
	Enum        jsontext.Value     `json:"enum,omitzero"`
	Items       *schema            `json:"items,omitzero"`
	MinItems    jsontext.Value     `json:"minItems,omitzero"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    jsontext.Value     `json:"required,omitzero"`
	// Additional is a bool or a *schema.
	Additional  any                `json:"additionalProperties,omitzero"`
	AnyOf       []*schema          `json:"anyOf,omitzero"`
	OneOf       []*schema          `json:"oneOf,omitzero"`
	AllOf       []*schema          `json:"allOf,omitzero"`
	Defs        map[string]*schema `json:"$defs,omitzero"`
	Definitions map[string]*schema `json:"definitions,omitzero"`

	// unreadable marks one with a keyword whose value Codex cannot take.
	unreadable bool
}

// dropsSchema tells a schema that Codex cannot read, for which it leaves the tool out.
func dropsSchema(input gjson.Result) (drops bool) {
	readRoot(input).walk(0, func(s *schema, _ int) { drops = drops || s.unreadable })
	return drops
}

// trimSchema returns a tool's input schema as the model gets it. Each trim
// goes further, until the schema is small enough.
func trimSchema(input string) string {
	const maxBytes, keptDepth = 5000, 3
	root := readRoot(gjson.Parse(input))
	clearIf := func(condition bool, s *schema) {
		if condition {
			*s = schema{}
		}
	}
	text := root.text()
	for _, trim := range []func(*schema, int){
		func(s *schema, _ int) { s.Description = nil },
		func(s *schema, _ int) {
			s.Defs, s.Definitions = nil, nil
			clearIf(s.definition() != [2]string{}, s)
		},
		func(s *schema, depth int) {
			clearIf(depth >= keptDepth && (s.Items != nil || s.Properties != nil || s.Additional != nil || s.Ref != nil || s.combines()), s)
		},
		func(s *schema, _ int) { clearIf(s.combines(), s) },
	} {
		if len(text) > maxBytes {
			root.walk(0, trim)
			text = root.text()
		}
	}
	return text
}

func (s *schema) text() string {
	text, _ := json.Marshal(s, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // it was read from JSON
	return string(text)
}

func (s *schema) combines() bool { return s.AnyOf != nil || s.OneOf != nil || s.AllOf != nil }

// walk visits a schema, and then those that are still within it.
func (s *schema) walk(depth int, visit func(s *schema, depth int)) {
	visit(s, depth)
	additional, _ := s.Additional.(*schema)
	within := slices.Concat([]*schema{s.Items, additional}, s.AnyOf, s.OneOf, s.AllOf)
	for _, table := range []map[string]*schema{s.Properties, s.Defs, s.Definitions} {
		within = slices.AppendSeq(within, maps.Values(table))
	}
	for _, inner := range within {
		if inner != nil {
			inner.walk(depth+1, visit)
		}
	}
}

// definition returns the table and the name that the schema refers to, if any.
func (s *schema) definition() (place [2]string) {
	pointer, _ := url.PathUnescape(gjson.ParseBytes(s.Ref).Str) // a malformed one refers to nothing
	tokens := strings.Split(pointer, "/")
	if len(tokens) < 3 || tokens[0] != "#" || tokens[1] != "$defs" && tokens[1] != "definitions" {
		return place
	}
	return [2]string{tokens[1], strings.NewReplacer("~1", "/", "~0", "~").Replace(tokens[2])}
}

// readRoot keeps only the definitions that can be reached.
func readRoot(input gjson.Result) *schema {
	keywords := input.Map()
	if keywords["properties"].Type == gjson.Null {
		keywords["properties"] = gjson.Parse("{}")
	}
	root := readKeywords(keywords)
	all := map[string]map[string]*schema{"$defs": root.Defs, "definitions": root.Definitions}
	reached := map[string]map[string]*schema{}
	root.Defs, root.Definitions = nil, nil
	var follow func(s *schema, _ int)
	follow = func(s *schema, _ int) {
		place := s.definition()
		table, name := place[0], place[1]
		target := all[table][name]
		if target == nil || reached[table][name] != nil {
			return
		}
		if reached[table] == nil {
			reached[table] = map[string]*schema{}
		}
		reached[table][name] = target
		target.walk(0, follow)
	}
	root.walk(0, follow)
	root.Defs, root.Definitions = reached["$defs"], reached["definitions"]
	return root
}

func readSchema(input gjson.Result) *schema {
	switch {
	case input.IsObject():
		return readKeywords(input.Map())
	case input.IsBool():
		return &schema{Type: jsontext.Value(`"string"`)}
	}
	return &schema{unreadable: true}
}

func readTable(input gjson.Result) map[string]*schema {
	if !input.IsObject() {
		return nil
	}
	table := map[string]*schema{}
	for name, value := range input.ForEach {
		table[name.Str] = readSchema(value)
	}
	return table
}

func isText(value gjson.Result) bool { return value.Type == gjson.String }

func isTextList(value gjson.Result) bool {
	return value.IsArray() && !slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return !isText(item) })
}

func isCount(value gjson.Result) bool {
	_, err := strconv.ParseUint(value.Raw, 10, 64)
	return err == nil
}

func readKeywords(keywords map[string]gjson.Result) *schema {
	types, known := typesOf(keywords)
	if !known {
		return &schema{}
	}
	s := &schema{unreadable: types == nil && keywords["type"].Type != gjson.Null}
	// A null counts as a keyword that is left out.
	take := func(key string, fits func(gjson.Result) bool) jsontext.Value {
		if keywords[key].Type == gjson.Null {
			return nil
		}
		s.unreadable = s.unreadable || !fits(keywords[key])
		return jsontext.Value(keywords[key].Raw)
	}
	if constant := keywords["const"]; constant.Exists() {
		keywords["enum"] = gjson.Parse(wire.Array(constant.Raw))
	}
	s.Ref, s.Description, s.Enum = take("$ref", isText), take("description", isText), take("enum", gjson.Result.IsArray)
	s.MinItems, s.Required = take("minItems", isCount), take("required", isTextList)
	if len(types) == 1 {
		s.Type = jsontext.Value(wire.Quote(types[0]))
	} else if types != nil {
		s.Type = jsontext.Value(wire.QuoteAll(types))
	}
	if items := keywords["items"]; items.Type != gjson.Null {
		s.Items = readSchema(items)
	} else if !items.Exists() && slices.Contains(types, "array") {
		s.Items = &schema{Type: jsontext.Value(`"string"`)}
	}
	if take("properties", gjson.Result.IsObject) != nil {
		s.Properties = readTable(keywords["properties"])
	} else if !keywords["properties"].Exists() && slices.Contains(types, "object") {
		s.Properties = map[string]*schema{}
	}
	if additional := keywords["additionalProperties"]; additional.IsBool() {
		s.Additional = additional.Bool()
	} else if additional.Type != gjson.Null {
		s.Additional = readSchema(additional)
	}
	for key, choices := range map[string]*[]*schema{"anyOf": &s.AnyOf, "oneOf": &s.OneOf, "allOf": &s.AllOf} {
		if take(key, gjson.Result.IsArray) != nil {
			*choices = []*schema{}
		}
		for _, choice := range keywords[key].Array() {
			*choices = append(*choices, readSchema(choice))
		}
	}
	s.Defs, s.Definitions = readTable(keywords["$defs"]), readTable(keywords["definitions"])
	return s
}

// typesOf returns the types that a schema names or else implies. It reports
// false for one that says nothing which Codex knows.
func typesOf(keywords map[string]gjson.Result) (types []string, known bool) {
	for _, name := range keywords["type"].Array() {
		if slices.Contains([]string{"string", "number", "boolean", "integer", "object", "array", "null"}, name.Str) {
			types = append(types, name.Str)
		}
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return keywords[name].Exists() })
	}
	switch {
	case types != nil || has("$ref", "anyOf", "oneOf", "allOf"):
		return types, true
	case has("properties", "required", "additionalProperties"):
		return []string{"object"}, true
	case has("items", "prefixItems"):
		return []string{"array"}, true
	case has("enum", "const", "format"):
		return []string{"string"}, true
	}
	return []string{"number"}, has("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
}
