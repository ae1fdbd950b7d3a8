package redact

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// maxDepth is as deep as wire.Valid lets JSON nest. What is deeper is read as text.
const maxDepth = 10_000

// A place is what the keys above a JSON value say about it.
type place struct {
	kind kind
	// inherited marks a kind that comes from further up than the value's own key.
	inherited bool
	// properties marks an object whose keys may name the properties of a schema.
	properties bool
	// envelope marks a message, or a batch of them.
	envelope bool
	mode     mode
	depth    int
}

// document scans one JSON value, and as text whatever is not JSON.
func (sc *scanner) document(s string) {
	start := skip(s, len(s)-len(strings.TrimPrefix(s, wire.BOM)), space)
	end, _ := sc.value(s, start, place{envelope: true})
	if end < len(s) {
		sc.text(s, end, allRules)
	}
}

// startsJSON reports whether the bracket at i is followed by a quote, or by
// another bracket and a quote.
func startsJSON(s string, i int) bool {
	next := skip(s, i+1, space)
	if s[i] == '[' && has(s, next, '{') {
		next = skip(s, next+1, space)
	}
	return has(s, next, '"')
}

// value scans the JSON value at i and returns its end. Where the text stops
// being JSON it is not ok, and end is the first place that was not scanned.
func (sc *scanner) value(s string, i int, p place) (end int, ok bool) {
	if i == len(s) || p.depth > maxDepth {
		return i, false
	}
	switch s[i] {
	case '{':
		return sc.object(s, i, p)
	case '[':
		return sc.array(s, i, p)
	case '"':
		end = stringEnd(s, i+1, '"') + 1
		ok = end <= len(s) && endsValue(s, end, p)
		if ok {
			sc.str(s, i+1, end-1, p)
		}
	default:
		end = skip(s, i, alnum|dash|dot|base64Sign)
		number := at(s, i, digit|dash) && (only(s[i:end], digit|dot) || wire.Valid([]byte(s[i:end])))
		ok = (number || s[i:end] == "true" || s[i:end] == "false" || s[i:end] == "null") && endsValue(s, end, p)
		if ok && number {
			sc.number(s, i, end, p)
		}
	}
	if !ok {
		return i, false
	}
	return end, true
}

// stringEnd returns the place of the quote that closes a string, or len(s).
func stringEnd(s string, start int, quote byte) int {
	for i := min(start, len(s)); ; i++ {
		i = index(s, i, quote)
		run := i
		for run > start && s[run-1] == '\\' {
			run--
		}
		if i == len(s) || (i-run)%2 == 0 {
			return i
		}
	}
}

func endsValue(s string, i int, p place) bool {
	i = skip(s, i, space)
	return i == len(s) || p.depth > 0 && (s[i] == ',' || s[i] == '}' || s[i] == ']')
}

func (sc *scanner) object(s string, i int, p place) (end int, ok bool) {
	var pair labelled
	for i = skip(s, i+1, space); has(s, i, '"'); i = skip(s, i+1, space) {
		keyEnd := stringEnd(s, i+1, '"')
		colon := skip(s, keyEnd+1, space)
		if !has(s, colon, ':') {
			return i, false
		}
		key, start := s[i+1:keyEnd], skip(s, colon+1, space)
		inner := sc.member(key, p, has(s, start, '{'))
		end, ok = sc.value(s, start, inner)
		if !ok && end == start {
			return i, false // the rules for text need the key
		}
		sc.str(s, i+1, keyEnd, place{mode: max(p.mode, sureOnly)})
		if !ok {
			return end, false
		}
		if p.mode == allRules {
			sc.siblings(&pair, key, s, start, end, inner)
		}
		i = skip(s, end, space)
		if !has(s, i, ',') {
			break
		}
	}
	return closing(s, i, '}')
}

func (sc *scanner) array(s string, i int, p place) (end int, ok bool) {
	p.depth++
	p.envelope = p.envelope && p.depth == 1
	item, before := p, ""
	for i = skip(s, i+1, space); !has(s, i, ']'); i = skip(s, i+1, space) {
		end, ok = sc.value(s, i, item)
		if !ok {
			return end, false
		}
		if s[i] == '"' && has(before, 0, '"') && p.mode == allRules && credentialLike(s[i+1:end-1]) &&
			sc.rules.kind(before[1:len(before)-1]).secret() {
			sc.add(s, i+1, end-1, true) // a header as a pair
		}
		before = s[i:end]
		// A list may be a command line, in which a flag names the next item.
		item = p
		if s[i] == '"' && p.mode == allRules {
			if k := sc.rules.flagKind(s[i+1 : end-1]); k.secret() && !has(s, skip(s, skip(s, end, space)+1, space)+1, '-') {
				item.kind, item.inherited = k, false
			}
		}
		i = skip(s, end, space)
		if !has(s, i, ',') {
			break
		}
	}
	return closing(s, i, ']')
}

func closing(s string, i int, bracket byte) (end int, ok bool) {
	if has(s, i, bracket) {
		return i + 1, true
	}
	return i, false
}

// member returns the place of the value under a key of the object at p.
func (sc *scanner) member(key string, p place, isObject bool) place {
	inner := place{mode: p.mode, depth: p.depth + 1}
	if p.mode != allRules {
		return inner
	}
	if some(key, backslash) {
		key, _ = sc.unescape(key, false)
	}
	switch key {
	case "jsonrpc", "id", "method":
		if p.envelope && !isObject {
			inner.mode = sureOnly
			return inner
		}
	case "inputSchema", "outputSchema", "requestedSchema", "input_schema", "output_schema":
		inner.mode = sureOnly
		return inner
	case "properties", "$defs", "definitions", "patternProperties":
		inner.properties = true
	}
	switch k := sc.rules.kind(key); {
	case p.properties && isObject:
	case k == cursor, key == "requestState":
		if !isObject {
			inner.mode = knownOnly
		}
	case k.secret():
		inner.kind = k
	case p.kind.secret() && !describes(key):
		inner.kind, inner.inherited = p.kind, true
	}
	return inner
}

// str scans s[start:end], the inside of a string.
func (sc *scanner) str(s string, start, end int, p place) {
	raw := s[start:end]
	if !p.kind.secret() && len(sc.rules.patterns) == 0 && sc.known.filter.next(raw, 0) == len(raw) {
		return // as most keys and short values do
	}
	if strings.IndexByte(raw, '\\') < 0 {
		first := len(sc.spans)
		sc.content(raw, p)
		sc.shift(first, start)
	} else if plain, ok := sc.unescape(raw, false); ok {
		first := sc.descend()
		sc.content(plain, p)
		sc.ascend(first, raw, start, false)
	} else {
		sc.add(s, start, end, false) // too deep to tell
	}
}

// content scans a whole value that has no escapes.
func (sc *scanner) content(s string, p place) {
	if !p.kind.secret() || !sc.keyed(s, p) {
		sc.text(s, 0, p.mode)
	}
}

func (sc *scanner) number(s string, start, end int, p place) {
	const shortestToken = 6
	n := s[start:end]
	secret := p.mode == allRules && len(n) >= shortestToken && sc.known.holds(n)
	if !p.inherited {
		secret = secret || p.kind == password && len(n) > 2 || p.kind == token && len(n) >= shortestToken
	}
	if secret {
		sc.spans = append(sc.spans, span{start: start, end: end, value: strings.Clone(n), learn: true, quote: `"`})
	}
}
