package redact

import (
	"slices"
	"strings"
)

// url reads the URL whose authority starts at i. It returns the end of the
// user and the password, or i.
func (sc *scanner) url(s string, i int) int {
	end := i
	for end < len(s) && !is(s[end], space) && s[end] != '/' && s[end] != '"' {
		if s[end] == '<' && !has(s, end-1, ':') && at(s, end+1, lower|base64Sign) {
			break // a tag
		}
		end++
	}
	first, read := len(sc.spans), i
	sc.userinfo(s, i, end)
	if first < len(sc.spans) {
		read = sc.spans[first].end + 1
	}
	if !has(s, end, '/') {
		return read
	}
	path := s[end:until(s[:min(len(s), end+2*longestCode)], end, space|quote|closer|backslash)]
	if len(path) > shortestPathKey && mayHaveKeyInPath(s[i:end], path) {
		sc.keysInPath(s[:end+len(path)], end)
	}
	return read
}

// mayHaveKeyInPath reports whether a URL is one that anyone who has it may use:
// that of a webhook, a node of a blockchain or a hosted MCP server.
func mayHaveKeyInPath(host, path string) bool {
	if containsAny(host, "hooks.", "webhook", "infura.io", "alchemy.com", "quiknode.pro", "hc-ping.com") || strings.HasPrefix(host, "mcp.") {
		return true
	}
	path = strings.TrimRight(path[:index(path, 0, '?')], "/.,;:")
	return !isCodeHost(host) && (containsAny(path, "/webhook", "/hooks/") ||
		strings.HasPrefix(path, "/mcp/") || strings.Contains(path, "/api/mcp/") || strings.HasSuffix(path, "/mcp") || strings.HasSuffix(path, "/sse"))
}

// isCodeHost reports a host in whose paths a long random segment names a commit or a file.
func isCodeHost(host string) bool {
	name, _, _ := strings.Cut(host, ".")
	return equalsAnyFold(name, "git", "github", "gitlab", "gitea", "bitbucket", "codeberg") || containsAny(host, ".github.com", ".githubusercontent.com")
}

// userinfo reads the user and the password in s[i:end], the authority of a URL.
func (sc *scanner) userinfo(s string, i, end int) {
	const shortestToken = 16
	colon, sign := index(s[:end], i, ':'), i+strings.LastIndexByte(s[i:end], '@')
	_, port, _ := strings.Cut(s[max(sign, i):end], ":")
	if (sign < i || !only(port, digit)) && colon < end && s[i] != '[' && has(s, end, '/') {
		// A password may have a slash too.
		later := index(s[:until(s[:min(len(s), end+maxName)], end, space|quote)], end, '@')
		if has(s, later, '@') && (!only(s[colon+1:end], digit) || isRandom(s[colon+1:later]) && !strings.ContainsAny(s[end:later], "?.")) {
			sign = later
		}
	}
	// A query may hold an @ too, but not after a user name and a colon alone.
	if sign < i || strings.ContainsAny(s[i:min(colon, sign)], "?#,;") {
		return
	}
	v := s[min(colon+1, sign):sign]
	if user := s[i:min(colon, sign)]; len(user) >= shortestToken && some(user, digit) && only(user, urlSafe) && (v == "" || strings.HasPrefix(v, "x-oauth")) {
		sc.add(s, i, i+len(user), true)
	} else if !termOf(v).is(stock) {
		sc.keyed(s, sign-len(v), sign, password, data)
	}
}

