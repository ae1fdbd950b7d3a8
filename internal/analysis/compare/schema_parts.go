package compare

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

// A schema is the subschemas that a value must all fit. Without any, it admits every value.
type schema []gjson.Result

// A document is a tool's whole schema, in which references are looked up.
type document struct{ root gjson.Result }

// resolve follows a reference that is a JSON Pointer into the document.
func (d document) resolve(ref gjson.Result) (gjson.Result, bool) {
	pointer, err := url.PathUnescape(ref.Str)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return gjson.Result{}, false
	}
	at := d.root
	for _, name := range strings.Split(pointer, "/")[1:] {
		at = at.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(name)))
	}
	return at, at.Exists()
}

// A choice is one way of fitting a schema, with its references and its anyOf,
// oneOf and allOf worked out: the keywords that then hold, each with all its values.
type choice struct {
	keywords map[string][]gjson.Result
	// parts are the objects that hold them.
	parts []gjson.Result
}

// mostChoices bounds how far unions may multiply. Past it, a union is compared as it is written.
const mostChoices = 256

// choices returns the ways of fitting a schema. There are none if it admits nothing.
func (d document) choices(s schema) []choice { return d.expand([]choice{{}}, s, nil) }

func (d document) expand(all []choice, s schema, refs []string) []choice {
	for _, part := range s {
		if part.Type == gjson.False {
			return nil
		}
		if part.IsObject() {
			all = d.expandPart(all, part, refs)
		}
	}
	return all
}

func (d document) expandPart(all []choice, part gjson.Result, refs []string) []choice {
	own := map[string]gjson.Result{}
	for key, value := range part.ForEach {
		switch keyword := key.Str; {
		case keyword == "$defs" || keyword == "definitions" || keyword == "discriminator":
		case keyword == "allOf" && value.IsArray():
			all = d.expand(all, value.Array(), refs)
		case keyword == "$ref" && !slices.Contains(refs, value.Str) && len(refs) < maxDepth && len(all) > 0 && len(all[0].parts) < mostChoices:
			if target, ok := d.resolve(value); ok {
				all = d.expand(all, schema{target}, append(slices.Clip(refs), value.Str))
			} else {
				own[keyword] = value
			}
		case (keyword == "anyOf" || keyword == "oneOf") && value.IsArray() && len(all)*len(value.Array()) <= mostChoices && len(refs) < maxDepth/8:
			// That no two branches may fit one value is a condition of its own, unless no two can.
			if keyword == "oneOf" && !d.exclusive(value.Array(), refs) {
				own[keyword] = value
			}
			var each []choice
			for _, branch := range value.Array() {
				each = append(each, d.expand(all, schema{branch}, append(slices.Clip(refs), ""))...)
			}
			if len(each) > mostChoices {
				own[keyword] = value
			} else {
				all = each
			}
		default:
			own[keyword] = value
		}
	}
	out := make([]choice, len(all))
	for i, c := range all {
		out[i] = c.with(own)
		out[i].parts = append(slices.Clip(c.parts), part)
	}
	return out
}

func (c choice) with(more map[string]gjson.Result) choice {
	out := choice{keywords: make(map[string][]gjson.Result, len(c.keywords)+len(more)), parts: c.parts}
	for keyword, values := range c.keywords {
		out.keywords[keyword] = slices.Clip(values)
	}
	for keyword, value := range more {
		out.keywords[keyword] = append(out.keywords[keyword], value)
	}
	return out
}

// written returns a keyword's JSON for a reader: the last value, as the outermost schema gives it.
func (c choice) written(keywords ...string) string {
	for _, keyword := range keywords {
		if values := c.keywords[keyword]; len(values) > 0 {
			return values[len(values)-1].Raw
		}
	}
	return ""
}

// allTypes has "number" for the numbers that are no integers.
var allTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

func typeOf(v gjson.Result) string {
	switch {
	case v.IsArray():
		return "array"
	case v.IsObject():
		return "object"
	case v.IsBool():
		return "boolean"
	case v.Type == gjson.Number && !strings.Contains(canon.JSON(v.Raw, canon.Ignore{}), "e-"):
		return "integer"
	}
	return strings.ToLower(v.Type.String())
}

// declaredTypes returns those that every type keyword allows.
func (c choice) declaredTypes() []string {
	types := slices.Clone(allTypes)
	for _, allowed := range c.keywords["type"] {
		types = slices.DeleteFunc(types, func(t string) bool {
			return !slices.ContainsFunc(allowed.Array(), func(a gjson.Result) bool { return a.Str == t || a.Str == "number" && t == "integer" })
		})
	}
	return types
}

// types returns those of which the choice may admit some value.
func (c choice) types() []string {
	values, listed := c.values()
	return slices.DeleteFunc(c.declaredTypes(), func(t string) bool {
		return listed && !slices.ContainsFunc(values, func(v string) bool { return typeOf(gjson.Parse(v)) == t })
	})
}

// values returns the canonical JSON of those that enum and const allow, if there is either.
func (c choice) values() (values []string, listed bool) {
	var lists [][]gjson.Result
	for _, enum := range c.keywords["enum"] {
		lists = append(lists, enum.Array())
	}
	for _, constant := range c.keywords["const"] {
		lists = append(lists, []gjson.Result{constant})
	}
	types := c.declaredTypes()
	for i, list := range lists {
		var allowed []string
		for _, v := range list {
			if slices.Contains(types, typeOf(v)) {
				allowed = append(allowed, canon.JSON(v.Raw, canon.Ignore{}))
			}
		}
		if i > 0 {
			allowed = without(allowed, without(allowed, values))
		}
		values = allowed
	}
	return values, len(lists) > 0
}

