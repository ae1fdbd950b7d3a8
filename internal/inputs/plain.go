package inputs

import (
	"cmp"
	"slices"
)

// Limits on what is made, whatever a schema asks for.
const (
	longestText = 10_000
	mostItems   = 200
	mostBytes   = 256 << 10
)

// Plain returns the fewest and most ordinary arguments that the schema allows,
// and false if it found none.
func (s *Schema) Plain() (Arguments, bool) {
	for _, a := range s.shapesOf(s.root) {
		for _, args := range s.objects(a) {
			if s.Problem(args) == "" {
				return args, true
			}
		}
	}
	return Arguments{}, false
}

// plain returns the most ordinary value that a field allows, or nil. That is null only as a last resort.
func (s *Schema) plain(f field) *any {
	if known, ok := s.plains[f]; ok {
		return known
	}
	s.plains[f] = nil // a value cannot hold itself
	var candidates []any
	for _, a := range s.shapesOf(f.schema) {
		candidates = append(candidates, s.ordinary(f.name, a)...)
	}
	for _, value := range append(candidates, nil) {
		if f.allows(value) {
			s.plains[f] = &value
			break
		}
	}
	return s.plains[f]
}

// ordinary returns the values of a shape that a person might send, the likeliest first.
func (s *Schema) ordinary(name string, a *shape) (values []any) {
	if a.choices() != nil {
		return slices.DeleteFunc(slices.Clone(a.choices()), func(v any) bool { return v == nil })
	}
	for _, kind := range a.types() {
		switch kind {
		case "object":
			for _, object := range s.objects(a) {
				values = append(values, object)
			}
		case "array":
			values = append(values, s.list(name, a, max(1, len(a.tuple()), count(a.MinItems, 0))), []any{})
		case "string":
			values = slices.Concat(values, ordinaryTexts(name, a), s.rootedTexts(a))
		case "integer", "number":
			values = append(values, ordinaryNumbers(name, a)...)
		case "boolean":
			values = append(values, false)
		}
	}
	return values
}

// objects returns one with the properties that must be given, and one with all.
func (s *Schema) objects(a *shape) []Arguments {
	least, all := Arguments{}, Arguments{}
	for _, name := range slices.Concat(a.Required, a.names()) {
		value := s.plain(a.property(name))
		if value == nil {
			continue
		}
		all[name] = *value
		if s.alwaysGiven(a, name) {
			least[name] = *value
		}
	}
	return []Arguments{least, all}
}

// alwaysGiven reports whether a property is required, or has a default that is better not used.
func (s *Schema) alwaysGiven(a *shape, name string) bool {
	return slices.Contains(a.Required, name) || s.avoidsDefault(a.property(name))
}

// list returns one of n items, which differ as far as they can.
func (s *Schema) list(name string, a *shape, n int) []any {
	items, f := []any{}, field{name, a.item()}
	var others []any
	if n > 1 {
		others = s.different(f, min(n, mostItems))
	}
	for i, total := 0, 0; i < min(n, mostItems) && total <= mostBytes; i++ {
		item := s.plain(f)
		switch {
		case i < len(a.tuple()):
			item = s.plain(field{name, a.tuple()[i]})
		case i > 0 && i < len(others):
			item = &others[i]
		}
		if item == nil {
			break
		}
		items, total = append(items, *item), total+size(*item)
	}
	return items
}

// different returns up to n values of a field that differ, the plain one first.
func (s *Schema) different(f field, n int) (values []any) {
	if s.plain(f) == nil {
		return nil
	}
	values = []any{*s.plain(f)}
	g := s.generator(0)
	for range 4 * n {
		values = append(values, g.scalar(f))
	}
	values = distinct(slices.DeleteFunc(values, func(v any) bool { return !f.allows(v) }))
	return values[:min(len(values), n)]
}

func distinct[T any](values []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(values, func(value T) bool {
		if size(value) > mostBytes {
			return true
		}
		text := JSON(value)
		drop := seen[text] || len(text) > mostBytes
		seen[text] = true
		return drop
	})
}

// size returns about the length of a value's JSON, and stops counting past
// mostBytes. Values share their parts, so one that is quickly made can be vast.
func size(value any) int {
	n := 2
	switch v := value.(type) {
	case string:
		n += len(v)
	case []any:
		for i := 0; i < len(v) && n <= mostBytes; i++ {
			n += 1 + size(v[i])
		}
	case Arguments:
		for name, member := range v {
			if n <= mostBytes {
				n += 4 + len(name) + size(member)
			}
		}
	}
	return n
}

func count(limit *int, otherwise int) int { return *cmp.Or(limit, &otherwise) }
