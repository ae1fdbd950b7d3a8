package redact

import "strings"

// isExpression reports whether v is code even if it stands in quotes:
// os.getenv("X"), getpass(), process.env.DB_PASSWORD.
func isExpression(v string) bool {
	head := skip(v, 0, identifier|dot)
	switch {
	case !at(v, 0, letter|underscore):
		return false
	case head == len(v):
		return isSelector(v) && kindOf(v).secret() && !callsItselfSecret(v)
	case v[head] == '(' || v[head] == '[':
		return at(v, len(v)-1, closer) && (isSelector(v[:head]) || at(v, head+1, quote|closer) || isVariable(v[head:]) && some(v[head:], letter))
	}
	return false
}

// isSelector reports whether v is names joined by dots.
func isSelector(v string) bool {
	for part := range strings.SplitSeq(v, ".") {
		if !at(part, 0, letter|underscore) || !only(part, identifier) || some(part, digit) && isRandom(part) {
			return false
		}
	}
	return some(v, dot)
}

// mayBeCode reports whether v, a word without quotes, starts as a call, an index,
// a literal or an operation does.
func mayBeCode(v string) bool {
	if isScrambled(v) {
		return false
	}
	v = strings.TrimLeft(v, "&*!$@-+~")
	head := skip(v, 0, identifier|dot)
	if head == len(v) {
		return isSelector(v) || len(v) <= len("0x0123456789abcdef") && strings.HasPrefix(v, "0x")
	}
	rest := v[head:]
	renamed := rest[0] == '$' && at(rest, 1, digit) && (len(rest) == 2 || rest[2] == '.') && only(v[:head], letter) && at(v, 0, lower)
	if renamed || has(v, head-1, '.') && (rest[0] == '#' || rest[0] == '$') {
		return true // JavaScript's this.#secret, and a bundler's secret$1
	}
	if head > 0 && isSelector(strings.TrimSuffix(v[:head], ".")) && rest[0] != '@' {
		return true
	}
	if head == 1 && rest[0] == '*' && at(v, 0, digit) || strings.HasPrefix(rest, "](") || strings.Contains(rest, "](") && some(rest, dot) {
		return true // a grammar, a link
	}
	if rest[0] == '/' && head == 0 {
		return !only(v, urlSafe|base64Sign) // a regular expression
	}
	if bracket := strings.IndexByte("([{<", rest[0]); bracket >= 0 {
		return isCall(v[:head], rest, ")]}>"[bracket])
	}
	for _, operator := range [...]string{"->", "::", "?.", "||", "&&", "??", "==", "!=", "=>", "++", "${", "$(", "![", "!."} {
		if strings.HasPrefix(rest, operator) && strings.Trim(rest, "=") != "" {
			return true
		}
	}
	return false
}

// hasSyntax reports whether v has pairs of signs that minified code has and few passwords do.
func hasSyntax(v string) bool {
	return containsAny(v, "()", ");", "),", "};", "},", "})", "({", "){", "=>", "&&", "||", "===", ":!", "=!")
}

// isCall tells name(args) from a password with brackets, such as Summer(2027)!
func isCall(name, args string, bracket byte) bool {
	end := index(args, 0, bracket)
	inner, after := args[1:end], args[min(end+1, len(args)):]
	switch {
	case some(args, quote) || name == "" && !isRandom(args):
		return true
	case at(name, 0, digit), strings.ContainsAny(args, "@#^~"), at(after, 0, alnum) && some(args, digit),
		some(name, digit) && isRandom(name+args) && end == len(args):
		return false
	case len(inner) > 1 && only(inner, digit):
		return !at(name, 0, upper) || isType(name) || some(name[1:], upper) || after == "" && !strings.HasPrefix(inner, "20")
	}
	return after == "" || strings.IndexByte("$%", after[0]) < 0
}

// isValue reports whether v, which follows p without quotes and ends at end, is
// written as a value, and not as prose or as code.
func (p pair) isValue(s, v string, end int) bool {
	const shortest = 4
	if isScrambled(v) && !only(v, identifier) {
		return true
	}
	if !p.query && (!p.startsLine || p.spaced()) && hasSyntax(v) {
		return false
	}
	if p.certain {
		return !strings.HasPrefix(v, "$(") && !strings.HasPrefix(v, "${") && (p.query || !isExpression(v+")"))
	}
	name := strings.TrimLeft(v, "&*!$@-+~")
	g := gradeOf(name)
	switch {
	case p.sign == ':' && p.startsLine && endsLine(s, end) && g > wordy && only(v, identifier|dot) && !kindOf(v).secret() && count(v, dot) == 1:
		return true // code would go on with a comma
	case len(name) < shortest, mayBeCode(v), p.sign == ':' && p.tight && !some(name, digit|symbol):
		return false
	case !only(name, identifier|dash):
		return g > wordy || endsLine(s, end) && p.sign == ':'
	case g >= random && (some(name, digit) || endsLine(s, end) && !some(name, underscore)):
		return true
	}
	return p.isNameValue(s, v, name, end)
}

// isNameValue decides on a value that could also be a variable. It is name, after
// any signs such as & and *.
func (p pair) isNameValue(s, v, name string, end int) bool {
	const longName = 8
	g := gradeOf(name)
	next := skip(s, end, blank)
	inCode := at(s, next, closer) && !p.tight && !some(v, dash) || p.spaced() && !endsLine(s, end) || p.sign == ':' && p.tight && g == wordy
	switch {
	case only(name, digit):
		return !p.spaced() || !p.line.isIndented() && !inCode || p.kind == pin
	case name != v && (g == wordy || v[0] == '*' || v[0] == '&'), inCode && (g == wordy || p.kind < password):
		return false
	case p.spaced() && p.line.isIndented() && count(v, digit) == 1 && kindOf(v).secret():
		return false
	case g > wordy:
		return !p.spaced() || p.kind >= credential || some(v, dash) || len(v) >= longName && count(v, digit) > 2
	}
	return p.isWordValue(s, v, end)
}

// isWordValue decides on a value that is only letters.
func (p pair) isWordValue(s, v string, end int) bool {
	t := lastTerm(v)
	compound := some(v[1:], upper) || some(v, underscore)
	switch {
	case hasSuffixFold(p.name, v), t.is(functionWord | smallWord | status | typeName):
		return false
	case compound && !isVariable(p.name) && (!at(v, 0, upper) || isVariable(v) || t != term{} || termOf(v[:skip(v, 1, lower)]).kind.secret()):
		return false
	case p.spaced():
		return p.startsLine && !p.line.isIndented() && !compound && !kindOf(v).secret()
	case p.sign == '=':
		return !has(s, end, ',') && !has(s, end, ')') && (!kindOf(v).secret() || !p.startsLine || !p.line.isIndented())
	case p.sign == ' ':
		return endsLine(s, end) || has(s, end+1, '-')
	}
	return endsLine(s, end) && !has(s, end, '.')
}

// endsLine reports whether at most a comment, or the quote round the whole text, follows i.
func endsLine(s string, i int) bool {
	i = skip(s, i, blank)
	return i == len(s) || at(s, i, lineEnd|quote) || s[i] == '#' || s[i] == escapeCode
}
