package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A lead is what stands just before a word that may be a secret.
type lead uint8

const (
	// adjacent follows the name, or only its type and some spaces.
	adjacent lead = iota
	// linked follows a sign, or a word such as "is".
	linked
	// listed follows a comma or an opening bracket.
	listed
	// apart follows any other word.
	apart
	// described follows a word that says what it is, such as "user" or "commit".
	described
)

// A search is the state of reading on from a secret's name, in text that fits no
// rule for a name and its value: prose, Markdown, SQL, a log, most code.
type search struct {
	name string
	kind kind
	lead lead
	// link is the last linking word or sign.
	link string
	// far says that an ordinary word has been passed, and code that a comma or a call has.
	far, code bool
	// login marks a search from a word such as "login", after which the user comes first.
	login bool
	// about says that "for" has been passed, as in "the key for the server:".
	about bool
	// from is the end of the name.
	from int
	// judged is the start of a word that another rule has found to be no secret.
	judged int
}

// nearby adds the first word after a name that looks enough like a secret for
// the way in which it is joined to the name.
func (sc *scanner) nearby(s string, n name) {
	if has(s, n.end, '/') { // as in /reset-password/...
		end := skip(s[:min(len(s), n.end+longestCode)], n.end+1, urlSafe)
		if has(s, n.start-1, '/') && n.kind >= token && n.kind != secretGroup && !has(s, end, '.') {
			sc.keyed(s, n.end+1, end, possible, quoted)
		}
		return
	}
	sc.search(s, n.end, search{name: s[n.start:n.end], kind: n.kind})
}

func (sc *scanner) search(s string, i int, q search) {
	const farthest = 90
	q.from = i
	for limit := min(len(s), i+farthest); i >= 0 && i < limit; {
		switch c := s[i]; {
		case is(c, blank):
			i++
			if q.lead != linked || q.code || q.kind < credential {
				break
			}
			// A generated password may start and end with any sign.
			if v := strings.TrimRight(wordAt(s, i), ".,"); !at(v, 0, alnum) && !strings.HasPrefix(v, "**") && !has(v, 0, '<') && isScrambled(v) {
				sc.keyed(s, i, i+len(v), q.kind, nearby)
				return
			}
		case is(c, lineEnd):
			if !q.code && q.lead <= linked {
				sc.linesBelow(s, i, q)
			}
			return
		case is(c, quote):
			i = sc.searchQuoted(s, i, &q)
		case startsWord(s, i):
			i = sc.searchWord(s, i, &q)
		default:
			i = q.punctuation(s[:min(len(s), limit+maxName)], i)
		}
	}
}

func startsWord(s string, i int) bool {
	return is(s[i], alnum) || s[i] >= 0xC3 && s[i] < 0xE0 ||
		strings.IndexByte("!@#$%^+_~", s[i]) >= 0 && at(s, i+1, alnum|symbol) && !at(s, i-1, alnum|quote)
}

// searchQuoted judges the string that may open at i. It returns the place from
// which to go on, or -1.
func (sc *scanner) searchQuoted(s string, i int, q *search) int {
	within := s[:min(len(s), i+4*longestCode)]
	prefixed := i > 0 && openingQuote(s, i-1) == i && !at(s, i-2, alnum)
	if strings.HasPrefix(s[i:], "'s ") && i == q.from {
		q.follow("is")
		return i + len("'s ")
	}
	if at(s, i-1, alnum|nonASCII) && !prefixed && s[i-1] < utf8.RuneSelf || at(s, i+1, space|closer) && !isScrambled(wordAt(s, i+1)) {
		return i + 1 // it closes a string, or is an apostrophe
	}
	end := stringEnd(within, i+1, s[i])
	if end == len(within) || some(s[i:end], lineEnd) || at(s, end+1, alnum) {
		return -1
	}
	if HasPlaceholder(s[i:end]) {
		return -1
	}
	if in, ok := q.quotedSetting(s, i, end); ok {
		found := sc.keyed(s, i+1, end, q.kind, in)
		if found && !has(s, end+1, ',') {
			return -1
		}
	}
	q.far, q.lead = true, apart
	return end + 1
}

