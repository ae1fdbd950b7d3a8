package inputs

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// Set returns the arguments with one more that a person has typed. Its text is
// read as the schema says. A dotted name reaches inside, and a list grows by
// each item that is given for it.
func (s *Schema) Set(args Arguments, name, text string) Arguments {
	return s.set(s.root, args, name, text)
}

func (s *Schema) set(schema *jsonschema.Schema, object Arguments, name, text string) Arguments {
	f, declared := s.declared(schema, name)
	if outer, inner, dotted := strings.Cut(name, "."); dotted && !declared {
		f, _ = s.declared(schema, outer)
		within, _ := object[outer].(Arguments)
		return With(object, outer, s.set(f.schema, within, inner, text))
	}
	value := s.typed(f, text)
	for _, a := range s.shapesOf(f.schema) {
		if _, isList := value.([]any); !isList && !f.allows(value) && slices.Contains(a.types(), "array") {
			earlier, _ := object[name].([]any)
			value = append(slices.Clone(earlier), s.typed(field{name, a.item()}, text))
		}
	}
	return With(object, name, value)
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
	if err != nil || takesText && (quoted || !f.allows(value)) {
		return text
	}
	return value
}

// Check is Problem for what a person has typed. An argument that the schema does
// not name is then a mistake, unless the schema says that it takes others.
func (s *Schema) Check(args Arguments) *diag.Diagnostic {
	var names []string
	open := false
	for _, a := range s.shapesOf(s.root) {
		names = append(names, a.names()...)
		open = open || a.AdditionalProperties != nil && a.AdditionalProperties != false
	}
	closed := !open && len(names) > 0 && len(s.root.PatternProperties) == 0
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if closed && !slices.Contains(names, name) {
			return diag.Errorf("it has no argument %q", name).Suggest(name, names)
		}
	}
	if problem := s.Problem(args); problem != "" {
		return diag.Errorf("%s", problem)
	}
	return nil
}
