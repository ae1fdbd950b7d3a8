package redact

import (
	"encoding/base64"
	"strings"
)

// keyed takes s as the whole value of a secret-named key, and reports whether
// it dealt with it. It leaves what only stands for a secret.
func (sc *scanner) keyed(s string, p place) bool {
	start := afterScheme(s, 0)
	switch v := s[start:]; {
	case p.kind == token && start == 0 && commonWord(v):
		return false
	case isStandIn(v), isVersion(v), isLocation(v) && (p.inherited || p.kind != password && !strings.Contains(v, "://")):
		return false
	case p.kind == cookie && strings.Contains(strings.TrimRight(v, "="), "=") && !p.inherited:
		sc.cookies(s, start)
		return false // the names, and what follows the list, are text
	case start > 0:
		sc.credential(s, 0, start, len(s))
	default:
		sc.add(s, 0, len(s), p.kind == password && !p.inherited || !wordLike(v) && !some(v, blank))
		if has(s, 0, '{') {
			sc.text(s, 0, allRules) // the secrets inside may be echoed alone
		}
	}
	return true
}

// afterScheme skips the scheme, such as "Bearer ", that may stand at i.
func afterScheme(s string, i int) int {
	end := skip(s, i, letter|dash)
	if !at(s, end, blank) || end-i > len("negotiate") {
		return i
	}
	switch strings.ToLower(s[i:end]) {
	case "bearer", "basic", "token", "apikey", "api-key", "bot", "digest", "negotiate", "oauth", "dpop", "ssws":
		return skip(s, end, blank)
	}
	return i
}

// credential adds s[start:end], which follows a scheme. A server may echo the
// password inside basic credentials, so that is learnt too.
func (sc *scanner) credential(s string, scheme, start, end int) {
	first := len(sc.spans)
	sc.add(s, start, end, true)
	if first < len(sc.spans) && strings.EqualFold(strings.TrimSpace(s[scheme:start]), "basic") {
		plain, _ := base64.StdEncoding.DecodeString(s[start:end])
		if _, pass, ok := strings.Cut(string(plain), ":"); ok {
			sc.spans = append(sc.spans, span{start: start, end: end, value: pass, learn: true})
		}
	}
}

// cookies adds the values of the name=value pairs from i on, and returns their end.
func (sc *scanner) cookies(s string, i int) int {
	for first := true; ; first = false {
		equals := skip(s, i, urlSafe|dot)
		for equals < len(s) && !is(s[equals], space|quote) && s[equals] != '=' && s[equals] != ';' {
			equals++
		}
		end := equals
		if has(s, equals, '=') {
			start := equals + 1
			if has(s, start, '"') {
				start++
			}
			for end = start; end < len(s) && !is(s[end], space|quote) && s[end] != ';' && s[end] != '\\'; {
				end++
			}
			if (first || !cookieAttribute(s[i:equals])) && !isStandIn(s[start:end]) {
				sc.add(s, start, end, !wordLike(s[start:end]))
			}
			if start > equals+1 && has(s, end, '"') {
				end++
			}
		}
		if !has(s, end, ';') {
			return end
		}
		i = skip(s, end+1, blank)
	}
}

func cookieAttribute(name string) bool {
	switch strings.ToLower(name) {
	case "path", "domain", "expires", "max-age", "samesite", "priority":
		return true
	}
	return false
}

// isStandIn reports whether v is no secret but a blank, a mask, or a reference
// to one, such as ${TOKEN} or <your key>.
func isStandIn(v string) bool {
	v = strings.TrimSpace(v)
	if strings.Trim(v, "*.•…") == "" {
		return true
	}
	first, last := v[0], v[len(v)-1]
	switch {
	case first == '$' && (has(v, 1, '{') && last == '}' || has(v, 1, '(') && last == ')'):
		return !strings.Contains(v, ":-") || strings.HasSuffix(v, ":-}") // a default may be the secret
	case first == '$':
		return at(v, 1, upper) && only(v[1:], upper|underscore|digit) && (some(v, underscore) || !some(v, digit))
	case first == '%':
		return len(v) <= 2 || last == '%' && only(v[1:len(v)-1], upper|underscore)
	case first == '{' && last == '}', first == '<' && last == '>':
		return only(strings.Trim(v, "{}<>"), letter|underscore|dash|dot|blank)
	}
	if strings.HasPrefix(v, "YOUR_") || strings.HasPrefix(v, "YOUR-") {
		return only(v, upper|underscore|dash)
	}
	return v == "[REDACTED]" || v == "true" || v == "false" || v == "null"
}

// isVersion reports whether v is what package.json has under "jsonwebtoken".
func isVersion(v string) bool {
	number := strings.TrimLeft(v, "^~>=")
	return only(number, digit|dot) && strings.Count(number, ".") == 2 && len(number) <= len("10.10.10")
}

// wordLike reports whether v could be a word, a number or a phrase of ordinary
// text, and so cannot be replaced wherever it stands.
func wordLike(v string) bool {
	const longestWord = 15
	return len(v) <= longestWord && (only(v, letter|blank|underscore) && !random(v) || only(v, digit|dot|dash))
}

// random reports whether the case of v's letters changes too often for words.
func random(v string) bool {
	changes := 0
	for i := 1; i < len(v); i++ {
		if is(v[i-1], lower) && is(v[i], upper) {
			changes++
		}
	}
	return changes >= 3 && changes*5 >= len(v)
}

// commonWord reports whether v is a type, a status or a stock example: a word
// that follows "password:" more often than a password does.
func commonWord(v string) bool {
	if len(v) > len("placeholder") {
		return false
	}
	switch strings.ToLower(v) {
	case "true", "false", "null", "none", "nil", "undefined", "yes", "no", "on", "off", "auto", "default", "empty",
		"string", "str", "bytes", "uint8array", "int", "bool", "boolean", "number", "any", "text", "object", "unknown", "value",
		"required", "optional", "missing", "invalid", "incorrect", "wrong", "expired", "enabled", "disabled", "unset",
		"password", "passwd", "pass", "pwd", "secret", "token", "key", "user", "username", "admin", "root", "test",
		"example", "placeholder", "redacted", "hidden", "postgres", "mysql", "redis", "guest", "local", "localhost",
		"basic", "bearer", "oauth", "oauth2", "include", "omit", "same-origin", "read", "write", "inherit", "return":
		return true
	}
	return false
}
