package redact

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// maxDepth is as deep as wire.Valid lets JSON nest. What is deeper is read as text.
const maxDepth = 10_000

// deepestRescan bounds the values that are scanned twice, as doing so at every depth would never end.
const deepestRescan = 16

// A place is what the keys above a JSON value say about it.
type place struct {
	kind kind
	// inherited marks a kind that comes from further up than the value's own key.
	inherited bool
	// properties marks an object whose keys may name the properties of a schema.
	properties bool
	// envelope marks a message, or a batch of them.
	envelope bool
	// margin marks JSON whose lines have numbers or the signs of a diff.
	margin bool
	// inList marks an item of an array.
	inList bool
	// inText marks a string that is not JSON's, but a literal in text.
	inText bool
	mode   mode
	depth  int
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
// another bracket and a quote, and whether the lines have a margin.
func startsJSON(s string, i int) (ok, margin bool) {
	if s[i] == '[' && at(s, i-1, identifier) {
		return false, false // an index
	}
	if next := skip(s, i+1, space); at(s, i+1, lineEnd) && at(s, next, digit|dash|base64Sign) {
		l, near := lineAround(s, i)
		margin = near && (l.numbered || at(s, next-1, lineEnd) && !at(s, next, digit))
	}
	next := skipSpace(s, i+1, margin)
	if s[i] == '[' && (has(s, next, '{') || has(s, next, '[')) {
		next = skipSpace(s, next+1, margin)
	}
	return has(s, next, '"'), margin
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
	i = skipSpace(s, i, p.margin)
	return i == len(s) || p.depth > 0 && (s[i] == ',' || s[i] == '}' || s[i] == ']')
}

func (sc *scanner) object(s string, i int, p place) (end int, ok bool) {
	var members siblings
	for i = skipSpace(s, i+1, p.margin); has(s, i, '"'); i = skipSpace(s, i+1, p.margin) {
		keyEnd := stringEnd(s, i+1, '"')
		colon := skip(s, keyEnd+1, space)
		if !has(s, colon, ':') {
			return i, false
		}
		key, start := s[i+1:keyEnd], skipSpace(s, colon+1, p.margin)
		inner, last := sc.member(key, p, has(s, start, '{'))
		if p.mode == allRules && isKeyMember(s, key, start) {
			inner.kind = max(inner.kind, token)
		}
		end, ok = sc.value(s, start, inner)
		if !ok && end == start {
			return i, false // the rules for text need the key
		}
		sc.str(s, i+1, keyEnd, place{mode: max(p.mode, sureOnly)})
		if !ok {
			return end, false
		}
		if p.mode == allRules {
			sc.sibling(&members, key, last, s, start, end, inner)
		}
		i = skipSpace(s, end, p.margin)
		if !has(s, i, ',') {
			break
		}
	}
	return closing(s, i, '}')
}

func (sc *scanner) array(s string, i int, p place) (end int, ok bool) {
	p.depth++
	p.envelope = p.envelope && p.depth == 1
	open, before, items := i, "", 0
	var columns []kind // if the first item is the heading of a table
	for i = skipSpace(s, i+1, p.margin); !has(s, i, ']'); i = skipSpace(s, i+1, p.margin) {
		item := p
		item.inList = true
		if before != "" && has(s, i, '"') {
			item.kind = max(p.kind, sc.kindAfter(before, s, i, p.inList && items == 1))
		}
		end, ok = sc.value(s, i, item)
		if !ok {
			return end, false
		}
		switch {
		case s[i] != '"' || p.mode != allRules:
			before = ""
		case item.kind != declared || !strings.HasPrefix(before, pemPrefix): // a key's first line counts until its last
			before = s[i+1 : end-1]
		}
		if items == 0 && s[i] == '[' && has(s, skip(s, i+1, space), '"') && p.mode == allRules && p.depth < deepestRescan {
			columns = sc.jsonColumns(gjson.Parse(s[i:end]))
		}
		items++
		i = skipSpace(s, end, p.margin)
		if !has(s, i, ',') {
			break
		}
	}
	if columns != nil && has(s, i, ']') && (len(columns) > 2 || !columns[0].secret()) { // and not names and values in pairs
		sc.jsonRows(s, cell{open, i + 1}, columns, 1)
	}
	return closing(s, i, ']')
}

// kindAfter returns the kind of the string at i in a list, from
// the item before it: a flag, the name in a pair, or the first line of a key.
func (sc *scanner) kindAfter(before, s string, i int, second bool) kind {
	switch {
	case strings.HasPrefix(before, pemPrefix) && privateLabel(before, len(pemPrefix)) > 0 && !strings.Contains(before, pemFooter):
		if !strings.HasPrefix(s[i+1:], pemFooter) {
			return declared
		}
	case before[0] == '-':
		if !has(s, i+1, '-') {
			return sc.rules.flagKind(before)
		}
	case len(before) <= maxName && only(before, urlSafe|dot) && sc.kindOf(before).secret():
		end := stringEnd(s, i+1, '"')
		if second && has(s, skip(s, end+1, space), ']') && !kindOf(s[i+1:end]).secret() {
			return min(sc.kindOf(before), token)
		}
		if sc.kindOf(before) >= token {
			return possible
		}
	}
	return ordinary
}

func closing(s string, i int, bracket byte) (end int, ok bool) {
	if has(s, i, bracket) {
		return i + 1, true
	}
	return i, false
}

// member returns the place of the value under a key of the object at p, and
// the term of the key's last word.
func (sc *scanner) member(key string, p place, isObject bool) (inner place, last term) {
	inner = place{mode: p.mode, depth: p.depth + 1, margin: p.margin}
	if p.mode != allRules {
		return inner, last
	}
	if some(key, backslash) {
		key, _ = sc.unescape(key, false)
	}
	switch key {
	case "jsonrpc", "id", "method":
		if p.envelope && !isObject {
			inner.mode = sureOnly
			return inner, last
		}
	case "inputSchema", "outputSchema", "requestedSchema", "input_schema", "output_schema":
		inner.mode = sureOnly
		return inner, last
	case "properties", "$defs", "definitions", "patternProperties":
		inner.properties = true
	}
	own, last := sc.classify(key, isVariable(key))
	switch {
	case p.properties && isObject:
	case own == cursor && p.kind < secretData, key == "requestState":
		if !isObject {
			inner.mode = knownOnly
		}
	default:
		inner.kind, inner.inherited = p.kind.inside(key, own), !own.secret()
	}
	return inner, last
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
	scanned := 0
	if p.kind.secret() && p.kind < secretData && (has(s, 0, '{') || has(s, 0, '[')) {
		scanned, _ = sc.value(s, 0, place{kind: p.kind})
	}
	if p.kind.secret() && scanned < len(s) {
		in := data
		if p.inText {
			in = quoted
		}
		sc.keyed(s, 0, len(s), p.kind, in)
	}
	sc.text(s, scanned, p.mode)
}

func (sc *scanner) number(s string, start, end int, p place) {
	const shortestToken = 8 // the tokens of a model have fewer digits
	n := s[start:end]
	secret := p.mode == allRules && len(n) >= shortestLearnt && sc.known.holds(n)
	if !secret && !p.inherited && p.kind >= token && (p.kind > token || len(n) >= shortestToken) {
		secret, _ = judge(n, p.kind, data)
		secret = secret && (p.kind > credential || !isTally(s, start, end))
	}
	if secret {
		sc.spans = append(sc.spans, span{start: start, end: end, value: strings.Clone(n), learn: true, quote: `"`})
	}
}
