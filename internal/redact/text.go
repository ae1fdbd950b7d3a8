package redact

import "strings"

// maxValue is the length of the longest value that the rules for text read.
const maxValue = 16 << 10

// longestCode is longer than any expression without a space that people write.
const longestCode = 1 << 10

// A pair is a secret-named key in text, up to the start of its value.
type pair struct {
	key  string
	kind kind
	// sign is ':' or '=', or ' ' after a flag.
	sign byte
	// tight marks key=value, without spaces, as logs and shells write it.
	tight bool
	// certain marks a key in a URL's query or on a command line, which is not code.
	certain bool
	query   bool
}

// assignment reads "key: value" or "key=value" round the sign at i.
func (sc *scanner) assignment(s string, i int) int {
	keyEnd := skipBack(s, i, blank)
	if at(s, keyEnd-1, quote) || has(s, keyEnd-1, ']') && at(s, keyEnd-2, quote) {
		keyEnd = skipBack(s, keyEnd-1, quote)
	}
	keyStart := skipBack(s, keyEnd, urlSafe)
	if keyStart == keyEnd {
		return i
	}
	p := pair{key: s[keyStart:keyEnd], sign: s[i]}
	p.query = p.sign == '=' && keyEnd == i && (has(s, keyStart-1, '?') || has(s, keyStart-1, '&'))
	p.kind = sc.rules.kind(strings.TrimLeft(p.key, "-"))
	if p.query && secretParameter(p.key) {
		p.kind = token
	}
	if p.query && p.key == "code" && credentialLike(s[i+1:skip(s[:min(len(s), i+maxValue)], i+1, urlSafe)]) {
		p.kind = token // OAuth's
	}
	// In x ? "token" : "other" the colon follows no key.
	if !p.kind.secret() || at(s, i-1, blank) && strings.HasSuffix(strings.TrimRight(s[:keyStart], `"'`), "? ") {
		return i
	}
	next := i + 1
	switch {
	case has(s, next, s[i]): // == and ::
		return next + 1
	case has(s, next, '='), p.sign == '=' && has(s, next, '>'):
		p.sign, next = '=', next+1
	}
	start := skip(s, next, blank)
	p.tight = keyEnd == i && start == i+1
	p.certain = p.query || p.tight && p.sign == '=' && (p.key[0] == '-' || isVariable(p.key))
	if p.sign == '=' && keyEnd == i && start > next {
		return i // KEY= has no value
	}
	return max(i, sc.valueOf(s, start, p))
}

// flag reads "--key value" from the dash at i.
func (sc *scanner) flag(s string, i int) int {
	if !has(s, i+1, '-') || at(s, i-1, urlSafe) {
		return i
	}
	end := skip(s, i, urlSafe)
	if !has(s, end, ' ') || at(s, end+1, dash|blank) {
		return i
	}
	if k := sc.rules.flagKind(s[i:end]); k.secret() {
		return max(i, sc.valueOf(s, end+1, pair{key: s[i:end], kind: k, sign: ' '}))
	}
	return i
}

// flagKind classes an argument that is a flag with no value of its own.
func (c *compiled) flagKind(arg string) kind {
	if !has(arg, 0, '-') || !only(arg, urlSafe) {
		return ordinary
	}
	name := strings.TrimLeft(arg, "-")
	switch first, _, _ := strings.Cut(name, "-"); first {
	case "no", "skip", "disable", "enable", "use", "with", "without", "ask", "require", "show", "allow":
		return ordinary // a switch
	}
	return c.kind(name)
}

// element reads <key>value</key> from the > at i.
func (sc *scanner) element(s string, i int) {
	start := skipBack(s, i, urlSafe)
	if !has(s, start-1, '<') || !sc.rules.kind(s[start:i]).secret() {
		return
	}
	end := index(s[:min(len(s), i+maxValue)], i, '<')
	if strings.HasPrefix(s[end:], "</"+s[start:i]) && !isStandIn(s[i+1:end]) && !some(s[i+1:end], lineEnd) {
		sc.add(s, i+1, end, !wordLike(s[i+1:end]))
	}
}

// valueOf reads the value of p at i. It returns the end of what needs no second look, or 0.
func (sc *scanner) valueOf(s string, i int, p pair) int {
	if at(s, i, letter) && at(s, i+1, quote) && strings.IndexByte("bru", s[i]) >= 0 {
		i++ // Python's b"..."
	}
	if at(s, i, quote) {
		return sc.quoted(s, i, p)
	}
	s = s[:min(len(s), i+maxValue)]
	if equals := skip(s, i, urlSafe|dot); p.kind == cookie && p.sign == ':' && equals > i && has(s, equals, '=') {
		return sc.cookies(s, i)
	}
	start := afterScheme(s, i)
	end := bareEnd(s, start, p)
	switch v := s[start:end]; {
	case placeholderAt(s, start).end == end, isStandIn(v), commonWord(v):
		return 0
	case start > i && p.sign == ':' && (!wordLike(v) || endsLine(s, end)) && !isCode(v):
		sc.credential(s, i, start, end)
	case len(v) > longestCode && !p.holdsSecret(s, start, end):
		return end - longestCode // or each key inside would be read to the same far end
	case start > i || !p.holdsSecret(s, start, end):
		return 0
	case p.key == "key": // in a query this may also name an issue
		sc.add(s, start, end, credentialLike(v))
	default:
		sc.add(s, start, end, !wordLike(v) || p.certain && p.kind == password)
	}
	return end
}

// quoted reads the value of p that opens with the quote at i.
func (sc *scanner) quoted(s string, i int, p pair) int {
	within := s[:min(len(s), i+maxValue)]
	end := stringEnd(within, i+1, s[i])
	v := s[i+1 : end]
	// In print("Password: ", x) the quote closes a string.
	closes := at(v, 0, space|closer) || has(v, 0, '+') && at(v, 1, blank) || has(v, 0, '.') && at(s, end+1, alnum)
	template := s[i] == '`' && strings.Contains(v, "${")
	if closes || template || some(v, lineEnd) || end == len(within) && end < len(s) || p.kind != password && (commonWord(v) || !some(v, alnum)) {
		return 0
	}
	first := len(sc.spans)
	if sc.str(s, i+1, end, place{kind: p.kind}); first == len(sc.spans) {
		return 0
	}
	return end
}

// bareEnd returns the end of a value without quotes. Passwords hold all kinds
// of punctuation, so that ends a value only where a value would end anyway.
func bareEnd(s string, start int, p pair) int {
	end := start
	for ; end < len(s) && !is(s[end], space) && s[end] >= ' '; end++ {
		if endsBare(s, end, p) {
			break
		}
	}
	for end > start && (is(s[end-1], closer|dot) || s[end-1] == ':') {
		if open := strings.IndexByte(")]}>", s[end-1]); open >= 0 && strings.IndexByte(s[start:end], "([{<"[open]) >= 0 {
			break
		}
		end--
	}
	return end
}

func endsBare(s string, i int, p pair) bool {
	switch c := s[i]; c {
	case '"', '\'', '`':
		return p.query || !at(s, i+1, alnum)
	case '\\':
		return at(s, i+1, quote) || has(s, i+1, 'n') || has(s, i+1, 'r') || has(s, i+1, '\\')
	case '#', '<', ')':
		return p.query || c == '<' && has(s, i+1, '/')
	case '&', ';', ',':
		next := skip(s, i+1, urlSafe)
		return p.query && c == '&' || next > i+1 && (has(s, next, '=') || has(s, next, ':')) || at(s, i+1, quote)
	}
	return false
}
