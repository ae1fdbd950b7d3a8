package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// valueOf reads the value of p at i. It returns the end of what needs no second look, or 0.
func (sc *scanner) valueOf(s string, i int, p pair) int {
	if p.sign == ':' && p.startsLine {
		i = afterProperties(s, i)
	}
	if open := openingQuote(s, i); open >= 0 {
		return sc.quoted(s, open, p)
	}
	if p.startsLine && p.line.indent <= deepestIndent {
		switch opener := blockOpener(s, i); {
		case opener == '|':
			sc.textBlock(s, p.line, p.kind)
			return i + 1
		case opener != 0 && (opener != ' ' || !p.tight || p.sign != '='): // NAME= is empty
			sc.block(s, p.line, p.kind)
			return 0
		}
	}
	s = s[:min(len(s), i+maxValue)]
	if p.kind == cookie && startsCookies(s, i) {
		return sc.cookies(s, i, unquoted)
	}
	if has(s, i, '[') && !p.certain {
		end := sc.list(s, i, p.kind)
		if end > 0 {
			return end
		}
	}
	start := afterScheme(s, i)
	end := p.wordEnd(s, start)
	if phraseEnd := p.phraseEnd(s, start, end); phraseEnd > end && start == i {
		found := sc.keyed(s, i, phraseEnd, p.kind, p.phraseSetting())
		if found {
			return phraseEnd
		}
	}
	in, v := unquoted, s[start:end]
	if p.certain || start > i && endsLine(s, end) && p.startsLine && strings.EqualFold(p.name, "authorization") {
		in = data
	}
	mayHaveDefault := strings.HasPrefix(v, "${") && strings.HasSuffix(v, "}")
	found := false
	if v != "" && (start > i && !mayBeCode(v) || mayHaveDefault || p.isValue(s, v, end)) {
		found = sc.keyed(s, i, end, p.kind, in)
	}
	switch {
	case found || placeholderAt(s, start).end == end && start < end:
		return end
	case len(v) > longestCode:
		return end - longestCode // or each name inside would be read to the same far end
	}
	return 0
}

// list reads a list without quotes, such as [a, b], that opens at i. It returns its end, or 0.
func (sc *scanner) list(s string, i int, k kind) int {
	end := skip(s[:min(len(s), i+4*longestCode)], i+1, base64Body|dot|blank|hashSign)
	if !has(s, end, ']') || !endsLine(s, end+1) {
		return 0
	}
	for i < end {
		start := skip(s, i+1, blank)
		i = index(s[:end], start, ',')
		if v := strings.TrimSpace(s[start:i]); !mayBeCode(v) {
			sc.keyed(s, start, start+len(v), k, nearby)
		}
	}
	return end
}

// afterProperties skips the anchor and the standard tag that a value may have in YAML.
func afterProperties(s string, i int) int {
	for has(s, i, '&') || strings.HasPrefix(s[i:], "!!") {
		end := skip(s, skip(s, i, symbol), letter|dash|underscore)
		if !at(s, end, space) {
			break
		}
		i = skip(s, end, blank)
	}
	return i
}

// phraseSetting is that of a value of several words, which after NAME= is no prose.
func (p pair) phraseSetting() setting {
	if p.certain {
		return data
	}
	return unquoted
}

// blockOpener reports how a line ends at i if the value is on the lines below:
// with '|' before text, and with ' ' or a bracket before members or items.
func blockOpener(s string, i int) byte {
	switch {
	case i == len(s) || at(s, i, lineEnd) || strings.HasPrefix(s[i:], "# "):
		return ' '
	case (s[i] == '|' || s[i] == '>') && endsLine(s, skip(s, i+1, dash|digit|base64Sign)):
		return '|'
	case strings.IndexByte("{[(\\", s[i]) >= 0 && at(s, skip(s, i+1, blank), lineEnd):
		return s[i]
	}
	return 0
}

// openingQuote returns the place of the quote with which a value starts at i, or -1.
func openingQuote(s string, i int) int {
	if at(s, i+1, quote) && strings.IndexByte("bruLN@", s[i]) >= 0 {
		i++ // b"..." and its like
	}
	if !at(s, i, quote) {
		return -1
	}
	if has(s, i+1, s[i]) && has(s, i+2, s[i]) {
		return i + 2
	}
	return i
}

// quoted reads the value of p that opens with the quote at i.
func (sc *scanner) quoted(s string, i int, p pair) int {
	within := s[:min(len(s), i+maxValue)]
	if at(s, i+1, lineEnd) && has(s, i-1, s[i]) && p.startsLine {
		sc.quotedBlock(within, p.line, s[i], p.kind)
		return i + 1
	}
	start, end := i+1, stringEnd(within, i+1, s[i])
	for s[i] == '\'' && has(within, end+1, '\'') && end > start { // SQL and YAML double a quote
		end = stringEnd(within, end+2, '\'')
	}
	v := s[start:end]
	// In print("Password: ", x) the quote closes a string.
	closes := at(v, 0, space|closer) && !isRandom(v) || has(v, 0, '+') && (at(v, 1, blank) || strings.HasSuffix(v, "+")) || at(s, end+1, alnum)
	template := s[i] == '`' && strings.Contains(v, "${")
	if closes || template || some(v, lineEnd) || end == len(within) && end < len(s) || repeatsName(p.name, v) && p.kind < secretData {
		return 0
	}
	first := len(sc.spans)
	sc.str(s, start, end, place{kind: p.kind, inText: true})
	if first == len(sc.spans) {
		return 0
	}
	return end
}

