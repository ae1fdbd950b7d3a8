// Package inputs makes the arguments of a tool from its input schema: those
// that a person types, an ordinary set, and the cases that fuzzing sends.
//
// What it makes is only a guess at what the schema allows. A validator decides.
// A value is as encoding/json decodes it, with json.Number, and never changes.
package inputs

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Arguments are those of one call.
type Arguments = map[string]any

// A Schema is a tool's input schema. It is not safe for concurrent use.
type Schema struct {
	root     *jsonschema.Schema
	readOnly bool
	shapes   map[*jsonschema.Schema][]*shape
	plains   map[field]*any
}

// A field is a schema with the name of the property that it is for, which may say more of it.
type field struct {
	name   string
	schema *jsonschema.Schema
}

// A shape is one of the alternatives that a schema allows, with its references
// and combinations worked in. It cannot validate.
type shape jsonschema.Schema

// Compile reads a tool's input schema.
func Compile(tool trace.Tool) (*Schema, error) {
	root, err := audit.CompileSchema("mcp:///inputSchema", cmp.Or(tool.Get("inputSchema").Raw, "{}"), true, (*jsonschema.Compiler).AssertFormat)
	return &Schema{root: root, readOnly: tool.ReadOnly(), shapes: map[*jsonschema.Schema][]*shape{}, plains: map[field]*any{}}, err
}

// Problem returns the first way in which the arguments break the schema, or "".
func (s *Schema) Problem(args Arguments) string {
	return strings.TrimPrefix(audit.SchemaProblem(s.root, JSON(args)), "at '': ")
}

// JSON returns a value as compact JSON, with its keys sorted.
func JSON(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON, or was made to be JSON
	return strings.TrimSuffix(b.String(), "\n")
}

func (f field) accepts(value any) bool { return f.schema == nil || f.schema.Validate(value) == nil }

// allows is accepts for a value that was made, and so may be too large to send.
func (f field) allows(value any) bool { return size(value) <= mostBytes && f.accepts(value) }

func (s *Schema) shapesOf(schema *jsonschema.Schema) []*shape {
	const most = 16
	if known, ok := s.shapes[schema]; ok {
		return known
	}
	s.shapes[schema] = []*shape{{}} // which ends a schema that refers to itself
	if schema == nil {
		return s.shapes[schema]
	}
	all := []*shape{(*shape)(schema)}
	combine := func(choices ...*jsonschema.Schema) {
		var product []*shape
		for _, choice := range choices {
			for _, other := range s.shapesOf(choice) {
				for _, own := range all {
					product = append(product, own.and(other))
				}
			}
		}
		if product != nil {
			all = product[:min(len(product), most)]
		}
	}
	combine(schema.Ref)
	for _, part := range schema.AllOf {
		combine(part)
	}
	combine(schema.AnyOf...)
	combine(schema.OneOf...)
	s.shapes[schema] = all
	return all
}

// and returns a shape with the keywords of both. Where they have the same one, b's counts.
func (a *shape) and(b *shape) *shape {
	properties := map[string]*jsonschema.Schema{}
	maps.Copy(properties, a.Properties)
	maps.Copy(properties, b.Properties)
	both := &shape{
		Types: cmp.Or(b.Types, a.Types), Enum: cmp.Or(b.Enum, a.Enum), Const: cmp.Or(b.Const, a.Const),
		Description: cmp.Or(a.Description, b.Description), Default: cmp.Or(a.Default, b.Default), Examples: slices.Concat(a.Examples, b.Examples),
		Properties: properties, Required: slices.Concat(a.Required, b.Required), AdditionalProperties: cmp.Or(b.AdditionalProperties, a.AdditionalProperties),
		MinItems: cmp.Or(b.MinItems, a.MinItems), MaxItems: cmp.Or(b.MaxItems, a.MaxItems), Items2020: cmp.Or(b.item(), a.item()), PrefixItems: b.tuple(),
		MinLength: cmp.Or(b.MinLength, a.MinLength), MaxLength: cmp.Or(b.MaxLength, a.MaxLength), Pattern: cmp.Or(b.Pattern, a.Pattern), Format: cmp.Or(b.Format, a.Format),
		Minimum: cmp.Or(b.Minimum, a.Minimum), ExclusiveMinimum: cmp.Or(b.ExclusiveMinimum, a.ExclusiveMinimum),
		Maximum: cmp.Or(b.Maximum, a.Maximum), ExclusiveMaximum: cmp.Or(b.ExclusiveMaximum, a.ExclusiveMaximum), MultipleOf: cmp.Or(b.MultipleOf, a.MultipleOf),
	}
	if both.PrefixItems == nil {
		both.PrefixItems = a.tuple()
	}
	return both
}

// item returns the schema of a list's items, in any draft's words.
func (a *shape) item() *jsonschema.Schema {
	old, _ := a.Items.(*jsonschema.Schema)
	return cmp.Or(a.Items2020, old)
}

// tuple returns the schemas of a list's first items, in any draft's words.
func (a *shape) tuple() []*jsonschema.Schema {
	if old, ok := a.Items.([]*jsonschema.Schema); ok {
		return old
	}
	return a.PrefixItems
}

// types returns those that the shape states, or else the one that its keywords suggest.
func (a *shape) types() []string {
	switch {
	case a.Types != nil:
		return a.Types.ToStrings()
	case len(a.Properties)+len(a.Required) > 0:
		return []string{"object"}
	case a.item() != nil || a.tuple() != nil:
		return []string{"array"}
	case cmp.Or(a.Minimum, a.Maximum, a.ExclusiveMinimum, a.ExclusiveMaximum) != nil:
		return []string{"number"}
	}
	return []string{"string"}
}

// choices returns the only values that the shape allows, if it lists them.
func (a *shape) choices() []any {
	switch {
	case a.Const != nil:
		return []any{*a.Const}
	case a.Enum != nil:
		return a.Enum.Values
	}
	return nil
}

func (a *shape) property(name string) field {
	other, _ := a.AdditionalProperties.(*jsonschema.Schema)
	return field{name, cmp.Or(a.Properties[name], other)}
}

func (a *shape) names() []string { return slices.Sorted(maps.Keys(a.Properties)) }

// With returns a copy of the arguments in which name has the value.
func With(args Arguments, name string, value any) Arguments {
	out := Arguments{}
	maps.Copy(out, args)
	out[name] = value
	return out
}

func without(args Arguments, name string) Arguments {
	out := maps.Clone(args)
	delete(out, name)
	return out
}