// without returns the items of list that others lacks.
func without(list, others []string) []string {
	held := map[string]bool{}
	for _, item := range others {
		held[item] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return held[item] })
}

// split returns a choice for each listed value, or else for each type.
func (c choice) split() (each []choice) {
	values, listed := c.values()
	for _, value := range values {
		each = append(each, c.with(map[string]gjson.Result{"const": gjson.Parse(value)}))
	}
	for _, t := range c.types() {
		if !listed && (t != "integer" || !slices.Contains(c.types(), "number")) {
			each = append(each, c.with(map[string]gjson.Result{"type": gjson.Parse(`"` + t + `"`)}))
		}
	}
	return each
}

func (c choice) required() (names []string) {
	for _, list := range c.keywords["required"] {
		for _, name := range list.Array() {
			names = append(names, name.Str)
		}
	}
	return ordered.Distinct(names)
}

// properties returns the schema of each property that some part declares.
func (c choice) properties() map[string]schema {
	all, declared := map[string]schema{}, make([]map[string]gjson.Result, len(c.parts))
	for i, part := range c.parts {
		declared[i] = part.Get("properties").Map()
		for name, property := range declared[i] {
			all[name] = append(all[name], property)
		}
	}
	for i, part := range c.parts {
		if others := part.Get("additionalProperties"); others.Exists() && !part.Get("patternProperties").Exists() {
			for name := range all {
				if !declared[i][name].Exists() {
					all[name] = append(all[name], others)
				}
			}
		}
	}
	return all
}

// exclusive reports whether it is plain that no value fits two of the branches.
func (d document) exclusive(branches []gjson.Result, refs []string) bool {
	var earlier []choice
	for _, branch := range branches {
		choices := d.expand([]choice{{}}, schema{branch}, append(slices.Clip(refs), ""))
		if !d.apart(earlier, choices, refs) {
			return false
		}
		earlier = append(earlier, choices...)
	}
	return true
}

// apart reports whether no value fits both sides, by its type, its listed values, or those of a required property.
func (d document) apart(as, bs []choice, refs []string) bool {
	differ := func(a, b choice) bool {
		inA, listedA := a.values()
		inB, listedB := b.values()
		return len(without(a.types(), b.types())) == len(a.types()) || listedA && listedB && len(without(inA, inB)) == len(inA)
	}
	all := func(as, bs []choice, holds func(a, b choice) bool) bool {
		return !slices.ContainsFunc(as, func(a choice) bool { return slices.ContainsFunc(bs, func(b choice) bool { return !holds(a, b) }) })
	}
	expand := func(s schema) []choice { return d.expand([]choice{{}}, s, slices.Concat(refs, []string{"", "", ""})) }
	return all(as, bs, func(a, b choice) bool {
		if differ(a, b) || len(without(without(a.types(), []string{"object"}), b.types())) < len(without(a.types(), []string{"object"})) {
			return differ(a, b)
		}
		inA, inB := a.properties(), b.properties()
		return slices.ContainsFunc(append(a.required(), b.required()...), func(name string) bool { return all(expand(inA[name]), expand(inB[name]), differ) })
	})
}

// An equality compares two schemas as they are written, but that it follows
// references and leaves out what only describes.
type equality struct {
	before, after document
	// assumed holds the pairs of references that are being compared, or have been.
	assumed map[[2]string]bool
}

func (e equality) schemas(a, b gjson.Result) bool {
	switch {
	case a.IsArray() && b.IsArray():
		return slices.EqualFunc(a.Array(), b.Array(), e.schemas)
	case !a.IsObject() || !b.IsObject():
		return canon.Equal(a.Raw, b.Raw)
	}
	was, is := a.Map(), b.Map()
	return !slices.ContainsFunc(ordered.Keys(was, is), func(keyword string) bool { return !e.keyword(keyword, was[keyword], is[keyword]) })
}

func (e equality) keyword(keyword string, a, b gjson.Result) bool {
	switch keyword {
	case "description", "title", "examples", "$comment", "$defs", "definitions", "discriminator":
		return true
	case "enum", "const", "default", "dependentRequired":
		return canon.Equal(a.Raw, b.Raw)
	case "properties", "patternProperties", "dependentSchemas", "dependencies":
		was, is := a.Map(), b.Map()
		return !slices.ContainsFunc(ordered.Keys(was, is), func(name string) bool { return !e.schemas(was[name], is[name]) })
	case "$ref", "$dynamicRef", "$recursiveRef":
		was, foundA := e.before.resolve(a)
		is, foundB := e.after.resolve(b)
		if keyword != "$ref" || !foundA || !foundB {
			// Where it leads is not known, so a change to anything that it could lead to counts.
			return a.Raw == b.Raw && (strings.Contains(a.Str, "://") && !e.before.root.Get("$id").Exists() || canon.Equal(e.before.root.Raw, e.after.root.Raw))
		}
		if e.assumed[[2]string{a.Str, b.Str}] {
			return true
		}
		e.assumed[[2]string{a.Str, b.Str}] = true
		return e.schemas(was, is)
	}
	return e.schemas(a, b)
}
