package redact

import "strings"

// siblings is what the members of a JSON object have said about each other so
// far. They may come in any order.
type siblings struct {
	// kind is that of the label in {"name": "DB_PASSWORD", "value": "x"}.
	kind    kind
	valueAt int
	// dataKind is that of the member "data" in what a store of secrets returns.
	dataKind kind
	dataAt   int
	// columns has the kinds of a table's columns, if any is secret.
	columns []kind
	rows    cell
}

// sibling takes the member s[start:end] of an object, and scans a member again
// once another has said what it holds.
func (sc *scanner) sibling(o *siblings, key string, last term, s string, start, end int, p place) {
	switch s[start] {
	case '"':
		sc.stringSibling(o, key, last, s[start+1:end-1], start)
	case 't':
		if equalsAnyFold(key, "sensitive", "secret", "secured", "masked", "isSecret", "is_secret") {
			o.kind = max(o.kind, password)
		}
	case '{', '[':
		if p.depth >= deepestRescan || p.kind.secret() {
			return
		}
		if s[start] == '{' && (key == "data" || key == "stringData" || key == "payload") {
			o.dataAt = start
		}
		if s[start] == '[' && has(s, skip(s, start+1, space), '[') {
			o.rows = cell{start, end}
		} else if last.is(listsColumns) {
			o.columns = sc.columnsOf(s[start:end])
		}
	}
	if o.kind.secret() && o.valueAt > 0 {
		sc.value(s, o.valueAt, place{kind: o.kind, depth: p.depth, margin: p.margin})
		o.valueAt = 0
	}
	if o.dataKind.secret() && o.dataAt > 0 {
		sc.value(s, o.dataAt, place{kind: o.dataKind, depth: deepestRescan, margin: p.margin})
		o.dataAt = 0
	}
	if o.columns != nil && o.rows.end > 0 {
		sc.jsonRows(s, o.rows, o.columns, 0)
		o.rows = cell{}
	}
}

func (sc *scanner) stringSibling(o *siblings, key string, t term, text string, start int) {
	switch {
	case key == "kind" && text == "Secret": // Kubernetes
		o.dataKind = secretData
	case key == "lease_id": // Vault
		o.dataKind = nested
	case (key == "name" || key == "id") && strings.Contains(text, "/secrets/") && !strings.Contains(text[strings.LastIndexByte(text, '/'):], "."): // Google, Azure
		o.kind, o.dataKind = credential, token
	case t.is(holdsValue):
		o.valueAt = start
	case !t.is(namesValue) || len(text) > 2*maxName:
	case key == "element" || key == "selector": // what a browser tool types into
		if strings.Contains(strings.ToLower(text), "password") {
			o.kind = password
		}
	case count(text, blank) < 3:
		o.kind = max(o.kind, sc.kindOf(text))
	}
}

// labelled reads the value that goes with a name in text, where the name is
// itself the value of a label: <add key="ApiKey" value="x"/>, --name PIN --value 1234.
func (sc *scanner) labelled(s string, n name) {
	const farthest = 320
	if end := skip(s, n.end, quote); end > n.end && has(s, end, '>') {
		found := sc.elementText(s, end+1, n.kind)
		if found {
			return
		}
	}
	if i := valueLabelAfter(s[:min(len(s), n.end+farthest)], n.end); i >= 0 {
		sc.labelledValue(s, i, n)
	} else if i := valueLabelBefore(s, n.start); i >= 0 {
		sc.labelledValue(s, i, n)
	}
}

// valueLabelAfter returns the end of the next word such as "value" in the same item, or -1.
func valueLabelAfter(s string, i int) int {
	for i < len(s) {
		if s[i] == '}' || strings.HasPrefix(s[i:], "/>") || s[i] == '-' && at(s, i+1, blank) && startsItem(s, i) {
			return -1
		}
		end := skip(s, i, urlSafe)
		if end == i {
			i++
			continue
		}
		word := s[i:end]
		tag := has(s, end, '>') && !has(s, i-1, '/')
		if tag || signAfter(s, end) >= 0 || has(word, 0, '-') {
			last, _ := lastWord(word)
			if termOf(last).is(holdsValue) || tag && word == "string" || word == "-b" {
				return end
			}
			sameTag := has(s, end, '=') && strings.HasSuffix(s[:i], `" `)
			if equalsAnyFold(last, "name", "key") && !sameTag {
				return -1
			}
		}
		i = end
	}
	return -1
}

func startsItem(s string, dash int) bool {
	l, ok := lineAround(s, dash)
	return ok && l.item && l.text > dash
}

// valueLabelBefore returns the end of the word "value" just before the label of the name at i, or -1.
func valueLabelBefore(s string, i int) int {
	const farthest = 160
	from := max(0, i-farthest)
	n := strings.LastIndex(s[from:i], "value")
	if n < 0 {
		return -1
	}
	between := s[from+n : i]
	l, _ := lineAround(s, i)
	if lines := strings.Count(between, "\n"); strings.ContainsAny(between, "{}<>") || lines > 1 || lines == 1 && l.item {
		return -1
	}
	return from + n + len("value")
}

// labelledValue reads the value after the word that ends at i.
func (sc *scanner) labelledValue(s string, i int, n name) {
	p := pair{name: s[n.start:n.end], kind: n.kind, sign: ' '}
	sign := signAfter(s, i)
	switch {
	case has(s, i, '>'):
		sc.elementText(s, i+1, n.kind)
	case sign >= 0:
		p.sign, p.tight = s[sign], sign == i && !at(s, i+1, blank)
		if l, ok := lineAround(s, i); ok {
			p.line, p.startsLine = l, l.text <= i && only(s[l.text:i], letter|quote)
		}
		sc.valueOf(s, afterSign(s, sign), p)
	case has(s, skipBack(s, i, letter)-1, '-'):
		sc.valueOf(s, skip(s, i, blank), p)
	}
}
