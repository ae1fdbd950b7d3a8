package redact

import "strings"

// block reads the lines that are indented under head, whose key has kind k: the
// members of a mapping, the items of a list, or a value on a line of its own.
func (sc *scanner) block(s string, head line, k kind) {
	indent := -1 // of the lines directly under head
	for l := range head.following(s) {
		switch {
		case l.isBlank(s), s[l.text] == '#':
		case l.indent <= head.indent || l.indent > deepestIndent:
			return
		case indent < 0 || l.indent <= indent:
			indent = l.indent
			sc.entry(s, l, k)
		}
	}
}

// section reads the lines under a heading such as [secrets].
func (sc *scanner) section(s string, head line, k kind) {
	for l := range head.following(s) {
		if l.isBlank(s) || s[l.text] == '[' {
			return
		}
		sc.entry(s, l, k)
	}
}

// entry reads one line of a block of kind k.
func (sc *scanner) entry(s string, l line, k kind) {
	key, sign := keyOf(s, l)
	if sign < 0 {
		sc.loneValue(s, l, k)
		return
	}
	// A key that names a secret by itself is read when the scan reaches it.
	if own := sc.rules.kind(key); own == ordinary || k == secretData {
		p := pair{name: key, kind: k.inside(key, own), sign: s[sign], startsLine: true, line: l}
		if p.kind.secret() {
			sc.valueOf(s, afterSign(s, sign), p)
		}
	}
}

// keyOf returns the key with which a line starts and the place of its sign, or -1.
func keyOf(s string, l line) (key string, sign int) {
	start := skip(s, l.text, quote)
	end := skip(s, start, urlSafe|dot)
	sign = signAfter(s, end)
	if start == end || sign < 0 || s[sign] == ':' && !at(s, sign+1, space|quote) && sign+1 < len(s) ||
		s[sign] == '=' && sign == end && endsLine(s, skip(s, sign, base64Sign)) && !at(s, sign+1, alnum|quote) {
		return "", -1
	}
	return s[start:end], sign
}

// loneValue reads a line that holds only a value. It may be a line of code or
// prose under a heading, so a plain word counts only as an item of a list.
func (sc *scanner) loneValue(s string, l line, k kind) {
	start, end := l.text, until(s, l.text, space)
	in := nearby
	if l.item {
		in = unquoted
	}
	if at(s, start, quote) {
		start, end, in = start+1, stringEnd(s[:l.end(s)], start+1, s[start]), quoted
		if !l.item {
			k = min(k, token)
		}
	} else if !endsLine(s, end) || mayBeCode(s[start:end]) || at(s, end-1, closer) {
		return
	}
	sc.keyed(s, start, end, k, in)
}

// textBlock reads the lines of a block scalar under head. Each line is replaced
// by itself, so that the indentation and the margin stay.
func (sc *scanner) textBlock(s string, head line, k kind) {
	for l := range head.following(s) {
		switch {
		case l.isBlank(s):
		case l.indent <= head.indent || head.indent > deepestIndent:
			return
		case strings.HasPrefix(s[l.text:], "-----"):
			return // a private key has a rule of its own, and a certificate is public
		case k >= secretData:
			sc.keyed(s, l.text, l.end(s), secretData, quoted)
		default:
			if _, sign := keyOf(s, l); sign < 0 {
				sc.keyed(s, l.text, l.end(s), k, quoted)
			}
		}
	}
}

// quotedBlock reads the lines under head, which ends in three quotes, up to the next three.
func (sc *scanner) quotedBlock(s string, head line, quote byte, k kind) {
	for l := range head.following(s) {
		text := s[l.text:l.end(s)]
		if strings.Contains(text, string([]byte{quote, quote})) || strings.HasPrefix(text, "-----") {
			return
		}
		if _, sign := keyOf(s, l); sign < 0 {
			sc.keyed(s, l.text, l.end(s), k, quoted)
		}
	}
}

// kubernetesSecret reads the data beside the line "kind: Secret", which may
// come before it or after it.
func (sc *scanner) kubernetesSecret(s string, kindLine line) {
	sibling := func(l line) (more bool) {
		if l.isBlank(s) || l.indent > kindLine.indent || s[l.text] == '#' || s[l.text] == '}' && l.indent == kindLine.indent {
			return true
		}
		key, sign := keyOf(s, l)
		if l.indent == kindLine.indent && (key == "data" || key == "stringData") {
			sc.valueOf(s, afterSign(s, sign), pair{name: key, kind: secretData, sign: ':', startsLine: true, line: l})
		}
		return l.indent == kindLine.indent && sign >= 0 && key != "kind"
	}
	if kindLine.indent > deepestIndent {
		return
	}
	for l := range kindLine.following(s) {
		if l.item && l.indent <= kindLine.indent || !sibling(l) {
			break
		}
	}
	if kindLine.item {
		return
	}
	for l := range kindLine.preceding(s) {
		more := sibling(l)
		if !more || l.item && l.indent == kindLine.indent {
			break
		}
	}
}

// linesBelow reads the lines after the one that ends at i, while each holds a
// secret and nothing else, as after "Your new key:".
func (sc *scanner) linesBelow(s string, i int, q search) {
	const mostLines = 24
	head, ok := lineAround(s, i)
	if !ok || q.lead == adjacent && (head.isIndented() || !at(s, head.text, symbol|upper) && s[head.text:head.end(s)] != q.name) {
		return
	}
	in := nearby
	if q.kind == pin {
		in = unquoted
	}
	left := mostLines
	for l := range head.following(s) {
		left--
		if left == 0 {
			return
		}
		if l.isBlank(s) || strings.HasPrefix(s[l.text:], "```") {
			continue
		}
		start := l.text
		if n := skip(s, start, digit); n > start && has(s, n, '.') && has(s, n+1, ' ') { // an item's number
			start = n + len(". ")
		}
		end := until(s[:min(len(s), start+maxValue)], start, space)
		if !at(s, skip(s, end, blank), lineEnd) && end < len(s) {
			return
		}
		heading := has(s, end-1, ':')
		start, end = trimMarkup(s, start, end)
		v := s[start:end]
		markup := strings.ContainsAny(v, ",<>()[]{};") && !looksLikePassword(v) || strings.Contains(v, "</")
		if heading || markup || mayBeCode(v) || isParameter(v, 0) || !some(v, digit) && len(v) < 20 {
			return
		}
		found := sc.keyed(s, start, end, q.kind, in)
		if !found && !HasPlaceholder(v) {
			return
		}
	}
}
