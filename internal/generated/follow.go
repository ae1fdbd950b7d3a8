package generated

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Follow returns a masked request with this session's values. For one that this
// session has not given, the recorded value stands from then on.
func (m *Matcher) Follow(masked Masked) string {
	return masked.Template(func(v *Value, _ bool) string {
		if _, bound := m.values[v.identity()]; !bound {
			m.bind(v.mask, v.text)
			m.assumed[v.identity()] = true
		}
		return m.values[v.identity()]
	}, func(text string) string { return text })
}

// Template returns the request with what text gives for each value that it uses.
// That is told whether the value is a JSON number, and number turns it into JSON.
// The call must have been masked with no Local.
func (c Masked) Template(text func(v *Value, number bool) string, number func(string) string) string {
	return rewrite(gjson.Parse(c.Request), place{}, func(_ place, v gjson.Result) string {
		masks, between := split(v.Str)
		var out strings.Builder
		for i, m := range masks {
			used := c.Uses[slices.IndexFunc(c.Uses, func(v *Value) bool { return v.identity() == m.identity() })]
			if m.number {
				return number(text(used, true))
			}
			out.WriteString(between[i] + text(used, false))
		}
		if v.Type != gjson.String {
			return v.Raw
		}
		return requote(v, unescape(out.String()+between[len(masks)]))
	})
}

// Given returns what this session's answers gave in the place of a value, or "" if they gave nothing.
func (m *Matcher) Given(v *Value) string {
	if m.assumed[v.identity()] {
		return ""
	}
	return m.values[v.identity()]
}

// IsTime reports whether the value is a time, and so names no record.
func (v *Value) IsTime() bool { return isTime(v.kind) }

// KeepStored has each id that a recorded call only read stand for itself, if the other call's answer
// still holds it. It is then a stored record's, and another id in its place is another record.
func (m *Matcher) KeepStored(recorded Masked, got Call) {
	const shortest = 8
	var held Stored
	for _, v := range recorded.Gives {
		if _, bound := m.values[v.identity()]; bound || v.Made || v.IsTime() || len(v.text) < shortest {
			continue
		}
		if held == nil {
			held = Stored{}
			held.Add(got.Call)
		}
		if held[v.text] {
			m.bind(v.mask, v.text)
		}
	}
}

// noteWords gives note a text, and each of its words with and without its prefix.
func noteWords(text string, note func(string)) {
	note(text)
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r > 'z' || !inWord(byte(r)) }) {
		note(word)
		note(word[prefixEnd(word):])
	}
}

// In returns the values of a session that a masked answer holds. They are looked up by their Mask.
func In(answer string, values map[string]*Value) (held []*Value) {
	masks, _ := split(answer)
	for _, m := range masks {
		if v := values[m.identity().String()]; v != nil {
			held = append(held, v)
		}
	}
	return held
}

// Mask returns what stands for the value in a text.
func (v *Value) Mask() string { return v.identity().String() }

// Origin returns the path at which the masked answer gave a value, and the masked text there, if any.
func (c Masked) Origin(v *Value) (path, text string) {
	return v.at.path, leafAt(c.Answer, v.at.path).Str
}

// MatchAt learns what the masks of an Origin stand for in a call's answer.
func (m *Matcher) MatchAt(path, text string, got Call) {
	m.call = got
	m.match(gjson.Result{Type: gjson.String, Str: text}, leafAt(Answer(got.Call), path), place{})
}

func leafAt(answer, path string) (found gjson.Result) {
	rewrite(gjson.Parse(answer), place{}, func(at place, leaf gjson.Result) string {
		if at.path == path && !at.isKey {
			found = leaf
		}
		return leaf.Raw
	})
	return found
}
