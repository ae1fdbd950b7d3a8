package redact

import (
	"strings"
	"sync"
)

// A scanner collects the secrets of one input. Its methods take the text and
// places in it, and add spans that count from the start of that text.
type scanner struct {
	rules *compiled
	known *known
	spans []span
	// layer counts the escapings that the text in hand lies under.
	layer   int
	scratch [maxLayers][]byte
	names   nameCache
}

// maxLayers bounds the work on text that is escaped over and over. JSON at this
// depth has over 65,000 backslashes before each quote.
const maxLayers = 17

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (sc *scanner) release() {
	const mostKept = 4 << 20
	if cap(sc.scratch[0]) > mostKept {
		clear(sc.scratch[:])
	}
	sc.rules, sc.known, sc.spans = nil, nil, nil
	scanners.Put(sc)
}

// A mode says how much evidence text needs to count as a secret.
type mode uint8

const (
	// allRules is for text of which nothing is known.
	allRules mode = iota
	// sureOnly is for text such as a schema, which loses only what is a secret beyond doubt.
	sureOnly
	// knownOnly is for text such as a cursor, which loses only values known to be secret.
	knownOnly
)

// add notes that s[start:end] is a secret, unless it is a placeholder.
func (sc *scanner) add(s string, start, end int, learn bool) {
	if start < end && placeholderAt(s, start).end != end {
		sc.spans = append(sc.spans, span{start: start, end: end, value: strings.Clone(s[start:end]), learn: learn})
	}
}

// shift moves the spans from the first on, which were found in a part of the
// text that starts at offset.
func (sc *scanner) shift(first, offset int) {
	for i := first; i < len(sc.spans); i++ {
		sc.spans[i].start += offset
		sc.spans[i].end += offset
	}
}

func (sc *scanner) freeText(s string) { sc.text(s, 0, allRules) }

// progress holds how far the rules have read in a text, so that none reads the
// same value, name or table twice.
type progress struct {
	value, name, table int
	// run is the end of a long run of bytes that did not fit the shape.
	run   int
	shape *shape
}

// text scans s from i on. It hands JSON to the walker, and the rest to the
// rules for text.
func (sc *scanner) text(s string, i int, m mode) {
	from, escaped := i, len(s) // the plain part's start, and its first escape
	var done progress
	for {
		i = sc.known.filter.next(s, i)
		if i == len(s) {
			break
		}
		if sc.known.filter.has(s, i) {
			end := sc.literal(s, i, m, &done)
			if end > i {
				i = end
				continue
			}
		}
		switch s[i] {
		case '\\', '%':
			if s[i] == '\\' || at(s, i+1, hexDigit) && at(s, i+2, hexDigit) {
				escaped = min(escaped, i)
			}
		case '{', '[':
			if m != allRules || i < done.value {
				break
			}
			if ok, margin := startsJSON(s, i); ok {
				sc.plainPart(s, from, i, escaped, m)
				i, _ = sc.value(s, i, place{margin: margin})
				from, escaped = i, len(s)
				continue
			}
		default:
			if i >= done.value {
				done.value = sc.punctuation(s, i, m)
			}
		}
		i++
	}
	sc.plainPart(s, from, len(s), escaped, m)
}

// punctuation applies the rule that the mark at i calls for, and returns the
// end of what the rule read, or i.
func (sc *scanner) punctuation(s string, i int, m mode) int {
	switch {
	case m == knownOnly:
	case strings.HasPrefix(s[i:], "://"):
		return sc.url(s, i+len("://"))
	case m == sureOnly:
	case s[i] == '@':
		sc.account(s, i)
	case s[i] == '-':
		return sc.flag(s, i)
	case s[i] == ':' && isTime(s, i):
	case s[i] == ':', s[i] == '=':
		if s[i] == ':' {
			sc.pgpass(s, i)
		}
		return sc.assignment(s, i)
	case s[i] == '>':
		sc.element(s, i)
	}
	return i
}

// plainPart finishes s[from:to], which holds no JSON: it applies the user's
// patterns, and scans each line that has escapes again without them.
func (sc *scanner) plainPart(s string, from, to, escaped int, m mode) {
	if m != knownOnly {
		sc.patterns(s, from, to)
	}
	s = s[:to]
	for backslash, percent := -1, -1; escaped < to; {
		start := from + strings.LastIndexByte(s[from:escaped], '\n') + 1
		from = index(s, escaped, '\n')
		plain, ok := sc.unescape(s[start:from], true)
		if ok && len(plain) < from-start {
			first := sc.descend()
			sc.text(plain, 0, m)
			sc.ascend(first, s[start:from], start, true)
		}
		if backslash < from {
			backslash = index(s, from, '\\')
		}
		if percent < from {
			percent = index(s, from, '%')
		}
		escaped = min(backslash, percent)
	}
}

// fragment scans data that was cut short, perhaps inside a known value.
func (sc *scanner) fragment(s string) {
	sc.document(s)
	if n := sc.known.cutShort(s); n > 0 {
		sc.add(s, len(s)-n, len(s), false)
	}
}
