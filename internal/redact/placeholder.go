package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"strings"
)

// A placeholder is REDACTED-<digest> or, for the value of an environment
// variable, REDACTED.<NAME>.<digest>. It needs no escaping in JSON, YAML, a URL
// or a shell, so it comes back the same from wherever a client puts it.
const (
	marker    = "REDACTED"
	digestLen = 12
	// numberName stands in place of a variable's name where the secret was a JSON number.
	numberName = "number"
	// escapedName stands in place of a variable's name, or before it, where the
	// secret was written with escapes that cannot be told from its value.
	escapedName    = "escaped"
	placeholderLen = len(marker) + 1 + digestLen
)

func placeholder(variable, digest string) string {
	if variable == "" {
		return marker + "-" + digest
	}
	return marker + "." + variable + "." + digest
}

func (r *Redactor) newMAC() hash.Hash { return hmac.New(sha256.New, r.key()) }

func digest(mac hash.Hash, secret string) string {
	mac.Reset()
	mac.Write([]byte(secret))
	return hex.EncodeToString(mac.Sum(nil)[:digestLen/2])
}

// A found is a placeholder in some text. It is empty if there is none.
type found struct {
	start, end       int
	variable, digest string
	escaped          bool
}

func placeholderAt(s string, start int) found {
	none := found{start: start, end: start}
	if !strings.HasPrefix(s[start:], marker) {
		return none
	}
	p, i := none, start+len(marker)
	if has(s, i, '.') {
		end := skip(s, i+1, identifier)
		p.variable, i = s[i+1:end], end
		if !has(s, i, '.') {
			return none
		}
		if p.variable == escapedName || strings.HasPrefix(p.variable, escapedName+"_") {
			p.variable, p.escaped = strings.TrimPrefix(p.variable[len(escapedName):], "_"), true
		}
	} else if !has(s, i, '-') {
		return none
	}
	p.end = i + 1 + digestLen
	if p.end > len(s) || strings.Trim(s[i+1:p.end], "0123456789abcdef") != "" {
		return none
	}
	p.digest = s[i+1 : p.end]
	return p
}

// nextPlaceholder returns the first placeholder from i on, or an empty one at
// the end of s.
func nextPlaceholder(s string, i int) found {
	for {
		n := strings.Index(s[i:], marker)
		if n < 0 {
			return found{start: len(s), end: len(s)}
		}
		if p := placeholderAt(s, i+n); p.digest != "" {
			return p
		}
		i += n + len(marker)
	}
}

// HidesNumber reports whether s is the placeholder of a JSON number.
func HidesNumber(s string) bool {
	p := placeholderAt(s, 0)
	return p.end == len(s) && p.variable == numberName
}

// HasPlaceholder reports whether s holds a placeholder.
func HasPlaceholder(s string) bool { return nextPlaceholder(s, 0).digest != "" }

// Placeholders returns the placeholders in s.
func Placeholders(s string) (all []string) {
	for p := nextPlaceholder(s, 0); p.digest != ""; p = nextPlaceholder(s, p.end) {
		all = append(all, s[p.start:p.end])
	}
	return all
}

// Matches reports whether live could be what recorded was before redaction:
// they are equal, but that each placeholder in recorded stands for any text.
func Matches(recorded, live string) bool {
	_, ok := Capture(recorded, live)
	return ok
}
