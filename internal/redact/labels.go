package redact

import "strings"

// A labelled is an object in which one member says what another holds, as in
// {"name": "DB_PASSWORD", "value": "x"}. They may come in either order.
type labelled struct {
	kind kind
	// valueAt is where the value starts, once it has been passed.
	valueAt int
	// resource marks a Kubernetes Secret, and dataAt is where its data starts.
	resource bool
	dataAt   int
}

// siblings takes the member s[start:end] of an object, and scans the labelled
// value again once both are known.
func (sc *scanner) siblings(l *labelled, key, s string, start, end int, p place) {
	const deepestResource = 16 // scanning twice at every depth would never end
	label := ""
	if s[start] == '"' {
		label = s[start+1 : end-1]
	}
	switch key {
	case "name", "key", "label", "Name", "Key":
		l.kind = max(l.kind, sc.rules.kind(label))
	case "type", "Type":
		if label == "password" || label == "SecureString" {
			l.kind = password
		}
	case "element", "selector": // what a browser tool types into
		if len(label) <= maxName && strings.Contains(strings.ToLower(label), "password") {
			l.kind = password
		}
	case "value", "Value", "text":
		if label != "" {
			l.valueAt = start
		}
	case "kind":
		l.resource = label == "Secret"
	case "data", "stringData":
		if s[start] == '{' && p.depth < deepestResource && !p.kind.secret() {
			l.dataAt = start
		}
	}
	if l.kind.secret() && l.valueAt > 0 {
		sc.value(s, l.valueAt, place{kind: l.kind, depth: p.depth})
		l.valueAt = 0
	}
	if l.resource && l.dataAt > 0 {
		sc.value(s, l.dataAt, place{kind: token, depth: p.depth})
		l.dataAt = 0
	}
}
