package generated

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// A counter is an id that is a plain number. The same number is also a count, a
// price or another thing's id, so each use is judged by its label.

// isWholeNumber reports whether text[i:end] is digits that are no part of a decimal or a version.
func isWholeNumber(text string, i, end int) bool {
	return only(text[i:end], digits) && (i < 2 || text[i-1] != '.' || !isDigit(text[i-2])) &&
		(end+1 >= len(text) || text[end] != '.' || !isDigit(text[end+1]))
}

// latest returns the last counter with that number whose thing fits.
func (s *session) latest(number string, fits func(*Value) bool) *Value {
	for _, v := range slices.Backward(s.counters[number]) {
		if fits(v) {
			return v
		}
	}
	return nil
}

func (s *session) isFixed(number, thing string) bool {
	return slices.ContainsFunc(s.fixed[number], func(other string) bool { return other == thing || other == "" || thing == "" })
}

func (s *session) fix(number, thing string) {
	if !slices.Contains(s.fixed[number], thing) {
		s.fixed[number] = append(s.fixed[number], thing)
	}
}

// discoverCounter learns the number that a write gives to what it has made.
func (s *session) discoverCounter(at place, text string, start, end int, l label, prefixed bool) {
	number, thing := text[start:end], l.thing(s.tool)
	later := s.sentLater("#" + number)
	said := l.id || later && (l.handle || l.made) || l.made && (prefixed || l.noun != "" && s.tool.mentions(l.noun) && s.tool.has(makingVerbs))
	switch {
	case !l.id && !later && (among(amountWords, l.noun) || hasUnit(text, end)):
	case said && isRare(number) && s.sent[number] && slices.Contains(parts(Request(s.call.Call)), number):
		s.fix(number, thing) // the caller chose it
	case !said || s.counterInAnswer(number, l) != nil && !s.makesAnother(number, thing):
	case at.masked && later || s.writes && (l.isOwn(s.tool) || prefixed && l.made) && !s.isFixed(number, thing):
		kind := strings.TrimPrefix(thing+"-id", "-")
		if only(number, "0") {
			kind += orZero
		}
		v := s.newValue(kind, at, text, start, end)
		v.thing, s.counters[number] = thing, append(s.counters[number], v)
	case l.id && (!prefixed || !later || !s.writes): // that one may yet be handed back
		s.fix(number, thing)
	}
}

// hasUnit reports whether the number that ends at text[end] is an amount of what comes next, as in "12 bytes".
func hasUnit(text string, end int) bool {
	if !strings.HasPrefix(text[end:], " ") {
		return strings.HasPrefix(text[end:], "%")
	}
	word := strings.ToLower(text[end+1 : span(text, end+1, isAlnum)])
	return among("usd eur gbp jpy kb mb gb kg ms", word) || len(word) > 3 && strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us")
}

// makesAnother reports whether the call makes a thing that has the number of one of another kind.
func (s *session) makesAnother(number, thing string) bool {
	return s.writes && s.tool.has(makingVerbs) && s.tool.mentions(thing) &&
		s.latest(number, func(v *Value) bool { return v.thing == thing || v.Call == s.index }) == nil
}

func (s *session) counterInAnswer(number string, l label) *Value {
	if len(s.counters[number]) == 0 {
		return nil
	}
	thing := l.thing(s.tool)
	if v := s.latest(number, func(v *Value) bool { return v.thing == thing }); v != nil && (l.id || l.noun != "" || l.last(0) == "number") {
		return v
	}
	return s.latest(number, func(v *Value) bool {
		echoed := (slices.Contains(s.uses, v) || v.Call == s.index) && (l.noun == "" || l.noun == v.thing)
		return l.id && (echoed || (thing == "" || v.thing == "" || isRare(number)) && !s.isFixed(number, thing)) || v.thing != "" && l.last(0) == v.thing && l.noun != ""
	})
}

// isRare reports whether two things are unlikely to have this number by chance, as the first few of each kind do.
func isRare(number string) bool { return len(number) > 1 }

// counterInText returns the counter that a text means, though no word says so, as in "Deleted 7."
// If it is really a count, a change to it is still seen.
func (s *session) counterInText(text string, i, end int) *Value {
	number, counts := text[i:end], strings.HasSuffix(text[end:span(text, min(end+1, len(text)), isAlnum)], "s")
	listed := strings.HasSuffix(text[:i], "[") && strings.HasPrefix(text[end:], "]")
	return s.latest(number, func(v *Value) bool {
		return number != text && (listed || isRare(number) || !counts && slices.Contains(s.uses, v))
	})
}

// counterInRequest returns the counter that an argument means, if any. Whole marks a number that is all of the argument.
func (s *session) counterInRequest(number string, l label, whole bool) *Value {
	thing, id := l.thing(s.tool), l.id || whole && (l.handle || among("parent child", l.last(0)))
	v := s.latest(number, func(v *Value) bool {
		return id && v.thing == thing || v.thing != "" && l.last(0) == v.thing && (whole || l.noun != "")
	})
	// The id that get_user takes is a user's, but that of add_comment may be anything's.
	aboutItself := s.tool.subject() != "" && s.tool.has("get read fetch show update edit delete remove") && !strings.HasSuffix(s.call.Target, "s")
	if inURI := s.call.Method == trace.ReadResource && isRare(number); v == nil && (id || inURI) && !s.isFixed(number, thing) {
		v = s.latest(number, func(v *Value) bool { return v.thing == "" || l.noun == "" && !aboutItself || isRare(number) })
	}
	if v == nil && l.id {
		s.fix(number, thing)
	}
	return v
}
