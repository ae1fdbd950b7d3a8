package redact

import "strings"

// holdsSecret tells a secret at s[start:end] from prose and from source code.
func (p pair) holdsSecret(s string, start, end int) bool {
	v := s[start:end]
	if p.certain {
		return !isCode(v) || p.query && at(v, 0, alnum)
	}
	name := strings.TrimLeft(v, "&*!$@-")
	switch {
	case isCode(name), len(name) < 4, p.tight && p.sign == ':' && wordLike(v):
		return false
	case p.sign == '=' && !p.tight && isExpression(name):
		return false
	case only(name, digit|dot):
		return only(name, digit) && (p.kind == password || len(name) >= 8)
	case !only(name, identifier|dot):
		mixed := some(name, digit) && some(name, letter)
		return !isLocation(v) && (mixed || at(name, 0, alnum) && (p.kind == password || len(name) >= 8))
	case isVariable(name) && some(name, underscore) && SecretName(name) && p.sign == '=' && !p.tight:
		return false
	case random(name), len(name) >= 16 && digits(strings.TrimRight(name, "0123456789")) >= 3:
		return true
	}
	return p.isValue(s, name, end)
}

// isValue decides on a word, ending at end, that could also name a variable.
func (p pair) isValue(s, name string, end int) bool {
	inCode := has(s, end, ',') && !some(name, digit) || has(s, end, ')') || has(s, end, ';') && !p.tight
	switch {
	case inCode, SecretName(name) && !some(name, digit), some(name, dot), commonWord(name):
		return false
	case some(name, digit):
		return p.kind == password || p.tight || len(name) >= 8
	case p.sign == ' ':
		return p.kind == password && !isVariable(name) && (endsLine(s, end) || has(s, end+1, '-'))
	case p.sign == '=':
		return p.tight && (p.kind == password || len(name) >= 12)
	}
	return p.kind == password && endsLine(s, end) && !has(s, end, '.')
}

// isCode reports whether v starts as a call, an index, a literal or a template does.
func isCode(v string) bool {
	next := skip(v, 0, identifier|dot)
	if next == len(v) {
		return false
	}
	switch rest := v[next:]; rest[0] {
	case '(', '[', '{', '<':
		// A password may hold a bracket too, but not after a name alone.
		return next == 0 || digits(v) < 2 || some(v[:next], dot|underscore) || strings.ContainsAny(rest, ")]}>") && !random(v)
	case '$', '#':
		return has(v, next-1, '.') || has(rest, 1, '{') || has(rest, 1, '(')
	case '%':
		return next == 0 && !some(rest, digit)
	default:
		return strings.HasPrefix(rest, "->") || strings.HasPrefix(rest, "::") || strings.HasPrefix(rest, "?.")
	}
}

// isExpression reports whether v, after "key = ", is more likely code than the
// value in an INI file.
func isExpression(v string) bool {
	const longestNumber = len("0x0123456789abcdef")
	return strings.HasPrefix(v, "0x") && len(v) <= longestNumber || strings.ContainsAny(v, "({") ||
		at(v, 0, digit) && has(v, 1, '*')
}

// isLocation reports whether v is a URL or the path of a file.
func isLocation(v string) bool {
	if scheme := skip(v, 0, lower); strings.HasPrefix(v[scheme:], "://") {
		return true
	}
	rooted := strings.HasPrefix(strings.TrimLeft(v, "~."), "/") || strings.HasPrefix(v[min(1, len(v)):], `:\`)
	return rooted && (some(v, dot) || !some(v, upper) && strings.Count(v, "/") > 1)
}

func endsLine(s string, i int) bool {
	i = skip(s, i, blank)
	return i == len(s) || at(s, i, lineEnd|quote) || s[i] == '#'
}

func digits(s string) int {
	n := 0
	for i := range len(s) {
		if is(s[i], digit) {
			n++
		}
	}
	return n
}
