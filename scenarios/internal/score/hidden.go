package score

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// A truth is what a text with placeholders shows of the text before redaction.
// No key is asked, so it is the same for every user.
type truth uint8

// Of several that must all hold, the least counts; of several of which one must, the greatest.
const (
	no truth = iota
	unknown
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

// unknownIf is the truth of what does not hold as far as can be seen.
func unknownIf(hidden bool) truth {
	if hidden {
		return unknown
	}
	return no
}

func (t truth) not() truth { return yes - t }

const turnsOnHidden = " turns on text that is hidden"

// hidden fails the check because it turns on a redacted value.
func (v *verdict) hidden(format string, args ...any) {
	v.lacks(format+turnsOnHidden, args...).
		hint("run it live, write a made-up value in place of the placeholder in the fixture, or list its key under redact.keep if it is no secret")
}

// shownParts returns the text before, between and after the placeholders. The
// quotes right around one are left out, as they are added where it was a number.
func shownParts(text string) (parts []string) {
	for _, placeholder := range redact.Placeholders(text) {
		before, after, _ := strings.Cut(text, placeholder)
		escapes := after[:len(after)-len(strings.TrimLeft(after, `\`))]
		if quote := escapes + `"`; strings.HasSuffix(before, quote) && strings.HasPrefix(after, quote) {
			before, after = strings.TrimSuffix(before, quote), after[len(quote):]
		}
		parts, text = append(parts, before), after
	}
	return append(parts, text)
}

func textContains(text, part string) truth {
	shown := shownParts(text)
	if slices.ContainsFunc(shown, func(s string) bool { return strings.Contains(s, part) }) {
		return yes
	}
	return unknownIf(len(shown) > 1 || redact.HasPlaceholder(part))
}

func textEquals(text, want string) truth {
	shown := shownParts(text)
	switch {
	case redact.HasPlaceholder(want):
		return unknown
	case len(shown) == 1:
		return truthOf(text == want)
	}
	rest, fits := strings.CutPrefix(want, shown[0])
	for i := 1; fits && i < len(shown)-1; i++ {
		_, rest, fits = strings.Cut(rest, shown[i])
	}
	return unknownIf(fits && strings.HasSuffix(rest, shown[len(shown)-1]))
}

// textMatches takes only a match that needs nothing of a placeholder, not even
// that a line or a word ends beside it.
func textMatches(text string, re *regexp.Regexp) truth {
	shown := shownParts(text)
	if len(shown) == 1 {
		return truthOf(re.MatchString(text))
	}
	parsed, _ := syntax.Parse(re.String(), syntax.Perl) // it has compiled
	looksBack, looksOn := looksAt(parsed, syntax.OpBeginLine, syntax.OpBeginText), looksAt(parsed, syntax.OpEndLine, syntax.OpEndText)
	for i, part := range shown {
		for _, match := range re.FindAllStringIndex(part, -1) {
			if (i == 0 || match[0] > 0 || !looksBack) && (i == len(shown)-1 || match[1] < len(part) || !looksOn) {
				return yes
			}
		}
	}
	return unknown
}

// looksAt reports whether an expression has one of the anchors, or a word boundary.
func looksAt(re *syntax.Regexp, anchors ...syntax.Op) bool {
	return slices.Contains(anchors, re.Op) || re.Op == syntax.OpWordBoundary || re.Op == syntax.OpNoWordBoundary ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return looksAt(sub, anchors...) })
}

func jsonEquals(got, want gjson.Result) truth {
	switch {
	case redact.HasPlaceholder(want.Raw):
		return unknown
	case !redact.HasPlaceholder(got.Raw):
		return truthOf(canon.Equal(got.Raw, want.Raw))
	case got.Type == gjson.String && want.Type == gjson.String:
		return textEquals(got.Str, want.Str)
	case got.Type == gjson.String:
		return unknownIf(want.Type == gjson.Number && redact.DigestOf(got.Str) != "")
	case got.IsArray() != want.IsArray(), got.IsObject() != want.IsObject():
		return no
	}
	gots, wants := membersOf(got), membersOf(want)
	all := min(unknown, truthOf(len(gots) == len(wants)))
	for key, member := range gots {
		if wanted, ok := wants[key]; ok {
			all = min(all, jsonEquals(member, wanted))
		} else if !redact.HasPlaceholder(key) {
			return no
		}
	}
	return all
}

// membersOf returns an object's members by key, or a list's by index.
func membersOf(v gjson.Result) map[string]gjson.Result {
	members := map[string]gjson.Result{}
	v.ForEach(func(key, member gjson.Result) bool {
		members[key.String()] = member
		return true
	})
	return members
}

// hiddenIn reports whether a decoded value has a placeholder in some key, and in some string.
func hiddenIn(value any) (inKey, inString bool) {
	visit := func(member any) {
		key, text := hiddenIn(member)
		inKey, inString = inKey || key, inString || text
	}
	switch v := value.(type) {
	case string:
		return false, redact.HasPlaceholder(v)
	case []any:
		for _, item := range v {
			visit(item)
		}
	case map[string]any:
		for key, member := range v {
			inKey = inKey || redact.HasPlaceholder(key)
			visit(member)
		}
	}
	return inKey, inString
}
