package compare

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

// A schemaDiff compares two JSON Schemas by the values that they admit. A change
// that it cannot show to be harmless counts as breaking.
type schemaDiff struct {
	*changeList
	narrowed, widened Tier
	depth             int
}

// maxDepth bounds the walk; whatever differs below it counts as breaking.
const maxDepth = 64

func (s schemaDiff) root(name string, before, after gjson.Result) {
	if len(before.Get("properties").Map()) > 0 && len(after.Get("properties").Map()) == 0 || before.Get("type").Exists() && !after.Get("type").Exists() {
		s.add(Breaking, before.Raw, after.Raw, "the %s schema was emptied", name)
		return
	}
	s.walk(name, before, after)
}

func (s schemaDiff) walk(path string, before, after gjson.Result) {
	if canon.Equal(before.Raw, after.Raw) {
		return
	}
	s.depth++
	if !before.IsObject() || !after.IsObject() || s.depth > maxDepth {
		s.addByEffect(!admitsAll(after), !admitsAll(before), before, after, path+" changed")
		return
	}
	was, is := before.Map(), after.Map()
	for _, keyword := range ordered.Keys(was, is) {
		if !canon.Equal(was[keyword].Raw, is[keyword].Raw) {
			s.keyword(path, keyword, was[keyword], is[keyword])
		}
	}
}

func admitsAll(schema gjson.Result) bool {
	return !schema.Exists() || schema.Type == gjson.True || schema.IsObject() && len(schema.Map()) == 0
}

func (s schemaDiff) keyword(path, keyword string, a, b gjson.Result) {
	what := path + ": " + keyword + " changed"
	switch keyword {
	case "description", "title", "examples", "$comment":
		s.add(Description, a.Raw, b.Raw, "%s", what)
	case "properties", "$defs", "definitions":
		s.properties(path, a.Map(), b.Map())
	case "items":
		s.walk(path+"[]", a, b)
	case "additionalProperties":
		s.walk(path+".*", a, b)
	case "required":
		s.required(path, a, b)
	case "type", "enum", "anyOf", "oneOf":
		s.addByEffect(excludes(keyword, b, a), excludes(keyword, a, b), a, b, what)
	case "minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties":
		s.addByEffect(b.Exists() && (!a.Exists() || less(a, b)), a.Exists() && (!b.Exists() || less(b, a)), a, b, what)
	case "maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties":
		s.addByEffect(b.Exists() && (!a.Exists() || less(b, a)), a.Exists() && (!b.Exists() || less(a, b)), a, b, what)
	case "default":
		// A caller that leaves the argument out now gets something else.
		s.addByEffect(a.Exists(), a.Exists(), a, b, what)
	case "$schema", "$id", "deprecated", "readOnly", "writeOnly":
		s.add(Compatible, a.Raw, b.Raw, "%s", what)
	default:
		constrains := !strings.HasPrefix(keyword, "x-")
		s.addByEffect(constrains && b.Exists(), constrains && a.Exists(), a, b, what)
	}
}

// addByEffect adds a change that may refuse old values, admit new ones, or both.
func (s schemaDiff) addByEffect(narrows, widens bool, before, after gjson.Result, what string) {
	tier := Compatible
	if narrows && s.narrowed == Breaking || widens && s.widened == Breaking {
		tier = Breaking
	}
	s.add(tier, before.Raw, after.Raw, "%s", what)
}

func (s schemaDiff) properties(path string, before, after map[string]gjson.Result) {
	for _, name := range ordered.Keys(before, after) {
		switch a, b := before[name], after[name]; {
		case !b.Exists():
			s.add(Breaking, a.Raw, "", "%s.%s is gone", path, name)
		case !a.Exists():
			s.add(Compatible, "", b.Raw, "%s.%s is new", path, name)
		default:
			s.walk(path+"."+name, a, b)
		}
	}
}

func (s schemaDiff) required(path string, before, after gjson.Result) {
	for _, name := range missing(before, after) {
		s.add(s.narrowed, "", "", "%s.%s is now required", path, name.Str)
	}
	for _, name := range missing(after, before) {
		s.add(s.widened, "", "", "%s.%s is no longer required", path, name.Str)
	}
}

// excludes reports whether the choices of a leave out one of b's. No list at
// all is every choice.
func excludes(keyword string, a, b gjson.Result) bool {
	return a.Exists() && (!b.Exists() || slices.ContainsFunc(missing(a, b), func(choice gjson.Result) bool {
		return keyword != "type" || choice.Str != "integer" || len(missing(a, gjson.Parse(`"number"`))) > 0
	}))
}

// missing returns the items of wanted that list lacks.
func missing(list, wanted gjson.Result) []gjson.Result {
	held := map[string]bool{}
	for _, item := range list.Array() {
		held[canon.JSON(item.Raw, canon.Ignore{})] = true
	}
	return slices.DeleteFunc(wanted.Array(), func(item gjson.Result) bool { return held[canon.JSON(item.Raw, canon.Ignore{})] })
}

// less compares numbers by their digits. What is no number is both less and
// greater, and so breaks either way.
func less(a, b gjson.Result) bool {
	const bits = 256
	x, _, errA := big.ParseFloat(a.Raw, 10, bits, big.ToNearestEven)
	y, _, errB := big.ParseFloat(b.Raw, 10, bits, big.ToNearestEven)
	return cmp.Or(errA, errB) != nil || x.Cmp(y) < 0
}
