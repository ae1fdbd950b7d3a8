package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// loginPhrases come before a user and a password, as the words that log in do.
var loginPhrases = []string{"log in", "sign in", "add_user", "net use", "net user"}

// loginCalls are the ends of other functions' names that take a secret.
var loginCalls = []string{"Client", "PDO", "FTP", "Fernet", "WiFi.begin", "algoliasearch"}

// cues returns the words at which the scan stops to see whether a secret's name
// stands there, in each letter case that names have.
func cues() []literal {
	kinds := map[string]kind{}
	for pair, k := range keywordPairs {
		// The scan should stop seldom, so at the longer word, which tends to be the rarer.
		if first, second, _ := strings.Cut(pair, " "); len(second) > len(first) {
			pair = second
		}
		kinds[pair] = k
	}
	for word, t := range vocabulary {
		if t.kind.secret() || t.is(logsIn) {
			kinds[word] = t.kind
		}
	}
	for _, phrase := range loginPhrases {
		kinds[phrase] = ordinary
	}
	kinds["_pw"], kinds["SecureString"] = password, password
	var all []literal
	for _, user := range [...]string{"admin", "root"} { // "admin / hunter2"
		all = append(all, literal{text: user + " /", rule: loginRule})
	}
	for _, call := range loginCalls {
		all = append(all, literal{text: call + "(", rule: loginRule})
	}
	for word, k := range kinds {
		first, size := utf8.DecodeRuneInString(word)
		for _, text := range slices.Compact([]string{word, string(unicode.ToUpper(first)) + word[size:], strings.ToUpper(word)}) {
			all = append(all, literal{text: text, rule: cueRule, kind: k})
		}
	}
	return all
}

// cue applies the rules for a name that no sign follows. The word c stands at i
// and may be part of one. It returns the name's end.
func (sc *scanner) cue(s string, i int, c literal, done *progress) int {
	end := i + len(c.text)
	if at(s, end, lower) && at(s, end-1, lower) || at(s, end, upper) && at(s, end-1, upper) && !at(s, end+1, lower) {
		return i // a longer word
	}
	if at(s, end-1, letter) || c.text[0] < 0xE0 { // and not a script without spaces
		end = skip(s[:min(len(s), end+maxName)], end, urlSafe)
	}
	login := lastTerm(s[i:end]).is(logsIn) || c.kind == ordinary && end == i+len(c.text)
	if login {
		sc.login(s, end)
	}
	if signAfter(s, end) >= 0 {
		return end
	}
	n := sc.nameEndingAt(s, end, isVariable)
	if !n.kind.secret() {
		return end
	}
	before := wordBefore(s, n.start)
	switch {
	case s[n.start:end] == "by" && !containsAny(commandBefore(s, i), "user ", "grant "): // prose, and not SQL
		return end
	case before == "kind" && s[n.start:end] == "Secret":
		if l, ok := lineAround(s, i); ok {
			sc.kubernetesSecret(s, l)
		}
		return end
	case has(s, n.start-1, '[') && has(s, end, ']') && at(s, end+1, lineEnd) && (n.kind == secretGroup || n.kind == passwordGroup):
		if l, ok := lineAround(s, i); ok && l.text == n.start-1 {
			sc.section(s, l, n.kind)
		}
		return end
	case has(s, end, ' ') && (has(s, n.start-1, '<') || has(s, n.start-1, ':') && has(s, skipBack(s, n.start-1, alnum)-1, '<')):
		if open := index(s[:min(len(s), end+longestCode)], end, '>'); has(s, open, '>') { // an element with attributes
			sc.elementText(s, open+1, n.kind)
		}
		return end
	case termOf(before).is(namesValue):
		sc.labelled(s, n)
	}
	if i >= done.table {
		done.table = sc.table(s, n)
	}
	sc.nearby(s, n)
	sc.beforeName(s, n)
	return end
}

// wordBefore returns the last word before the name or path that goes on at i,
// if only quotes, signs and spaces lie between.
func wordBefore(s string, i int) string {
	const widestGap = 8
	end := i
	for stop := max(0, i-maxName); end > stop && (is(s[end-1], urlSafe|dot) || s[end-1] == '/'); {
		end--
	}
	for stop := max(0, end-widestGap); end > stop && strings.IndexByte(" \t\"':=>", s[end-1]) >= 0; {
		end--
	}
	word, _ := lastWord(s[skipBack(s, end, letter):end])
	return word
}

// beforeName reads "hunter2 as the password" and "481516 is your login code".
func (sc *scanner) beforeName(s string, n name) {
	const farthest = 32
	from := max(0, n.start-farthest)
	for _, link := range [...]string{" as the ", " as your ", " as a ", " as p", " is your ", " is the ", " is my "} {
		i := strings.LastIndex(s[from:n.start+1], link)
		if i < 0 || !only(s[from+i:n.start], letter|blank) {
			continue
		}
		end := from + i
		start := end
		for start > 0 && end-start < longestCode && s[start-1] > ' ' {
			start--
		}
		if l, ok := lineAround(s, end); ok {
			start = min(max(start, l.text), end)
		}
		start, end = trimMarkup(s, start, end)
		// A comment starts with the name that it describes.
		if v := s[start:end]; !mayBeCode(v) && (link != " is the " || isRandom(v) || looksLikePassword(v)) {
			sc.keyed(s, start, end, n.kind, nearby)
		}
	}
}

// login reads what follows a word such as login or connect, which ends at i:
// the arguments of a call, or a user and a password in prose.
func (sc *scanner) login(s string, i int) {
	const longestCall = 240
	open := skip(s, i, quote)
	if sign := signAfter(s, i); sign >= 0 {
		open = afterSign(s, sign)
	}
	word, _ := lastWord(s[skipBack(s, i, letter):i])
	if !has(s, open, '(') && !has(s, open, '[') {
		if equalsAnyFold(word, "login", "logon", "in", "use", "user", "credentials", "authenticate", "admin", "root") {
			sc.search(s, i, search{kind: password, lead: apart, login: true})
		}
		return
	}
	// A connection's first two arguments are most often a place and a user.
	skipped := 1
	if equalsAnyFold(word, "connect", "connection", "PDO", "FTP") {
		skipped = 2
	}
	s = s[:min(len(s), open+longestCall)]
	for j, depth, argument := open, 0, 0; j < len(s); j++ {
		switch c := s[j]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ',' && depth == 1:
			argument++
		case is(c, quote):
			end := stringEnd(s, j+1, c)
			positional := depth == 1 && !has(s, skipBack(s, j, blank)-1, '=') && end < len(s)
			switch v := s[j+1 : end]; {
			case !positional || isEmail(v):
			case argument >= skipped && s[open] == '(' && has(s, end+1, ')') && len(v) >= 8 && hasOwnDigits(v) && some(v, lower) && !some(v, blank) && word != "Client",
				argument == 1 && s[open] == '(' && equalsAnyFold(word, "login", "logon", "credential", "begin"):
				sc.keyed(s, j+1, end, password, quoted)
			case argument >= skipped, skipped == 1 && gradeOf(v) == longRandom && !isUUID(v):
				sc.keyed(s, j+1, end, password, nearby)
			}
			j = end
		}
		if depth == 0 {
			return
		}
	}
}
