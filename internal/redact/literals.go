package redact

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// A literal is a piece of text at which the scan stops to apply a rule.
type literal struct {
	text string
	rule rule
	// kind is that of a cue, and shape that of a prefix.
	kind  kind
	shape *shape
}

type rule uint8

const (
	// These find what is a secret beyond doubt.
	placeholderRule rule = iota
	shapeRule
	jwtRule
	pemRule
	pemEndRule
	encodedKeyRule
	// These apply only under allRules.
	cueRule
	loginRule
	bearerRule
	puttyRule
	cookieJarRule
	pipedRule
)

var fixedLiterals = map[string]rule{
	marker: placeholderRule, "eyJ": jwtRule, pemPrefix: pemRule, pemFooter: pemEndRule, "LS0tLS1CRUdJTi": encodedKeyRule,
	"MIIC": encodedKeyRule, "MIIE": encodedKeyRule, "MIIG": encodedKeyRule, "MIIJ": encodedKeyRule,
	"MHcCAQEE": encodedKeyRule, "MIGHAgEA": encodedKeyRule, "MC4CAQAw": encodedKeyRule, "b3BlbnNzaC1rZXk": encodedKeyRule,
	"Bearer ": bearerRule, "bearer ": bearerRule, "Basic ": bearerRule, "Private-Lines:": puttyRule,
	"\tTRUE\t": cookieJarRule, "\tFALSE\t": cookieJarRule, "echo ": pipedRule, "printf ": pipedRule,
}

// builtIn holds the literals by their first gram. One that is shorter than a
// gram is there with each byte that may follow it.
var builtIn = sync.OnceValue(func() map[uint32][]literal {
	grams := map[uint32][]literal{}
	add := func(l literal, followers class) {
		if len(l.text) >= gram {
			grams[gramAt(l.text, 0)] = append(grams[gramAt(l.text, 0)], l)
			return
		}
		for b := range byte(utf8.RuneSelf) {
			if is(b, followers) {
				g := gramAt(l.text+" ", 0)&0xFFFFFF | uint32(b)<<24
				grams[g] = append(grams[g], l)
			}
		}
	}
	for text, r := range fixedLiterals {
		add(literal{text: text, rule: r}, alnum)
	}
	for i, sh := range shapes {
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			add(literal{text: prefix, rule: shapeRule, shape: &shapes[i]}, sh.body)
		}
	}
	for _, cue := range cues() {
		if len(cue.text) >= gram-1 {
			add(cue, endsName)
			continue
		}
		for _, next := range [...]string{" f", " i", " '", ` "`} { // "pw for", "pw is"
			grams[gramAt(cue.text+next, 0)] = []literal{cue}
		}
	}
	return grams
})

// literal looks at i for a placeholder, a known value or one of the built-in
// literals, and returns the place from which to go on, or i.
func (sc *scanner) literal(s string, i int, m mode, done *progress) int {
	if p := placeholderAt(s, i); p.end > i {
		return p.end
	}
	if v := sc.known.match(s, i); v != nil && (!v.word || m == allRules && isWord(s, i, i+len(v.text))) {
		sc.add(s, i, i+len(v.text), false)
	}
	if m == knownOnly {
		return i
	}
	for _, l := range builtIn()[gramAt(s, i)] {
		if !strings.HasPrefix(s[i:], l.text) || l.rule >= cueRule && (m != allRules || i < done.value) {
			continue
		}
		end := sc.apply(l, s, i, done)
		if end > i {
			return end
		}
	}
	return i
}

func isWord(s string, start, end int) bool { return !at(s, start-1, alnum) && !at(s, end, alnum) }

// apply applies the rule of the literal at i, and returns the end of the secret that starts there, or i.
func (sc *scanner) apply(l literal, s string, i int, done *progress) int {
	switch l.rule {
	case shapeRule:
		return sc.prefixed(s, i, l.text, l.shape, done)
	case jwtRule:
		return sc.jwt(s, i)
	case pemRule:
		return sc.privateKey(s, i)
	case pemEndRule:
		sc.privateKeyEnd(s, i)
	case encodedKeyRule:
		return sc.encodedKey(s, i)
	case cueRule:
		if i >= done.name {
			done.name = sc.cue(s, i, l, done)
		}
	case loginRule:
		sc.login(s, i+len(strings.TrimRight(l.text, "( /")))
	case bearerRule:
		if !at(s, i-1, alnum) {
			sc.bearer(s, i+len(l.text))
		}
	case puttyRule:
		if head, ok := lineAround(s, i); ok && head.text == i {
			sc.keyLines(s, head.following(s))
		}
	case cookieJarRule:
		sc.cookieJar(s, i)
	case pipedRule:
		sc.piped(s, i+len(l.text))
	}
	return i
}
