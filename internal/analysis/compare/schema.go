package compare

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
)

// A schemaDiff compares two JSON Schemas by the values that they admit. An input
// must still admit what callers sent, and an output may give only what they were
// promised. A change that it cannot show to be harmless counts as breaking.
//
// It assumes that nobody sends a property that their schema does not speak of.
type schemaDiff struct {
	output        bool
	before, after document
	list          []Change
	// met holds the pairs of schemas with references that are being compared, or
	// have been, so that a recursion ends. order lists them, to take a trial back.
	met   map[string]bool
	order []string
	depth int
	steps int
}

// These bound the walk; whatever lies beyond counts as breaking.
const maxDepth, maxSteps = 64, 200_000

func (c *changeList) schemas(name string, before, after gjson.Result) {
	s := &schemaDiff{output: name == "output", before: document{before}, after: document{after}, met: map[string]bool{}}
	was, is := s.before.choices(schema{before}), s.after.choices(schema{after})
	lost := func(has func(choice) bool) bool {
		return slices.ContainsFunc(was, has) && !slices.ContainsFunc(is, has)
	}
	if lost(func(c choice) bool { return len(c.properties()) > 0 }) || lost(func(c choice) bool { return c.written("type") != "" }) {
		c.add(Breaking, before.Raw, after.Raw, "the %s schema was emptied", name)
		return
	}
	s.walk(name, schema{before}, schema{after})
	for _, change := range ordered.Distinct(s.list) {
		c.add(change.Tier, change.Before, change.After, "%s", change.What)
	}
	if len(s.list) == 0 {
		c.add(Compatible, "", "", "the %s schema is written differently", name)
	}
}

func (s *schemaDiff) add(tier Tier, before, after, format string, args ...any) {
	s.list = append(s.list, Change{Tier: tier, What: fmt.Sprintf(format, args...), Before: before, After: after})
}

// addByEffect adds a change that may refuse old values, admit new ones, or both.
func (s *schemaDiff) addByEffect(narrows, widens bool, before, after, format string, args ...any) {
	tier := Compatible
	if narrows && !s.output || widens && s.output {
		tier = Breaking
	}
	s.add(tier, before, after, format, args...)
}

func (s schema) String() string {
	if len(s) == 1 {
		return s[0].Raw
	}
	var parts []string
	for _, part := range s {
		parts = append(parts, part.Raw)
	}
	if parts == nil {
		return ""
	}
	return wire.Object("allOf", wire.Array(parts...))
}

func (s *schemaDiff) walk(path string, before, after schema) {
	was, is := before.String(), after.String()
	if pair := was + "\x00" + is; !strings.Contains(pair, `ef"`) && canon.Equal(was, is) || s.met[pair] { // $ref and $dynamicRef end so
		return
	} else if strings.Contains(pair, `"$ref"`) {
		s.met[pair], s.order = true, append(s.order, pair)
	}
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > maxDepth || s.steps > maxSteps {
		s.add(Breaking, "", "", "%s is too involved to compare", path)
		return
	}
	possible := func(all []choice) []choice {
		return slices.DeleteFunc(all, func(c choice) bool { return len(c.types()) == 0 })
	}
	olds, news := possible(s.before.choices(before)), possible(s.after.choices(after))
	if len(olds) == 1 && len(news) == 1 {
		s.choice(path, olds[0], news[0])
	} else if len(olds)+len(news) > 0 {
		s.union(path, olds, news, was, is)
	}
}

// union finds for each choice that must be kept one on the other side that keeps it.
func (s *schemaDiff) union(path string, olds, news []choice, was, is string) {
	kept, keepers := olds, news
	if s.output {
		kept, keepers = news, olds
	}
	used := make([]bool, len(keepers))
	for _, c := range kept {
		list, order := len(s.list), len(s.order)
		if s.keep(path, c, keepers, used) {
			continue
		}
		nearest := slices.Clone(s.list[list:])
		// Several choices may keep it between them.
		s.takeBack(list, order)
		if each := c.split(); len(each) > 1 && len(keepers) > 1 && !slices.ContainsFunc(each, func(part choice) bool { return !s.keep(path, part, keepers, used) }) {
			continue
		}
		s.takeBack(list, order)
		s.list = append(s.list, nearest...)
		if len(nearest) == 0 {
			s.add(Breaking, was, is, "%s changed", path)
			return
		}
	}
	if slices.Contains(used, false) {
		s.add(Compatible, was, is, "%s changed", path)
	}
}

