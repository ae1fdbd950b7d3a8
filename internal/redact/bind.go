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

// Renumber returns s with a nameless placeholder in place of each of its own.
// Its digits are the number that number gives for the old ones.
func Renumber(s string, number func(digest string) int) string {
	return replacePlaceholders(s, func(p found) (string, bool) {
		return placeholder("", fmt.Sprintf("%0*x", digestLen, number(p.digest))), true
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
	// Number marks one that was a JSON number, and so goes back as one.
	Number bool
}

// Restore returns s with the values that are known, by their digits, in place
// of its placeholders. If s is a JSON object or array it stays valid, as does
// JSON inside its strings.
func Restore(s string, known func(digest string) (Value, bool)) string {
	return restore(s, func(p found) (Value, bool) { return known(p.digest) })
}

func restore(s string, known func(found) (Value, bool)) string {
	if !HasPlaceholder(s) {
		return s
	}
	if !isJSONContainer(s) {
		return replacePlaceholders(s, func(p found) (string, bool) {
			value, ok := known(p)
			return value.Text, ok
		})
	}
	var out strings.Builder
	done := 0
	for start := strings.IndexByte(s, '"'); start >= 0; {
		token := gjson.Parse(s[start:])
		end := start + len(token.Raw)
		if restored := restore(token.Str, known); restored != token.Str {
			isKey := strings.HasPrefix(strings.TrimSpace(s[end:]), ":")
			if DigestOf(token.Str) == "" || isKey || !isNumber(known(placeholderAt(token.Str, 0))) {
				restored = wire.Quote(restored)
			}
			out.WriteString(s[done:start] + restored)
			done = end
		}
		start = strings.IndexByte(s[end:], '"')
		if start >= 0 {
			start += end
		}
	}
	return out.String() + s[done:]
}

func isNumber(v Value, known bool) bool { return known && v.Number }

func isJSONContainer(s string) bool {
	trimmed := strings.TrimSpace(s)
	return (strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")) && wire.Valid([]byte(s))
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
