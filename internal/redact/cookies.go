package redact

import "strings"

// startsCookies reports whether a list of name=value pairs starts at i.
func startsCookies(s string, i int) bool {
	sign := skip(s, i, urlSafe|dot)
	padding := skip(s, sign, base64Sign) == len(s) && len(s)-sign <= len("==") && !at(s, sign+1, alnum)
	return sign > i && has(s, sign, '=') && !padding
}

// cookies adds the values of the name=value pairs from i on, and returns their end.
func (sc *scanner) cookies(s string, i int, in setting) int {
	for first := true; ; first = false {
		equals := i
		for equals < len(s) && !is(s[equals], space|quote) && s[equals] != '=' && s[equals] != ';' {
			equals++
		}
		end := equals
		if has(s, equals, '=') {
			start := equals + 1
			if has(s, start, '"') && at(s, start+1, alnum) {
				start++
			}
			for end = start; end < len(s) && !is(s[end], space|quote) && s[end] != ';' && s[end] != '\\'; {
				end++
			}
			if first || !equalsAnyFold(s[i:equals], "path", "domain", "expires", "max-age", "samesite", "priority") {
				sc.cookie(s, s[i:equals], cell{start, end}, in)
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

// cookie adds the value of one cookie. In text, which may only tell of cookies,
// it leaves those such as theme=dark.
func (sc *scanner) cookie(s, name string, value cell, in setting) {
	v := s[value.start:value.end]
	g := gradeOf(v)
	if isStandIn(v) || in < data && (len(v) < len("abc123") || g == wordy && !kindOf(name).secret() || isHarmless(v, credential, g, in)) {
		return
	}
	sc.add(s, value.start, value.end, g >= strong || g == mixed && (kindOf(name).secret() || lastTerm(name).is(parameter)))
}

// cookieJar reads a line of a cookies.txt from the tab at i, which comes before
// the flag "secure". The expiry, the name and the value follow that.
func (sc *scanner) cookieJar(s string, i int) {
	expiry := skip(s, i+1, upper)
	name := skip(s, expiry+1, digit)
	if !has(s, expiry, '\t') || !has(s, name, '\t') || !strings.Contains(s[max(0, i-maxName):i], "\t/") {
		return
	}
	if value := until(s, name+1, space); has(s, value, '\t') {
		sc.keyed(s, value+1, until(s, value+1, space), token, quoted)
	}
}