// keep compares a choice with the keeper that it is nearest to, among those of its types, and reports whether nothing breaks.
func (s *schemaDiff) keep(path string, c choice, keepers []choice, used []bool) bool {
	compare := func(keeper choice) {
		if s.output {
			s.choice(path, keeper, c)
		} else {
			s.choice(path, c, keeper)
		}
	}
	list, order, best := len(s.list), len(s.order), -1
	var least [2]int
	var found []Change
	var met []string
	for i, keeper := range keepers {
		if len(without(c.types(), keeper.types())) == len(c.types()) || s.steps > maxSteps {
			continue
		}
		compare(keeper)
		cost := [2]int{0, len(s.list) - list}
		for _, change := range s.list[list:] {
			if change.Tier == Breaking {
				cost[0]++
			}
		}
		if best < 0 || slices.Compare(cost[:], least[:]) < 0 {
			best, least, found, met = i, cost, slices.Clone(s.list[list:]), slices.Clone(s.order[order:])
		}
		s.takeBack(list, order)
		if cost[1] == 0 {
			break
		}
	}
	if best < 0 {
		return false
	}
	s.list, s.order, used[best] = append(s.list, found...), append(s.order, met...), true
	for _, pair := range met {
		s.met[pair] = true
	}
	return least[0] == 0
}

func (s *schemaDiff) takeBack(list, order int) {
	for _, pair := range s.order[order:] {
		delete(s.met, pair)
	}
	s.list, s.order = s.list[:list], s.order[:order]
}

// appliesTo gives the keywords that say nothing of a value of another type.
var appliesTo = map[string]string{
	"string":  "minLength maxLength pattern",
	"integer": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
	"array":   "items prefixItems additionalItems unevaluatedItems minItems maxItems uniqueItems contains",
	"object":  "properties additionalProperties patternProperties unevaluatedProperties propertyNames required minProperties maxProperties",
}

func (s *schemaDiff) choice(path string, a, b choice) {
	s.steps++
	s.typesAndValues(path, a, b)
	common := without(a.types(), without(a.types(), b.types()))
	if slices.Contains(common, "number") {
		common = append(common, "integer")
	}
	skipped := strings.Fields("type enum const properties additionalProperties required")
	for t, keywords := range appliesTo {
		if !slices.Contains(common, t) {
			skipped = append(skipped, strings.Fields(keywords)...)
		}
	}
	if slices.Equal(common, []string{"null"}) {
		skipped = append(skipped, "format")
	}
	if slices.Contains(common, "object") {
		s.object(path, a, b)
	}
	for _, keyword := range without(ordered.Keys(a.keywords, b.keywords), skipped) {
		s.keyword(path, keyword, a, b)
	}
}

func (s *schemaDiff) typesAndValues(path string, a, b choice) {
	was, wasListed := a.values()
	is, isListed := b.values()
	narrows, widens := isListed && (!wasListed || len(without(was, is)) > 0), wasListed && (!isListed || len(without(is, was)) > 0)
	if narrows || widens {
		s.addByEffect(narrows, widens, a.written("const", "enum"), b.written("const", "enum"), "%s: enum changed", path)
	}
	narrows, widens = len(without(a.types(), b.types())) > 0, len(without(b.types(), a.types())) > 0
	if (narrows || widens) && (!wasListed || !isListed) {
		s.addByEffect(narrows, widens, a.written("type"), b.written("type"), "%s: type changed", path)
	}
}

