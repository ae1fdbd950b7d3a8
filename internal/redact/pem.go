package redact

import (
	"encoding/base64"
	"strings"
)

const (
	pemPrefix = "-----BEGIN "
	pemFooter = "-----END "
	// shortestKeyLine is less than any full line of a key has.
	shortestKeyLine = 16
)

// privateLabel returns the end of the label and dashes that start at i, if they are a private key's, or -1.
func privateLabel(s string, i int) int {
	end := skip(s[:min(len(s), i+maxName)], i, alnum|blank)
	if !containsAny(s[i:end], "PRIVATE KEY", "Static key") || !strings.HasPrefix(s[end:], "-----") {
		return -1
	}
	return end + len("-----")
}

// privateKey reads the PEM block that begins at i. One that was cut short ends with its base64.
func (sc *scanner) privateKey(s string, i int) int {
	body := privateLabel(s, i+len(pemPrefix))
	if body < 0 {
		return i
	}
	within, _, _ := strings.Cut(s[body:min(len(s), body+maxValue)], pemPrefix)
	footer := pemFooter + s[i+len(pemPrefix):body]
	size := strings.Index(within, footer) + len(footer)
	head, ok := lineAround(s, i)
	if ok && at(s, body, lineEnd) && (head.numbered || size < len(footer) && at(s, skip(s, body, lineEnd), blank|dash)) {
		sc.keyLines(s, head.following(s))
		return body
	}
	if size < len(footer) {
		size = len(strings.TrimRight(within[:skip(within, 0, alnum|base64Sign|lineEnd)], "\r\n"))
	}
	for j := until(within[:size], 0, alnum); j < size; {
		end := skip(within[:size], j, alnum|base64Sign)
		if end-j >= shortestKeyLine && !isMask(within[j:end]) {
			sc.add(s, i, body+size, true)
			return body + size
		}
		j = until(within[:size], end, alnum)
	}
	return i
}

// privateKeyEnd reads the lines before the footer at i, for a key whose start is not in the text.
func (sc *scanner) privateKeyEnd(s string, i int) {
	if l, ok := lineAround(s, i); ok && privateLabel(s, i+len(pemFooter)) >= 0 {
		sc.keyLines(s, l.preceding(s))
	}
}

// keyLines adds each line of base64 by itself, which leaves the margin, until another line comes.
func (sc *scanner) keyLines(s string, lines func(func(line) bool)) {
	for l := range lines {
		switch text := s[l.text:l.end(s)]; {
		case text == "" || strings.HasPrefix(text, "Proc-Type:") || strings.HasPrefix(text, "DEK-Info:"):
		case only(text, alnum|base64Sign) && !isMask(text):
			sc.add(s, l.text, l.end(s), len(text) >= shortestKeyLine)
		default:
			return
		}
	}
}

// encodedKey reads a private key in base64 at i: a whole PEM block, or the body of one.
func (sc *scanner) encodedKey(s string, i int) int {
	const header = 48
	if at(s, i-1, alnum|base64Sign) && !has(s, i-1, '=') || strings.HasSuffix(s[:skipBack(s, i, space)], "-----") {
		return i // inside a longer run, or in a block, whose label says what it is
	}
	end := skip(s, i, alnum|base64Sign)
	if end-i < header {
		return i
	}
	plain, _ := base64.StdEncoding.DecodeString(s[i : i+header])
	// In DER a private key opens with its version, and a public one does not.
	if !containsAny(string(plain), "PRIVATE", "openssh-key") && !containsAny(string(plain[:min(7, len(plain))]), "\x02\x01\x00", "\x02\x01\x01") {
		return i
	}
	sc.add(s, i, end, false)
	if l, ok := lineAround(s, i); ok && l.text == i {
		sc.keyLines(s, l.following(s))
	}
	return end
}

// passwordInBase64 returns the password of v, if that encodes user:password.
func passwordInBase64(v string) (string, bool) {
	if len(v) > longestCode || !only(v, alnum|base64Sign) {
		return "", false
	}
	plain, err := base64.StdEncoding.DecodeString(v)
	_, password, ok := strings.Cut(string(plain), ":")
	return password, err == nil && ok && !strings.ContainsFunc(string(plain), func(r rune) bool { return r < ' ' || r == '\uFFFD' })
}
