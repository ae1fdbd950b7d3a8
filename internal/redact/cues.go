package redact

import "strings"

// A cue is a word that says that a secret is near, in text that fits no rule
// for a key and its value: prose, Markdown, SQL, a coloured log, a command.
var cues = []string{
	"password", "Password", "PASSWORD", "secret", "Secret", "SECRET", "token", "Token", "TOKEN",
	"API key", "API Key", "api key", "Api key", "API_KEY", "api_key", "api-key", "Api-Key", "apiKey", "ApiKey",
	"api.key", "apikey", "access key", "Access key", "Access Key", "private key", "Private key", "Private Key", "License key",
	"IDENTIFIED BY", "requirepass", "curl ", "mysql", "docker login", "sshpass", "redis-cli", "@tcp(",
}

// cue reads on from the cue at i, if there is one.
func (sc *scanner) cue(s string, i int) {
	for _, cue := range cues {
		if s[i] != cue[0] || !strings.HasPrefix(s[i:], cue) {
			continue
		}
		switch end := i + len(cue); cue {
		case "curl ":
			sc.option(s, end-1, ':', " -u ", " --user ")
		case "mysql":
			sc.option(s, end, 0, " -p")
		case "docker login", "sshpass":
			sc.option(s, end, 0, " -p ")
		case "redis-cli":
			sc.option(s, end, 0, " -a ")
		case "@tcp(":
			if start := skipBack(s, i, urlSafe|base64Sign); has(s, start-1, ':') && !commonWord(s[start:i]) {
				sc.add(s, start, i, true)
			}
		case "IDENTIFIED BY", "requirepass":
			sc.nearby(s, end, password)
		default:
			start, end := skipBack(s, i, urlSafe), skip(s[:min(len(s), end+maxName)], end, urlSafe)
			k := sc.rules.kind(s[start:end])
			if k == token && has(s, start-1, ' ') && kindOf(s[skipBack(s, start-1, letter):end]) != token {
				return // a page token
			}
			if k.secret() {
				sc.nearby(s, end, k)
			}
		}
		return
	}
}

// option reads the password that one of the flags gives on the rest of a command
// line. If sign is set, the password is what follows it.
func (sc *scanner) option(s string, i int, sign byte, flags ...string) {
	const longestLine = 512
	s = s[:index(s[:min(len(s), i+longestLine)], i, '\n')]
	for _, flag := range flags {
		n := strings.Index(s[i:], flag)
		if n < 0 || strings.ContainsAny(s[i:i+n], "|;&") {
			continue
		}
		start := skip(s, i+n+len(flag), quote)
		end := until(s, start, space|quote)
		if sign != 0 {
			start = min(index(s[:end], start, sign)+1, end)
		}
		if v := s[start:end]; !isStandIn(v) && !commonWord(v) && !has(v, 0, '-') && !only(strings.Replace(v, ":", "", 1), digit) {
			sc.add(s, start, end, true)
		}
	}
}

// nearby adds the next word after a secret's name, if that looks like a credential.
func (sc *scanner) nearby(s string, i int, k kind) {
	const widestGap, longest = 40, 1024
	quoted := false
	for limit := min(len(s), i+widestGap); i < limit; {
		switch c := s[i]; {
		case c == '\x1b': // a colour
			i = min(until(s[:limit], i, letter)+1, limit)
			continue
		case skipLeadIn(s[:limit], i) > i:
			i = skipLeadIn(s[:limit], i)
			continue
		case is(c, lineEnd) && !opensBlock(s[:i]) && !strings.HasPrefix(s[skip(s[:limit], i, space):], "value:"):
			return
		case !is(c, alnum) && strings.IndexByte(".([{<$/\\;)%@#", c) >= 0:
			return
		case !is(c, alnum):
			quoted = is(c, quote)
			i++
			continue
		}
		end := skip(s[:min(len(s), i+longest)], i, urlSafe|base64Sign)
		if word := s[i:skip(s, i, letter)]; isLinkingWord(word) && !at(s, i+len(word), urlSafe) {
			i += len(word)
			continue
		}
		v := s[i:end]
		goesOn := has(s, end, '.') && at(s, end+1, alnum) || has(s, end, '(') || has(s, end, '[') || has(s, end, ':') && at(s, end+1, alnum)
		if !goesOn && (credentialLike(v) || k == password && quoted && at(s, end, quote) && some(v, digit) && some(v, letter)) &&
			!strings.Contains(v, marker) {
			sc.add(s, i, end, true)
		}
		return
	}
}

// skipLeadIn skips the punctuation at i that may lead to a secret: a call's opening,
// and what a browser tool writes about a field.
func skipLeadIn(s string, i int) int {
	switch rest := s[i:]; {
	case strings.HasPrefix(rest, "&quot;"):
		return i + len("&quot;")
	case rest[0] == '(' && at(rest, 1, quote):
		return i + 1
	case strings.HasPrefix(rest, ").fill("):
		return i + len(").fill")
	case strings.HasPrefix(rest, "[ref="), strings.HasPrefix(rest, "[active]"):
		return index(s, i, ']')
	}
	return i
}

// opensBlock reports whether a line ends as one does before a block of text in YAML.
func opensBlock(line string) bool {
	line = strings.TrimSuffix(line, "-")
	return strings.HasSuffix(line, "|") || strings.HasSuffix(line, ": >")
}

// isLinkingWord reports whether a word may stand between a secret's name and the secret.
func isLinkingWord(word string) bool {
	switch word {
	case "is", "was", "to", "provided", "value", "str", "string", "String":
		return true
	}
	return false
}

// credentialLike reports whether v, which stands where a secret might, is too
// random to be a word, a name in code, a number or a date.
func credentialLike(v string) bool {
	const shortest = 8
	if len(v) < shortest || !only(v, urlSafe|base64Sign) || strings.Contains(strings.TrimRight(v, "="), "=") {
		return false
	}
	flips := 0
	for i := 1; i < len(v); i++ {
		if is(v[i-1], digit) && is(v[i], letter) {
			flips++
		}
	}
	date := skip(v, 0, digit) == len("2027") && has(v, len("2027"), '-')
	return !date && !strings.HasPrefix(v, "0x") && (flips >= 2 || random(v) && (some(v, digit) || len(v) >= 2*shortest))
}
