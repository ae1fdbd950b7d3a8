package redact

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Digest returns the digits of the placeholder that a secret gets under this
// user's key.
func (r *Redactor) Digest(secret string) string { return digest(r.newMAC(), secret) }

// Fingerprint returns digits that tell this user's key from others, and say nothing of it.
func (r *Redactor) Fingerprint() string { return r.Digest("\x00fingerprint") }

// Digests returns the digits of each placeholder in s, in order. Placeholders
// with the same digits stand for the same secret.
func Digests(s string) (all []string) {
	for p := nextPlaceholder(s, 0); p.digest != ""; p = nextPlaceholder(s, p.end) {
		all = append(all, p.digest)
	}
	return all
}

// DigestOf returns the digits of a text that is one placeholder, or nothing.
func DigestOf(s string) string {
	if p := placeholderAt(s, 0); p.end == len(s) {
		return p.digest
	}
	return ""
}

// Anonymous returns s with one and the same placeholder for every secret, so that
// it reads alike under any user's key.
func Anonymous(s string) string { return Renumber(s, func(string) int { return 0 }) }

// Renumber returns s with a nameless placeholder in place of each of its own.
// Its digits are the number that number gives for the old ones.
func Renumber(s string, number func(digest string) int) string {
	return replacePlaceholders(s, func(p found) (string, bool) {
		return placeholder("", fmt.Sprintf("%0*x", digestLen, number(p.digest))), true
	})
}

// Template returns s with the same digits in each placeholder, and of their names
// only what Fit goes by.
func Template(s string, digits int) string {
	return replacePlaceholders(s, func(p found) (string, bool) {
		name := ""
		if p.escaped {
			name = escapedName
		} else if p.variable == numberName {
			name = numberName
		}
		return placeholder(name, fmt.Sprintf("%0*x", digestLen, digits)), true
	})
}

// Capture reports whether live could be what recorded was before redaction, and
// returns the text that each placeholder of recorded then stands for. Inside
// JSON that is the text without its escapes.
func Capture(recorded, live string) (values []string, ok bool) {
	p := nextPlaceholder(recorded, 0)
	if p.digest == "" {
		return nil, recorded == live
	}
	escaped := isJSONContainer(recorded)
	live, ok = strings.CutPrefix(live, recorded[:p.start])
	for ok && p.digest != "" {
		next := nextPlaceholder(recorded, p.end)
		between := recorded[p.end:next.start]
		var value string
		if next.digest == "" {
			value, ok = strings.CutSuffix(live, between)
		} else {
			value, live, ok = strings.Cut(live, between)
		}
		if quoted := []byte(`"` + value + `"`); escaped && wire.Valid(quoted) {
			value = wire.JSON(quoted).Str
		}
		values, p = append(values, value), next
	}
	return values, ok
}

// A Value is what a placeholder stands for.
type Value struct {
	Text string
	// Escaped marks a text that is some escaped form of the value, which is not known.
	Escaped bool
	// Untyped marks one that came as a JSON number for a placeholder that is not
	// a number's. Whether it stood as a number elsewhere is then not known.
	Untyped bool
}

// Restore returns s with the values that are known, by their digits, in place
// of its placeholders. One stays where it is not known how the value was written.
// If s is a JSON object or array it stays valid, as does JSON inside its strings.
func Restore(s string, known func(digest string) (Value, bool)) string {
	return restore(s, func(at site) (string, bool) {
		v, ok := known(at.digest)
		inQuotes := strings.HasSuffix(at.before, `"`)
		switch {
		case !ok || at.escaped:
			return "", false
		case at.variable == numberName:
			return v.Text, gjson.Parse(v.Text).Type == gjson.Number && wire.Valid([]byte(v.Text))
		case v.Untyped && (at.alone() || inQuotes):
			return "", false
		}
		// Between quotes in text, a value may need escapes that the recorded one did not.
		return v.Text, !inQuotes || !some(v.Text, nonASCII) && escapeJSON(v.Text, 1) == v.Text
	})
}

// restore changes no byte of s but those that redaction wrote.
func restore(s string, known func(site) (string, bool)) string {
	var out strings.Builder
	done := 0
	for _, at := range sitesOf(s) {
		if value, ok := known(at); ok {
			start, end := extent(s, at.found)
			out.WriteString(s[done:max(done, start)] + escapeJSON(value, at.depth))
			done = end
		}
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

func replacePlaceholders(s string, replacement func(found) (string, bool)) string {
	var out strings.Builder
	done := 0
	for p := nextPlaceholder(s, 0); p.digest != ""; p = nextPlaceholder(s, p.end) {
		if text, ok := replacement(p); ok {
			out.WriteString(s[done:p.start] + text)
			done = p.end
		}
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}
