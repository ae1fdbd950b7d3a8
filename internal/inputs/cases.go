package inputs

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
)

// deepest is how many levels of objects and lists have their members varied.
const deepest = 4

// A generator makes the values of one seed.
type generator struct {
	*Schema
	random *rand.Rand
	edges  map[placedField][]any
}

type placedField struct {
	field
	depth int
}

func (s *Schema) generator(seed uint64) *generator {
	return &generator{Schema: s, random: rand.New(rand.NewPCG(seed, 0)), edges: map[placedField][]any{}}
}

// Cases returns up to n different sets of arguments, the same for the same seed.
// Most differ from the plain ones in one place, by a boundary or invalid value.
// The rest are valid values, mixed at random.
func (s *Schema) Cases(seed uint64, n int) []Arguments {
	g := s.generator(seed)
	var whole, single []Arguments
	for _, a := range s.shapesOf(s.root) {
		whole, single = append(whole, s.objects(a)...), append(single, g.varied(a, 0)...)
	}
	single = distinct(single)
	g.random.Shuffle(len(single), func(i, j int) { single[i], single[j] = single[j], single[i] })
	// Invalid input seldom gets past a server's library, so it gives way first.
	var valid, invalid []Arguments
	for _, args := range single {
		if s.root.Validate(args) == nil {
			valid = append(valid, args)
		} else {
			invalid = append(invalid, args)
		}
	}
	first := func(cases []Arguments, most int) []Arguments { return cases[:min(len(cases), most)] }
	cases := slices.Concat(whole, first(valid, n*3/5), first(invalid, n/4))
	for range 2 * n {
		cases = append(cases, g.object(pick(g.random, s.shapesOf(s.root)), 0))
	}
	return first(distinct(slices.Concat(cases, valid, invalid)), n)
}

// varied returns the objects that differ from the plain one in one property.
func (g *generator) varied(a *shape, depth int) (all []Arguments) {
	base := g.objects(a)[0]
	for _, name := range a.names() {
		f := a.property(name)
		for _, value := range g.boundaries(f, depth+1) {
			if value != nil || !g.avoidsDefault(f) {
				all = append(all, With(base, name, value))
			}
		}
		if slices.Contains(a.Required, name) && !g.avoidsDefault(f) {
			all = append(all, without(base, name))
		}
	}
	if a.AdditionalProperties != nil {
		for _, value := range g.boundaries(a.property("unexpected"), deepest) {
			all = append(all, With(base, "unexpected", value))
		}
	}
	return all
}

// boundaries returns the values at the edges of what a field allows, on both sides.
func (g *generator) boundaries(f field, depth int) []any {
	const most = 150
	if known, ok := g.edges[placedField{f, depth}]; ok {
		return known
	}
	values := []any{nil}
	if plain := g.plain(f); plain != nil {
		values = append(values, *plain)
	}
	if f.schema != nil {
		for _, a := range g.shapesOf(f.schema) {
			values = append(values, g.boundariesOf(f.name, a, depth)...)
		}
	}
	g.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	values = distinct(values[:min(len(values), most)])
	g.edges[placedField{f, depth}] = values
	return values
}

func (g *generator) boundariesOf(name string, a *shape, depth int) (values []any) {
	if a.choices() != nil {
		return append(slices.Clone(a.choices()), "unlisted.invalid", []any{})
	}
	for _, kind := range a.types() {
		switch kind {
		case "string":
			values = slices.Concat(values, boundaryTexts(name, a), []any{[]any{}})
			if addresses(name, a) == nil {
				values = append(values, json.Number("7"))
			}
		case "integer", "number":
			values = slices.Concat(values, boundaryNumbers(name, a), []any{plainText})
		case "boolean":
			values = append(values, true, false, plainText)
		case "array":
			values = slices.Concat(values, g.lists(name, a, depth), []any{true})
		case "object":
			values = append(values, g.objects(a)[1], true)
			if depth < deepest {
				for _, object := range g.varied(a, depth) {
					values = append(values, object)
				}
			}
		}
	}
	return values
}

func (g *generator) lists(name string, a *shape, depth int) (values []any) {
	least, most := count(a.MinItems, 1), count(a.MaxItems, 20)
	for _, n := range []int{0, 2, least - 1, least, most, most + 1} {
		values = append(values, g.list(name, a, n))
	}
	base := g.list(name, a, max(least, 1))
	if len(base) == 0 || depth >= deepest {
		return values
	}
	values = append(values, slices.Concat(base, base))
	for _, item := range g.boundaries(field{name, a.item()}, depth+1) {
		values = append(values, append(slices.Clone(base[1:]), item))
	}
	return values
}

// object returns a valid one, as far as its properties decide that.
func (g *generator) object(a *shape, depth int) Arguments {
	object := g.objects(a)[0]
	share := g.random.Float64()
	for _, name := range a.names() {
		if f := a.property(name); g.random.Float64() < share && !g.avoidsDefault(f) {
			if value := g.value(f, depth+1); f.allows(value) {
				object[name] = value
			}
		}
	}
	return object
}

func (g *generator) value(f field, depth int) any {
	a := pick(g.random, g.shapesOf(f.schema))
	switch {
	case depth >= deepest-1 || g.random.IntN(3) == 0:
		return pick(g.random, g.boundaries(f, min(depth, deepest)))
	case slices.Contains(a.types(), "object"):
		return g.object(a, depth)
	case slices.Contains(a.types(), "array"):
		items := []any{}
		for n, total := min(count(a.MinItems, 0), mostItems)+g.random.IntN(4), 0; n > 0 && total <= mostBytes; n-- {
			item := g.value(field{f.name, a.item()}, depth+1)
			items, total = append(items, item), total+size(item)
		}
		return items
	}
	return g.scalar(f)
}

// scalar returns a random value, which the field may not allow.
func (g *generator) scalar(f field) any {
	a := pick(g.random, g.shapesOf(f.schema))
	switch kinds := a.types(); {
	case len(a.choices()) > 0:
		return pick(g.random, a.choices())
	case slices.Contains(kinds, "string"):
		return randomText(f.name, a, g.random)
	case slices.Contains(kinds, "integer"), slices.Contains(kinds, "number"):
		return randomNumber(f.name, a, g.random)
	}
	return g.random.IntN(2) == 0
}
