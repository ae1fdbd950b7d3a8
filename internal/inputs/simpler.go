package inputs

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Simpler returns arguments that are each one step nearer to the plain ones, or
// shorter, the largest steps first. They need not be valid.
func (s *Schema) Simpler(args Arguments) (all []Arguments) {
	for _, value := range s.simplerObjects(s.shapesOf(s.root)[0], args) {
		all = append(all, value.(Arguments))
	}
	return all
}

func (s *Schema) simpler(f field, value any) (all []any) {
	if plain := s.plain(f); plain != nil {
		if JSON(*plain) == JSON(value) {
			return nil
		}
		all = append(all, *plain)
	}
	a := s.shapesOf(f.schema)[0]
	switch v := value.(type) {
	case Arguments:
		all = append(all, s.simplerObjects(a, v)...)
	case []any:
		for _, part := range parts(v) {
			all = append(all, part)
		}
		for i := range min(len(v), 3) {
			for _, item := range s.simpler(field{f.name, a.item()}, v[i]) {
				all = append(all, slices.Concat(v[:i], []any{item}, v[i+1:]))
			}
		}
	case string:
		// A part of a reserved address is a real one.
		for _, part := range parts([]rune(v)) {
			if text := string(part); Harmless(v) && Harmless(text) && strings.TrimSpace(text) != "" && addresses(f.name, a) == nil {
				all = append(all, text)
			}
		}
	case json.Number:
		if whole, _, cut := strings.Cut(string(v), "."); cut && fixedNumbers(f.name, a) == nil {
			all = append(all, json.Number(whole))
		}
	}
	return all
}

func (s *Schema) simplerObjects(a *shape, object Arguments) (all []any) {
	names := slices.Sorted(maps.Keys(object))
	for _, name := range names {
		if !s.alwaysGiven(a, name) {
			all = append(all, without(object, name))
		}
	}
	for _, name := range names {
		for _, value := range s.simpler(a.property(name), object[name]) {
			all = append(all, With(object, name, value))
		}
	}
	return all
}

// parts returns a list's halves, and the list without an eighth at either end.
func parts[T any](list []T) [][]T {
	n := len(list)
	if n < 2 {
		return nil
	}
	return [][]T{list[:n/2], list[n/2:], list[:n-max(1, n/8)], list[max(1, n/8):]}
}