func (s *schemaDiff) keyword(path, keyword string, from, to choice) {
	as, bs, a, b := from.keywords[keyword], to.keywords[keyword], from.written(keyword), to.written(keyword)
	changed := func(narrows, widens bool) { s.addByEffect(narrows, widens, a, b, "%s: %s changed", path, keyword) }
	// lacks reports whether one side has a condition that none of the other side's implies.
	lacks := func(these, those []gjson.Result, implies func(this, that gjson.Result) bool) bool {
		return slices.ContainsFunc(those, func(that gjson.Result) bool {
			return !slices.ContainsFunc(these, func(this gjson.Result) bool { return implies(this, that) })
		})
	}
	same := func(a, b gjson.Result) bool {
		return equality{s.before, s.after, map[[2]string]bool{}}.keyword(keyword, a, b)
	}
	narrows, widens := false, false
	switch {
	case among("description title examples $comment", keyword):
		if !slices.EqualFunc(as, bs, func(a, b gjson.Result) bool { return canon.Equal(a.Raw, b.Raw) }) {
			s.add(Description, schemaText(as), schemaText(bs), "%s: %s changed", path, keyword)
		}
	case keyword == "items" && !slices.ContainsFunc(slices.Concat(as, bs), gjson.Result.IsArray) && !positional(from) && !positional(to):
		s.walk(path+"[]", as, bs)
	case among("minimum exclusiveMinimum minLength minItems minProperties", keyword):
		narrows, widens = lacks(as, bs, atLeast), lacks(bs, as, atLeast)
	case among("maximum exclusiveMaximum maxLength maxItems maxProperties", keyword):
		atMost := func(this, that gjson.Result) bool { return atLeast(that, this) }
		narrows, widens = lacks(as, bs, atMost), lacks(bs, as, atMost)
	case keyword == "nullable": // OpenAPI's, which many validators follow; unlike a condition, it admits more
		narrows, widens = a == "true" && b != "true", b == "true" && a != "true"
	case keyword == "default" || among("$schema $id $anchor deprecated readOnly writeOnly", keyword) || strings.HasPrefix(keyword, "x-"):
		if !canon.Equal(a, b) { // a caller that leaves an argument out now gets something else
			changed(keyword == "default" && a != "", keyword == "default" && a != "")
		}
	default:
		narrows, widens = lacks(as, bs, same), lacks(bs, as, func(b, a gjson.Result) bool { return same(a, b) })
		// These change what the keywords beside them mean.
		if among("prefixItems patternProperties if then else contains minContains", keyword) && narrows != widens {
			narrows, widens = true, true
		}
	}
	if narrows || widens {
		changed(narrows, widens)
	}
}

// schemaText shows the values that the parts of a schema give one keyword.
func schemaText(values []gjson.Result) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, v.Raw)
	}
	return strings.Join(texts, ", ")
}

// positional reports whether items covers only some of an array.
func positional(c choice) bool { return c.written("prefixItems", "unevaluatedItems") != "" }

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// atLeast compares numbers by their digits. What is no number is at least only itself.
func atLeast(a, b gjson.Result) bool {
	const bits = 256
	x, _, errA := big.ParseFloat(a.Raw, 10, bits, big.ToNearestEven)
	y, _, errB := big.ParseFloat(b.Raw, 10, bits, big.ToNearestEven)
	return a.Raw == b.Raw || cmp.Or(errA, errB) == nil && x.Cmp(y) >= 0
}

func (s *schemaDiff) object(path string, a, b choice) {
	was, is := a.properties(), b.properties()
	others := schema(a.keywords["additionalProperties"])
	// An object that declares nothing, below the arguments themselves, is for any properties.
	open := a.written("properties") == "" && s.depth > 1 || len(others) > 0 && others[0].IsObject()
	for _, name := range ordered.Keys(was, is) {
		switch at := path + "." + name; {
		case is[name] == nil:
			s.add(Breaking, was[name].String(), "", "%s is gone", at)
		case was[name] != nil:
			s.walk(at, was[name], is[name])
		case a.written("patternProperties") != "" || s.output && a.written("unevaluatedProperties") != "":
			s.add(Breaking, "", is[name].String(), "%s is new, where other rules applied", at)
		case s.output && len(s.before.choices(others)) == 0:
			s.add(Breaking, "", is[name].String(), "%s is new, and no other property was allowed", at)
		default:
			s.add(Compatible, "", is[name].String(), "%s is new", at)
			if s.output && len(others) > 0 || !s.output && (open || slices.Contains(a.required(), name)) {
				list := len(s.list)
				s.walk(at, others, is[name])
				s.list = append(s.list[:list], slices.DeleteFunc(s.list[list:], func(c Change) bool { return c.Tier != Breaking })...)
			}
		}
	}
	s.walk(path+".*", others, b.keywords["additionalProperties"])
	for _, name := range without(b.required(), a.required()) {
		s.addByEffect(true, false, "", "", "%s.%s is now required", path, name)
	}
	for _, name := range without(a.required(), b.required()) {
		s.addByEffect(false, true, "", "", "%s.%s is no longer required", path, name)
	}
}
