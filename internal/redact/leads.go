package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// pass takes s[start:end], a word that is no secret. It returns the place from
// which to go on, or -1.
func (q *search) pass(s string, start, end int) int {
	word := s[start:end]
	t := termOf(word)
	sign := signAfter(s, end)
	switch {
	case t.is(typeName) || t.is(filler) && !q.far || word == "value" || word == "As" || len(word) == 1 && is(word[0], digit):
	case word == "or" && !q.far:
		q.lead = listed
	case t.kind.secret() && !q.login:
		return -1 // the search from that name goes on
	case t.is(linking) || word == "BY":
		if q.lead == described {
			q.lead = apart
		}
		q.follow(word)
	case sign >= 0 && (s[sign] == '=' || q.code || !at(s, sign+1, space|symbol)) && !q.login:
		return -1 // another name and its value
	case lastTerm(word).is(attribute) && !strings.HasSuffix(word, "ed") && (!q.about || equalsAnyFold(word, "user", "username", "id", "request", "session")):
		if !q.far && !q.login {
			return -1 // "token id", "password file"
		}
		q.lead = described
	default:
		q.far, q.lead, q.link, q.about = true, apart, "", q.about || word == "for"
	}
	return end
}

// follow takes a word or sign that leads to a value.
func (q *search) follow(link string) {
	if q.lead != described && (!q.login || link == "/") {
		q.lead, q.link = linked, link
	}
}

// punctuation takes what stands at i and is no word. It returns the place from
// which to go on, or -1.
func (q *search) punctuation(s string, i int) int {
	rest := s[i:]
	for _, text := range [...]string{"&quot;", "{ get; set; }", "[]"} {
		if strings.HasPrefix(rest, text) {
			return i + len(text)
		}
	}
	for _, link := range [...]string{".fill(", ".type(", ".send_keys(", ".sendKeys(", ".equals(", "||", "??", "?=", "<-", "->", "- ", "/ ", "=", ":"} {
		if strings.HasPrefix(rest, link) && (link != "->" || at(rest, 2, blank)) {
			q.follow(strings.TrimSpace(link))
			q.far, q.code = q.far && link[0] != '.', q.code || link == "||" || link == "??"
			return i + len(link)
		}
	}
	if strings.HasPrefix(rest, "<<") && q.lead == linked { // a here-document
		return until(s, i, lineEnd)
	}
	return q.sign(s, i)
}

// sign takes the one character at i, as punctuation does.
func (q *search) sign(s string, i int) int {
	switch s[i] {
	case escapeCode: // a colour
		return until(s, i, letter) + 1
	case '<', '[', '(':
		return q.bracket(s, i)
	case ',':
		if q.far || q.login || !at(s, i+1, alnum) || !isVariable(q.name) && !some(q.name, underscore|dash) {
			q.lead, q.code = listed, !q.login && (q.code || !q.far)
		}
	case '.':
		if has(s, i+1, '.') {
			return skip(s, i, dot) // a row of dots leads to a value
		}
		if !q.far || !at(s, i+1, alnum) {
			return -1
		}
	case ';', '}', '\\', 0:
		return -1
	case '-':
		if at(s, i-1, blank) && at(s, i+1, letter|dash) { // a flag
			q.far, q.lead = true, apart
			return until(s, i, space)
		}
	case ')':
		q.far = true
	case '/':
		if has(s, i+1, '/') || has(s, i+1, '*') {
			return -1
		}
	case '{', '+', '%', '&', '?':
		q.far, q.code, q.lead = true, true, apart
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	switch {
	case r == '。':
		return -1
	case unicode.IsLetter(r), r == '：', r == '—', r == '–', r == '→':
		q.far = q.far || unicode.IsLetter(r)
		q.follow("is")
	}
	return i + size
}

// bracket takes the opening bracket at i: that of a tag, a remark or a call.
func (q *search) bracket(s string, i int) int {
	const longestRemark = 48
	within := s[:min(len(s), i+longestRemark)]
	end := index(within, i, ">])"[strings.IndexByte("<[(", s[i])])
	inner := s[i+1 : max(end, i+1)]
	switch {
	case s[i] == '(' && at(s, i+1, quote) && !q.far && (hasPrefixFold(q.name, "set") || hasPrefixFold(q.name, "with") || isVariable(q.name)):
		q.follow("(")
	case end < len(within) && !some(inner, lineEnd) && (s[i] == '<' || !some(inner, quote) && (has(s, i-1, ' ') || only(inner, digit))):
		if s[i] == '(' && !some(inner, blank) && gradeOf(inner) >= strong {
			return i + 1
		}
		return end + 1
	default:
		q.lead, q.code = listed, true
	}
	return i + 1
}
