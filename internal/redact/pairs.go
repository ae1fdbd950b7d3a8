package redact

import (
	"strings"
)

// maxValue is the length of the longest value that the rules for text read.
const maxValue = 16 << 10

// longestCode is longer than any expression without a space that people write.
const longestCode = 256

// A pair is a secret's name in text, up to the start of its value.
type pair struct {
	name string
	kind kind
	// sign is ':' or '=', or ' ' after a flag.
	sign byte
	// tight marks name=value, without spaces, as logs and shells write it.
	tight bool
	// certain marks a name in a URL, a connection string or an environment, which is not code.
	certain bool
	query   bool
	// inList marks a name after a semicolon, whose value runs to the next one.
	inList bool
	// startsLine marks a pair that has its line to itself, as in a configuration file.
	startsLine bool
	line       line
}

// spaced reports whether p is "name = value", as code and INI files write it.
func (p pair) spaced() bool { return p.sign == '=' && !p.tight }

// signAfter returns the place of the : or = that follows a name, or -1.
func signAfter(s string, end int) int {
	if at(s, end, quote) {
		end++
		if has(s, end, ']') {
			end++
		}
	}
	end = skip(s[:min(len(s), end+maxName)], end, blank)
	if has(s, end, ':') || has(s, end, '=') {
		return end
	}
	return -1
}

// afterSign returns the start of the value after the sign at i, which may be := or =>.
func afterSign(s string, i int) int {
	if s[i] == ':' && has(s, i+1, '=') || s[i] == '=' && has(s, i+1, '>') {
		i++
	}
	return skip(s, i+1, blank)
}

// assignment reads "name: value" or "name=value" round the sign at i. It
// returns the end of what needs no second look.
func (sc *scanner) assignment(s string, i int) int {
	n, p := sc.pairAt(s, i)
	switch {
	case !p.kind.secret():
		if p.kind == ordinary && n.end == i && (p.certain && isVariable(p.name) || hasPrefixFold(p.name, "x-")) {
			sc.unnamed(s, n, p)
		}
		return i
	case at(s, i-1, blank) && strings.HasSuffix(s[:skipBack(s, n.start, quote)], "? "): // x ? "token" : "other"
		return i
	case p.sign == ':' && p.name == "PASS": // the result of a test
		return i
	case p.sign == ':' && at(s, i+1, alnum) && has(s, n.start-1, ':') && !has(s, n.start-2, ':'): // a part of an ARN
		return i
	}
	if !has(s, i+1, s[i]) || p.certain && isScrambled(wordAt(s, i+1)) { // neither == nor ::
		read := sc.assigned(s, n, i, p)
		if read > i {
			return read
		}
	}
	if !p.query {
		sc.search(s, n.end, search{name: p.name, kind: p.kind, judged: afterSign(s, i)})
	}
	return i + 2
}

// pairAt reads the name before the sign at i.
func (sc *scanner) pairAt(s string, i int) (n name, p pair) {
	end := skipBack(s, i, blank)
	if at(s, end-1, quote) || has(s, end-1, ']') && at(s, end-2, quote) {
		end = skipBack(s, end-1, quote)
	}
	if !at(s, end-1, urlSafe|nonASCII) {
		return n, p
	}
	p = pair{sign: s[i], tight: end == i && !at(s, i+1, blank)}
	if has(s, i+1, '=') && s[i] == ':' {
		p.sign, p.tight = '=', false
	}
	// In code, SOME_KEY = "text" is a constant far more often than a secret.
	n = sc.nameEndingAt(s, end, func(name string) bool {
		before := s[max(0, end-len(name)-len("const ")) : end-len(name)]
		return !p.spaced() && isVariable(name) && !containsAny(before, "var ", "let ", "const ") && !strings.HasSuffix(before, ",")
	})
	p.name, p.kind = s[n.start:n.end], n.kind
	if p.tight && p.sign == '=' {
		p.query = has(s, n.start-1, '?') || has(s, n.start-1, '&')
		p.inList = has(s, skipBack(s, n.start, blank)-1, ';') && at(s, n.start, upper)
		p.certain = p.query || p.inList || has(p.name, 0, '-') || isVariable(p.name)
		if n.last.is(parameter) && !sc.rules.kept(p.name) {
			p.kind = max(p.kind, p.parameterKind())
		}
	}
	if isKeyMember(s, p.name, i+1) {
		p.kind = max(p.kind, token)
	}
	return n, p
}