// quotedSetting says how to judge the string between the quotes at open and end, if at all.
func (q *search) quotedSetting(s string, open, end int) (in setting, ok bool) {
	v := s[open+1 : end]
	hasSigns := gradeOf(v) > wordy
	direct := q.lead == linked
	switch q.lead {
	case described:
		return nearby, false
	case adjacent: // PASSWORD 'x', or a directive on a line of its own
		ends := endsLine(s, skip(s, end+1, closer)) || has(s, end+2, '-')
		direct = only(s[q.from:open], blank|letter) && (isVariable(q.name) || ends && q.name != "secret" && q.kind >= password)
	case listed, apart: // getenv("PASSWORD", "x"), put("password", "x1")
		isDefault := q.lead == listed && isVariable(q.name) && len(q.name) > len("PASS") && !isVariable(v)
		if !isDefault && !isRandom(v) && !looksLikePassword(v) && kindOf(v).secret() {
			return nearby, false // the next in a list of names
		}
		direct = isDefault || q.lead == listed && has(s, end+1, ')') && q.kind >= password && hasSigns
	}
	if q.login && !looksLikePassword(v) && q.link != "/" {
		return nearby, false
	}
	mayBeWord := q.kind >= password && (s[open] != '`' || q.link == "is")
	if direct && !q.far && (hasSigns || mayBeWord) && !repeatsName(q.name, v) {
		return quoted, true
	}
	return nearby, !some(v, blank) && (q.lead <= listed || len(v) >= 12 || looksLikePassword(v)) && !mayBeCode(v)
}

// searchWord judges the word at i. It returns the place from which to go on, or -1.
func (sc *scanner) searchWord(s string, i int, q *search) int {
	if at(s, i+1, quote) && openingQuote(s, i) > i {
		return i + 1
	}
	start, end := trimMarkup(s, i, i+len(wordAt(s, i)))
	if HasPlaceholder(s[start:end]) {
		return -1
	}
	if !q.code && i != q.judged {
		found := sc.candidate(s, start, end, q)
		if found {
			return -1
		}
	}
	end = skip(s[:max(end, i+1)], i+1, urlSafe|nonASCII)
	return q.pass(s, i, end)
}

// wordAt returns the text from i to the next space, quote or tag.
func wordAt(s string, i int) string {
	end := i
	for stop := min(len(s), i+4*longestCode); end < stop && s[end] > ' ' && s[end] < 0xE0; end++ {
		if is(s[end], quote) || s[end] == '\\' || s[end] == '<' && has(s, end+1, '/') || strings.HasPrefix(s[end:], "&quot;") {
			break
		}
	}
	return s[i:end]
}

// trimMarkup takes the punctuation of prose and Markdown from round s[start:end].
func trimMarkup(s string, start, end int) (int, int) {
	for start < end && (is(s[start], quote) || s[start] == '*') {
		start++
	}
	end = trimPunctuation(s, start, end)
	for start < end && (is(s[end-1], quote) || s[end-1] == '*' && has(s, start-1, '*')) {
		end--
	}
	return start, end
}

// candidate judges s[start:end], a word without quotes.
func (sc *scanner) candidate(s string, start, end int, q *search) bool {
	user := skip(s[:end], start, urlSafe)
	if (q.login || q.kind == secretGroup) && user > start && user+1 < end && (s[user] == ':' || s[user] == '/') {
		return !some(s[user+1:end], dot|base64Sign) && sc.keyed(s, user+1, end, password, nearby)
	}
	v, k, in := s[start:end], q.kind, nearby
	plain := only(v, letter|dash|underscore)
	switch {
	case (k == passphrase || k == mnemonic) && plain && q.lead == linked:
		end = wordsEnd(s, start)
		return count(s[start:end], blank) >= 2 && sc.keyed(s, start, end, k, unquoted)
	case len(v) < len("4711"), q.lead == described, isSyntax(v), q.lead > linked && !q.standsOut(v):
		return false
	case q.lead > linked:
	case plain && !isRandom(v):
		return q.isPlainPassword(s, start, end) && sc.keyed(s, start, end, k, unquoted)
	case k >= credential && !q.far && (q.lead == linked || endsCell(s, end)), k >= password && termOf(q.link).is(linking) && !only(v, digit):
		in = unquoted
	}
	if k == token && looksLikePassword(v) {
		k = credential
	}
	return (!plain || len(v) >= 16 || q.lead == linked && isScrambled(v)) && sc.keyed(s, start, end, k, in)
}