// repeatsName reports whether v only spells the name again, as the values of constants do.
func repeatsName(name, v string) bool {
	letters := func(s string) string {
		return strings.Map(func(r rune) rune {
			if r == '_' || r == '-' || r == '.' || r == ' ' {
				return -1
			}
			return unicode.ToLower(r)
		}, s)
	}
	return len(v) <= maxName && !some(v, digit) && strings.Contains(letters(name), letters(strings.TrimPrefix(strings.ToLower(v), "x-")))
}

// wordEnd returns the end of a value without quotes. Passwords hold all kinds
// of punctuation, so that ends a value only where a value would end anyway.
func (p pair) wordEnd(s string, start int) int {
	if p.inList && has(s, start, '{') {
		return min(index(s[:min(len(s), start+longestCode)], start, '}')+1, len(s))
	}
	end := until(s[:min(len(s), start+longestCode)], start, space)
	if v := s[start:end]; p.startsLine && !p.spaced() && (p.certain || !p.tight) && endsLine(s, end) && isScrambled(v) && !strings.ContainsAny(v, ";,") {
		return end
	}
	end = start
	for end < len(s) && s[end] > ' ' && !p.endsWord(s, end) {
		end++
	}
	if p.startsLine && p.certain && endsLine(s, end) && !has(s, end-1, ';') && !has(s, end-1, ',') {
		return end
	}
	return trimPunctuation(s, start, end)
}

func (p pair) endsWord(s string, i int) bool {
	ownLine := p.startsLine && (!p.tight || p.certain)
	switch c := s[i]; c {
	case '"', '\'', '`':
		return p.query || !at(s, i+1, alnum|symbol)
	case '\\':
		return at(s, i+1, quote) || !ownLine && (has(s, i+1, 'n') || has(s, i+1, 'r') || has(s, i+1, '\\'))
	case '#', '<', ')':
		return p.query || c == '<' && (has(s, i+1, '/') || strings.HasPrefix(s[i:], "<br"))
	case '&', ';', ',':
		next := skip(s, i+1, letter|underscore|dash|dot)
		named := next > i+1 && (has(s, next, '=') || has(s, next, ':') || has(s, next, '(') || has(s, next, ' ') && c == ';' && at(s, i+1, upper))
		return p.query && c == '&' || p.inList && c == ';' || at(s, i+1, quote) || named && (!ownLine || next > i+3 && s[next] == '=')
	}
	if s[i] < 0xE0 {
		return false
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	return unicode.IsPunct(r) && r != '•' && r != '…' || r == '│'
}

// trimPunctuation returns the end of s[start:end] without the punctuation of the text round it.
func trimPunctuation(s string, start, end int) int {
	for end > start && (is(s[end-1], closer|dot) || s[end-1] == ':') && !strings.HasSuffix(s[start:end], "...") {
		if open := strings.IndexByte(")]}>", s[end-1]); open >= 0 && strings.IndexByte(s[start:end], "([{<"[open]) >= 0 {
			break
		}
		end--
	}
	return end
}

// phraseEnd returns the end of a value of several words, whose first ends at
// end. It returns end if more words cannot belong to the value.
func (p pair) phraseEnd(s string, start, end int) int {
	const longest = 300
	isPhraseKind := p.kind >= password || p.kind == mnemonic || p.certain && p.kind >= secretGroup
	if !has(s, end, ' ') || start == end || !p.inList && !p.startsLine || !isPhraseKind {
		return end
	}
	text := s[start:min(len(s), start+longest)]
	text = text[:until(text, 0, lineEnd)]
	text, _, _ = strings.Cut(text, " #")
	if p.inList {
		text, _, _ = strings.Cut(text, ";")
	}
	text = strings.TrimRight(text, " \t")
	switch first := s[start:end]; {
	case p.kind >= secretData, p.inList && !strings.Contains(text, "="):
	case strings.ContainsAny(text, "=()[]{}<>|;:\\\"`\t") || strings.Contains(text, "  ") || at(text, len(text)-1, closer):
		return end
	case gradeOf(first) >= random || gradeOf(first) > wordy && count(text, blank) == 1 || mayBeCode(first) || p.spaced() && p.line.isIndented():
		return end
	case p.certain && (isCommand(text[min(len(first)+1, len(text)):]) || p.kind < password && gradeOf(first) > wordy):
		return end
	}
	return start + len(text)
}
