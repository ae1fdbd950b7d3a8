// Package schema makes the JSON Schemas of our YAML files from the Go types
// that read them, so that an editor and the program cannot disagree.
package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/fakes"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// Files gives the type of each kind of file.
var Files = map[string]reflect.Type{
	"config":   reflect.TypeFor[config.Spec](),
	"fake":     reflect.TypeFor[fakes.File](),
	"scenario": reflect.TypeFor[scenario.Scenario](),
}

type object = map[string]any

// JSON returns the schema of one of Files.
func JSON(kind string) ([]byte, error) {
	var g generator
	root := g.of(Files[kind])
	if kind == "scenario" { // it has the keys of a project's file, which may not hold these
		delete(root["properties"].(object), "credentials")
	}
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "mcpbench "+kind
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// A generator holds the structs that it is inside, to end a recursion.
type generator struct{ inside []reflect.Type }

func (g *generator) of(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[*doc.Node](), reflect.TypeFor[json.RawMessage](), reflect.TypeFor[score.Schema]():
		return object{}
	case reflect.TypeFor[time.Duration]():
		return object{"type": "string", "pattern": `^([0-9.]+ ?(ns|us|µs|ms|s|m|h) ?)+$`}
	case reflect.TypeFor[score.Percent]():
		return object{"type": "string", "pattern": `^[0-9.]+ ?%$`}
	case reflect.TypeFor[policy.Pattern](), reflect.TypeFor[score.Regexp](), reflect.TypeFor[score.Query]():
		return object{"type": "string"}
	case reflect.TypeFor[score.PathValues]():
		return object{"type": "object"}
	case reflect.TypeFor[score.Path]():
		return object{"anyOf": []object{{"type": "string"}, g.fields(t)}}
	case reflect.TypeFor[score.Snapshot]():
		return object{"anyOf": []object{{"type": "boolean"}, g.fields(t)}}
	case reflect.TypeFor[score.Count](), reflect.TypeFor[score.Messages]():
		return object{"anyOf": []object{{"type": "integer"}, g.fields(t)}}
	case reflect.TypeFor[score.Expect]():
		return g.expect()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.of(t.Elem())
	case reflect.Struct:
		if value, located := t.FieldByName("V"); located {
			return g.of(value.Type)
		}
		return g.fields(t)
	case reflect.Slice:
		item := g.of(t.Elem())
		if reflect.PointerTo(t).Implements(reflect.TypeFor[doc.Unmarshaler]()) { // a mapping in the file's order
			return object{"type": []string{"object", "null"}, "additionalProperties": item}
		}
		if kind, _ := item["type"].([]string); slices.Contains(kind, "object") {
			return object{"type": "array", "items": item}
		}
		return object{"anyOf": []object{{"type": "array", "items": item}, item}}
	case reflect.String:
		return object{"type": []string{"string", "number", "boolean"}}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	default:
		return object{"type": "integer"}
	}
}

func (g *generator) fields(t reflect.Type) object {
	const deepest = 2 // a parallel group holds steps, and those no group
	if depth := len(slices.DeleteFunc(slices.Clone(g.inside), func(outer reflect.Type) bool { return outer != t })); depth >= deepest {
		return object{}
	}
	g.inside = append(g.inside, t)
	defer func() { g.inside = g.inside[:len(g.inside)-1] }()
	s, required := closed(), []string(nil)
	for _, f := range doc.Fields(t) {
		property := g.of(f.Type)
		if f.Enum != nil {
			property = object{"enum": f.Enum}
		}
		add(s, f.Key, f.Help, property)
		if f.Required {
			required = append(required, f.Key)
			s["required"] = required
		}
	}
	return s
}

func (g *generator) expect() object {
	s := closed()
	add(s, "task", "What each trial of the task must achieve.", g.fields(reflect.TypeFor[score.Task]()))
	for _, c := range score.Checks {
		dimension, ok := s["properties"].(object)[string(c.Dimension)].(object)
		if !ok {
			dimension = closed()
			add(s, string(c.Dimension), "The checks on "+string(c.Dimension)+".", dimension)
		}
		add(dimension, c.Key, c.Help, g.of(c.Type))
	}
	return s
}

func closed() object {
	return object{"type": []string{"object", "null"}, "additionalProperties": false, "properties": object{}}
}

func add(parent object, key, help string, property object) {
	property["description"] = help
	parent["properties"].(object)[key] = property
}