// account reads user:password@host or Oracle's user/password@service, with no
// scheme before it, from the @ at i.
func (sc *scanner) account(s string, i int) {
	start := i
	for start > max(0, i-maxName) && s[start-1] > ' ' && s[start-1] != ':' && s[start-1] != '/' && (!is(s[start-1], quote) || start == i) {
		start--
	}
	if has(s, i-1, '"') && has(s, start-1, '"') && has(s, start-2, '/') {
		sc.keyed(s, start, i-1, password, quoted)
		return
	}
	user := skipBack(s, start-1, urlSafe|dot)
	hasUser := start < i && user < start-1 && (s[start-1] == ':' || s[start-1] == '/')
	inPath := has(s, user-1, '/') || has(s, user-1, '@')
	if !hasUser || inPath || !at(s, i+1, alnum|base64Sign) && !has(s, i+1, '(') {
		return
	}
	v, host := s[start:i], s[i+1:]
	port := skip(host[:min(len(host), longestCode)], 0, urlSafe|dot)
	switch {
	case termOf(v).is(stock), some(v, quote), equalsAnyFold(s[user:start-1], "mailto", "to", "from", "cc", "email", "sip", "npm"):
	case strings.HasPrefix(host, "tcp("), strings.HasPrefix(host, "unix("),
		s[start-1] == '/' && containsAny(commandBefore(s, user), "oracle:", "sqlplus", "expdp", "impdp", "sqlldr", "rman ", "CONNECT ", "conn "):
		sc.keyed(s, start, i, password, data)
	case has(host, port, ':') && at(host, port+1, digit) && !strings.HasPrefix(host, "sha"), strings.HasPrefix(host, "//"),
		some(v, upper) && some(v, digit) && !some(v, dash|dot) && at(host, 0, letter) && !at(host, 1, digit):
		sc.keyed(s, start, i, password, nearby)
	}
}

// pgpass reads a line host:port:database:user:password from its first colon, at i.
func (sc *scanner) pgpass(s string, i int) {
	port := skip(s, i+1, digit)
	if has(s, i+1, '*') {
		port = i + 2
	} else if port-i-1 < len("5432") || port-i-1 > len("65535") {
		return
	}
	start := port
	for range 2 { // the database and the user
		end := skip(s, start+1, urlSafe|dot|symbol)
		if !has(s, start, ':') || !has(s, end, ':') || !at(s, start+1, letter|underscore|symbol) || only(s[start+1:end], hexDigit) && end-start > len(":db") {
			return
		}
		start = end
	}
	end := until(s[:min(len(s), start+longestCode)], start, space|quote)
	if !at(s, i-1, alnum|symbol) || strings.Count(s[start+1:end], ":") > strings.Count(s[start+1:end], `\:`) || !endsLine(s, end) {
		return
	}
	sc.keyed(s, start+1, end, password, quoted)
}

// endpoint scans text whose URLs are those of servers. Hosted servers put keys in their paths,
// so a long random segment counts as a secret here, unlike in text.
func (sc *scanner) endpoint(s string) {
	sc.freeText(s)
	for i := 0; ; {
		n := strings.Index(s[i:], "://")
		if n < 0 {
			return
		}
		host := i + n + len("://")
		i = until(s, host, space|quote|backslash)
		url := strings.TrimRight(s[:i], ",]}")
		if path := index(url, min(host, len(url)), '/'); path > host && !isCodeHost(url[host:path]) {
			sc.keysInPath(url, path)
		}
	}
}

const shortestPathKey = 20

// keysInPath adds the long random segments of the path that starts at i.
func (sc *scanner) keysInPath(s string, i int) {
	for path, before := s[:index(s, i, '?')], ""; i < len(path); {
		end := index(path, i+1, '/')
		segment := s[i+1 : end]
		if len(segment) >= shortestPathKey && gradeOf(segment) == longRandom && !HasPlaceholder(segment) && !isStandIn(segment) &&
			!isOwnerID(before, segment) && !isSlug(segment) && !sc.rules.kept(segment) {
			sc.add(s, i+1, end, true)
		}
		i, before = end, segment
	}
}

// isOwnerID reports whether a segment only says whose the server is, as in /workspaces/UUID/mcp.
func isOwnerID(before, segment string) bool {
	return strings.Trim(segment, "0123456789abcdef-") == "" && len(segment) <= len("00000000-0000-0000-0000-000000000000") &&
		equalsAnyFold(strings.TrimSuffix(before, "s"), "workspace", "project", "org", "organization", "team", "account", "tenant", "space")
}

// isSlug reports a name of short parts, such as k8s-mcp-prd-euw1, of which one may be a hash.
// The groups of a key are of one length.
func isSlug(segment string) bool {
	const longestPart = 11
	parts := strings.Split(segment, "-")
	hashes := slices.DeleteFunc(slices.Clone(parts), func(p string) bool { return !isUnreadable(p) })
	return only(segment, lower|digit|dash) && len(hashes) < 2 && !slices.ContainsFunc(parts, func(p string) bool { return len(p) > longestPart }) &&
		slices.ContainsFunc(parts[1:], func(p string) bool { return len(p) != len(parts[1]) })
}
