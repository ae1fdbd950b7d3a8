package inputs

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// Set returns the arguments with those that a person has typed as NAME=VALUE. Each
// text is read as the schema says. A dotted name reaches inside, and one that is
// repeated makes a list, so that no value is dropped.
func (s *Schema) Set(args Arguments, pairs []string) Arguments {
	seen := map[string]bool{}
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		args, seen[name] = s.set(s.root, args, name, text, seen[name]), true
	}
	return args
}

func (s *Schema) set(schema *jsonschema.Schema, object Arguments, name, text string, repeated bool) Arguments {
	f, declared := s.declared(schema, name)
	if outer, inner, dotted := strings.Cut(name, "."); dotted && !declared {
		f, _ = s.declared(schema, outer)
		within, _ := object[outer].(Arguments)
		return With(object, outer, s.set(f.schema, within, inner, text, repeated))
	}
	item, takesList := field{name: name}, false
	for _, a := range s.shapesOf(f.schema) {
		if slices.Contains(a.types(), "array") {
			item.schema, takesList = a.item(), true
		}
	}
	value := s.typed(f, text)
	if _, isList := value.([]any); !repeated && (isList || !takesList || f.accepts(value)) {
		return With(object, name, value)
	}
	earlier, isList := object[name].([]any)
	if repeated && !isList {
		earlier = []any{object[name]}
	}
	return With(object, name, append(slices.Clone(earlier), s.typed(item, text)))
}

func (s *Schema) declared(schema *jsonschema.Schema, name string) (f field, ok bool) {
	for _, a := range s.shapesOf(schema) {
		f = a.property(name)
		if a.Properties[name] != nil {
			return f, true
		}
	}
	return f, false
}

// typed reads text as JSON if the field takes that, and otherwise leaves text as text.
func (s *Schema) typed(f field, text string) any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	_, quoted := value.(string)
	takesText := slices.ContainsFunc(s.shapesOf(f.schema), func(a *shape) bool { return slices.Contains(a.types(), "string") })
	if err != nil || takesText && (quoted || !f.accepts(value)) {
		return text
	}
	return value
}

// Check is Problem for what a person has typed. An argument that the schema does
// not name is then a mistake, unless the schema says that it takes others.
func (s *Schema) Check(args Arguments) *diag.Diagnostic {
	if d := s.checkNames(s.root, args, ""); d != nil {
		return d
	}
	if problem := s.Problem(args); problem != "" {
		return diag.Errorf("%s", problem)
	}
	return nil
}

func (s *Schema) checkNames(schema *jsonschema.Schema, object Arguments, prefix string) *diag.Diagnostic {
	var names []string
	open := false
	for _, a := range s.shapesOf(schema) {
		names = append(names, a.names()...)
		open = open || a.AdditionalProperties != nil && a.AdditionalProperties != false
	}
	closed := !open && len(names) > 0 && len(schema.PatternProperties) == 0
	for _, name := range slices.Sorted(maps.Keys(object)) {
		f, declared := s.declared(schema, name)
		if closed && !declared {
			return diag.Errorf("it has no argument %q", prefix+name).Suggest(name, names)
		}
		// With several alternatives, only the validator knows which one is meant.
		if inner, ok := object[name].(Arguments); ok && len(s.shapesOf(schema)) == 1 {
			if d := s.checkNames(f.schema, inner, prefix+name+"."); d != nil {
				return d
			}
		}
	}
	return nil
}
