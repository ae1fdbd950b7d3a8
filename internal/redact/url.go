package redact

import "strings"

// userinfo reads the authority of a URL, which starts at i.
func (sc *scanner) userinfo(s string, i int) {
	const shortestToken = 16
	end := i
	for end < len(s) && !is(s[end], space) && s[end] != '/' && s[end] != '"' && s[end] != '<' {
		end++
	}
	// A query may hold an @ too, but not after a user name and a colon alone.
	colon, sign := index(s[:end], i, ':'), strings.LastIndexByte(s[i:end], '@')+i
	switch {
	case sign < i, strings.ContainsAny(s[i:min(colon, sign)], "?#,"):
	case colon+1 >= sign:
		if user := s[i:min(colon, sign)]; len(user) >= shortestToken && some(user, digit) && only(user, urlSafe) {
			sc.add(s, i, i+len(user), true)
		}
	default:
		if v := s[colon+1 : sign]; !isStandIn(v) && !commonWord(v) {
			sc.add(s, colon+1, sign, true)
		}
	}
}

// endpoint scans the URL of a server. Hosted servers put keys in their paths,
// so a long random segment counts as a secret here, unlike in text.
func (sc *scanner) endpoint(s string) {
	const shortestKey = 24
	sc.freeText(s)
	_, rest, _ := strings.Cut(s, "://")
	path := s[:index(s, 0, '?')]
	for i := index(s, len(s)-len(rest), '/'); i < len(path); {
		end := index(path, i+1, '/')
		segment := s[i+1 : end]
		if len(segment) >= shortestKey && only(segment, urlSafe|base64Sign) && !HasPlaceholder(segment) &&
			(random(segment) || digits(segment) >= shortestKey/4 && some(segment, letter)) {
			sc.add(s, i+1, end, true)
		}
		i = end
	}
}