// unnamed reads the value of an environment variable or an X- header whose name
// says nothing. What is long and random there, and no id or digest, is a key.
func (sc *scanner) unnamed(s string, n name, p pair) {
	const shortest = 20
	start := skip(s, n.end+1, blank|quote)
	end := skip(s[:min(len(s), start+longestCode)], start, base64Body|dot)
	v := s[start:end]
	isDigest := only(v, hexDigit) && len(v) != 32 || strings.HasSuffix(v, "=") && p.sign == ':'
	if len(v) < shortest || isDigest || count(v, dash|dot|underscore) > 2 || !endsLine(s, end) {
		return
	}
	if len(p.name) < 3 || p.query || has(s, n.start-1, '.') || sc.rules.kept(p.name) || n.last.is(attribute) && len(v) < 2*shortest {
		return
	}
	for word, rest := lastWord(p.name); word != ""; word, rest = lastWord(rest) {
		if termOf(word).is(public) || equalsAnyFold(word, "id", "sid", "hash", "digest", "md", "nonce", "cert", "rev", "revision") {
			return
		}
	}
	sc.keyed(s, start, end, possible, quoted)
}

// assigned reads the value after the sign at i, and returns its end or 0.
func (sc *scanner) assigned(s string, n name, i int, p pair) int {
	start := afterSign(s, i)
	if p.sign == '=' && n.end == i && at(s, i+1, blank) && isVariable(p.name) {
		return 0 // NAME= has no value
	}
	if s[i] == ':' && strings.HasSuffix(s[:skipBack(s, n.start, urlSafe|dot)], "${") {
		open := skipBack(s, n.start, urlSafe|dot) - len("${")
		end := min(index(s[:min(len(s), i+longestCode)], i, '}')+1, len(s))
		sc.keyed(s, open, end, p.kind, quoted)
		return end
	}
	if l, ok := lineAround(s, n.start); ok {
		p.line, p.startsLine = l, l.text <= n.start && isLineLead(s[l.text:n.start], p.sign)
	}
	if p.name == "pass" && p.kind == credential && p.startsLine && at(s, start, letter) {
		p.kind = password // and no count
	}
	return sc.valueOf(s, start, p)
}

// isLineLead reports whether text may stand before a name that starts its line:
// "export ", "spring.datasource.", "Wi-Fi ".
func isLineLead(text string, sign byte) bool {
	for _, word := range [...]string{"export ", "set ", "SET ", "ENV ", "ARG ", "declare -x ", "$env:", "> ", "< "} {
		text = strings.TrimPrefix(text, word)
	}
	return only(text, urlSafe|dot|quote) || sign == ':' && at(text, 0, upper|nonASCII) && only(text, urlSafe|blank|nonASCII) && count(text, blank) <= 3
}

// parameterKind classes the names that are secret only as name=value, in a URL,
// a cookie or a connection string.
func (p pair) parameterKind() kind {
	word, rest := lastWord(p.name)
	if strings.EqualFold(word, "id") {
		word, _ = lastWord(rest)
	}
	is := func(words ...string) bool { return equalsAnyFold(word, words...) }
	switch {
	case p.query && is("sig", "signature"):
		return credential
	case p.query && equalsAnyFold(p.name, "key", "code", "appid", "ticket"):
		return nested
	case p.inList && p.name == "PWD":
		return password
	case p.certain && p.kind == token && is("token"):
		return credential
	case is("sessionid"):
		return token
	case is("session", "sess", "sid", "signature", "sig", "clearance"):
		return possible
	}
	return ordinary
}

// element reads <name>value</name> from the > at i.
func (sc *scanner) element(s string, i int) {
	start := skipBack(s, i, urlSafe|dot)
	if !has(s, start-1, '<') && !has(s, start-1, ':') || start == i {
		return
	}
	if k := sc.kindOf(s[start:i]); k.secret() {
		sc.elementText(s, i+1, k)
	}
}

// elementText reads the text of an element, which starts at i.
func (sc *scanner) elementText(s string, i int, k kind) bool {
	s = s[:min(len(s), i+maxValue)]
	start, closing := skip(s, i, space), "</"
	end := index(s, start, '<')
	if strings.HasPrefix(s[start:], "<![CDATA[") {
		start, closing = start+len("<![CDATA["), "]]>"
		end = start + max(0, strings.Index(s[start:min(len(s), start+longestCode)], closing))
	}
	v := strings.TrimRight(s[start:end], " \t\r\n")
	return strings.HasPrefix(s[end:], closing) && !some(v, lineEnd) && sc.keyed(s, start, start+len(v), k, quoted)
}
