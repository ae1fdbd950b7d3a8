package audit

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// TurnsOnHidden reports whether a value might fit the schema otherwise than it
// does, were its placeholders the secrets that they stand for.
func TurnsOnHidden(schema *jsonschema.Schema, value gjson.Result) bool {
	return anyTurns([]*jsonschema.Schema{schema}, value)
}

func anyTurns(schemas []*jsonschema.Schema, v gjson.Result) (turns bool) {
	if len(schemas) == 0 || !redact.HasPlaceholder(v.Raw) {
		return false
	}
	schemas = inPlace(schemas)
	if slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return readsWhole(s, v) }) {
		return true
	}
	if v.Type == gjson.String {
		return false
	}
	v.ForEach(func(key, member gjson.Result) bool {
		var inner []*jsonschema.Schema
		for _, s := range schemas {
			turns = turns || redact.HasPlaceholder(key.Str) && readsKeys(s)
			inner = append(inner, ofMember(s, key)...)
		}
		turns = turns || anyTurns(inner, member)
		return !turns
	})
	return turns
}

// inPlace returns the schemas with all that they apply to the same value.
func inPlace(pending []*jsonschema.Schema) (all []*jsonschema.Schema) {
	for len(pending) > 0 {
		s := pending[0]
		pending = pending[1:]
		if s == nil || slices.Contains(all, s) {
			continue
		}
		all = append(all, s)
		pending = slices.Concat(pending, s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.DependentSchemas)),
			[]*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else}, schemasAmong(slices.Collect(maps.Values(s.Dependencies))...))
	}
	return all
}

// readsWhole reports whether a keyword of s looks at what is hidden in v.
func readsWhole(s *jsonschema.Schema, v gjson.Result) bool {
	switch {
	case s.Enum != nil, s.Const != nil, s.DynamicRef != nil, s.RecursiveRef != nil:
		return true
	case v.Type != gjson.String:
		return s.UniqueItems
	case s.Pattern != nil && s.Pattern.String() != "", s.Format != nil, s.MinLength != nil && *s.MinLength > 1, s.MaxLength != nil:
		return true
	case redact.DigestOf(v.Str) == "":
		return false
	case !redact.HidesNumber(v.Str): // but a file of format 1 does not mark a number
		return s.Types != nil && !slices.Contains(s.Types.ToStrings(), "string")
	}
	if s.Minimum != nil || s.Maximum != nil || s.ExclusiveMinimum != nil || s.ExclusiveMaximum != nil || s.MultipleOf != nil {
		return true
	}
	if s.Types == nil {
		return false
	}
	has := func(name string) bool { return slices.Contains(s.Types.ToStrings(), name) }
	return has("string") != has("number") || has("integer") && !has("number")
}

func readsKeys(s *jsonschema.Schema) bool {
	return s.PropertyNames != nil || s.AdditionalProperties != nil || s.UnevaluatedProperties != nil ||
		len(s.Properties)+len(s.PatternProperties)+len(s.Required)+len(s.Dependencies)+len(s.DependentRequired)+len(s.DependentSchemas) > 0
}

// ofMember returns the schemas that s may apply to the member with a key or an index.
func ofMember(s *jsonschema.Schema, key gjson.Result) (found []*jsonschema.Schema) {
	if key.Type != gjson.String {
		tuple, _ := s.Items.([]*jsonschema.Schema)
		tuple = slices.Concat(tuple, s.PrefixItems)
		if i := int(key.Int()); i < len(tuple) {
			return []*jsonschema.Schema{tuple[i], s.Contains}
		}
		return schemasAmong(s.Items, s.AdditionalItems, s.Items2020, s.Contains, s.UnevaluatedItems)
	}
	if named := s.Properties[key.Str]; named != nil {
		found = append(found, named)
	}
	for pattern, matched := range s.PatternProperties {
		if pattern.MatchString(key.Str) {
			found = append(found, matched)
		}
	}
	if found == nil {
		return schemasAmong(s.AdditionalProperties, s.UnevaluatedProperties)
	}
	return found
}

func schemasAmong(values ...any) (found []*jsonschema.Schema) {
	for _, v := range values {
		if s, ok := v.(*jsonschema.Schema); ok {
			found = append(found, s)
		}
	}
	return found
}