// isSyntax reports whether v is code, a list, or another name with its value.
func isSyntax(v string) bool {
	name, _, assigns := strings.Cut(strings.TrimRight(v, "="), "=")
	switch {
	case assigns && only(name, letter|dash|underscore) && !isScrambled(v[:min(len(v), 16)]):
		return true
	case isScrambled(v):
		return false
	}
	return mayBeCode(v) || hasSyntax(v) || strings.ContainsAny(v, "|,") && !looksLikePassword(v)
}

// standsOut reports whether v is a secret though nothing joins it to the name.
func (q *search) standsOut(v string) bool {
	bothCases := some(v, upper) && some(v[1:], lower)
	isKey := gradeOf(v) == longRandom && !some(v, dot)
	switch {
	case isKey && q.kind >= credential && !isUUID(v) && (!q.login || !q.far):
		return true
	case isKey && q.kind >= token && len(v) >= 24 && bothCases && !some(v, underscore):
		return true
	}
	return looksLikePassword(v) || q.kind >= password && bothCases && hasOwnDigits(v)
}

// looksLikePassword reports whether v has letters, digits and signs, as little but a password does.
func looksLikePassword(v string) bool {
	address := strings.Contains(v, "@v") || strings.Contains(v, "@") && some(v, dot) // of mail, or of a package
	issue := strings.Contains(v, "#") && !some(v, upper)
	return at(v, 0, alnum) && some(v, letter) && hasOwnDigits(v) && strings.ContainsAny(v, "!@#$^&*") &&
		!strings.ContainsAny(v, "/=, ") && !address && !issue
}

// isPlainPassword reports whether the text says outright that a plain word is the password.
func (q *search) isPlainPassword(s string, start, end int) bool {
	v := s[start:end]
	if q.kind < password || q.far || termOf(v) != (term{}) || len(v) < len("dragon") {
		return false
	}
	if gap := s[q.from:start]; q.lead == adjacent && (strings.Contains(gap, "| ") || strings.Contains(gap, aligned)) { // a row of two cells
		l, _ := lineAround(s, start)
		return !l.isIndented() && only(v, lower) && endsLine(s, skip(s, end, blank|symbol)) && !describes(v)
	}
	if q.lead == adjacent { // as in .netrc, redis.conf and a Dockerfile
		before := s[max(0, start-2*maxName):start]
		netrc := q.name == "password" && strings.Contains(before, "login ") && containsAny(before, "machine ", "default")
		directive := q.name == "requirepass" || strings.HasSuffix(before, "ENV "+q.name+" ")
		return s[q.from:start] == " " && (netrc || directive && endsLine(s, end))
	}
	return (q.link == "is" || q.link == "was") && (endsLine(s, end) || has(s, end, '.')) && !describes(v)
}

// describes reports whether a word ends as adjectives do.
func describes(word string) bool {
	endings := []string{"ed", "ing", "ble", "ive", "ly", "ent", "ant", "al", "ory", "ary", "ure", "ct", "ic", "en"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// wordsEnd returns the end of the row of plain words that starts at i.
func wordsEnd(s string, i int) int {
	return skipBack(s, skip(s[:min(len(s), i+longestCode)], i, letter|dash|blank), blank)
}

func endsCell(s string, i int) bool {
	next := skip(s, i, blank)
	return next == len(s) || at(s, next, lineEnd) || has(s, i, '\t') || next > i+1 || s[next] == '|' || strings.HasPrefix(s[next:], "</")
}
