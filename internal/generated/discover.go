package generated

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// shortestHandle is the length below which a later request may hold a value by chance.
const shortestHandle = 4

// discover learns the ids in a scalar of an answer.
func (s *session) discover(at place, v gjson.Result) string {
	if v.Type != gjson.String && v.Type != gjson.Number {
		return v.Raw
	}
	text := escape(wire.Text(v))
	s.discoverSecrets(at, text)
	if l, start := keyLabel(at), prefixEnd(text); span(text, 0, inWord) < len(text) && start == 0 && !redact.HasPlaceholder(text) &&
		fits(kindName, text) && momentAt(text, 0) == "" && v.Type == gjson.String && s.isOpaque(at, text, l) {
		s.learn(kindName, at, text, 0, len(text), l)
		return v.Raw
	}
	for i := 0; i < len(text); i++ {
		if moment := momentAt(text, i); strings.ContainsAny(moment, ":T.") {
			i += len(moment)
		} else if end := span(text, i, inWord); end > i {
			s.discoverWord(at, text, i, end)
			i = end
		}
	}
	s.discoverHandles(at, text)
	return v.Raw
}

// discoverSecrets learns the hidden values that a call has made, or that a later one sends back.
func (s *session) discoverSecrets(at place, text string) {
	from := 0
	for _, hidden := range redact.Placeholders(text) {
		start := from + strings.Index(text[from:], hidden)
		from = start + len(hidden)
		if strings.HasPrefix(hidden, "REDACTED-") && (s.sentLater(hidden) || s.writes && s.tool.has(makingVerbs)) {
			s.learn(kindSecret, at, text, start, from, keyLabel(at))
		}
	}
}

// isOpaque reports whether a value of no telling shape is generated, by where it stands and how it is used.
func (s *session) isOpaque(at place, text string, l label) bool {
	later := len(text) >= shortestHandle && s.sentLater(text)
	return later && (at.masked || l.has(cursorWords) || s.writes && (l.id || l.handle || l.made && l.noun != "" && l.isOwn(s.tool))) ||
		s.writes && l.id && l.isOwn(s.tool) && l.has(idWords) && (at.key != "text" || s.tool.has(makingVerbs) && strings.ContainsAny(text, digits))
}

func (s *session) discoverWord(at place, text string, i, end int) {
	if strings.HasPrefix(text[i:], "REDACTED") || strings.Contains(text[max(0, i-64):i], "REDACTED.") {
		return
	}
	for j := i; j+len("00000000-0000-0000-0000-000000000000") <= end; j = span(text, j, isAlnum) + 1 {
		if uuid := uuidAt().FindString(text[j:end]); uuid != "" {
			if fits(uuidKind(uuid), uuid) {
				s.learn(uuidKind(uuid), at, text, j, j+len(uuid), s.labelOf(at, text, j, j+len(uuid)))
			}
			return
		}
	}
	start := i + prefixEnd(text[i:end])
	if at.masked && end-i == len(text) && s.sentLater(text) {
		start = i // its prefix may vary too
	}
	word := text[start:end]
	// Most words are plain, and need no look at what stands before them.
	if !strings.ContainsAny(word, digits) && end-i < len(text) && !s.sentLater(word) && !only(word, hexDigits) && changes(word) < 3 {
		return
	}
	l := s.answerLabel(at, text, start, end)
	if outer := textLabel(text, i, end); start > i && end-i < len(text) && s.handedBack(at, text, i) == "" {
		l.id, l.made = outer.id, (outer.id || outer.made) && outer.isOwn(s.tool)
	}
	if kind := s.kindOf(at, word, l, start > i); kind != "" {
		s.learn(kind, at, text, start, end, l)
	} else if isWholeNumber(text, start, end) {
		s.discoverCounter(at, text, start, end, l, start > i)
	}
}

// kindOf returns the kind of id that a word is, unless it is none or a counter.
func (s *session) kindOf(at place, word string, l label, prefixed bool) string {
	const longestHex, ulid = 32, 26
	size, hex, numeric := strconv.Itoa(len(word)), only(word, hexDigits), only(word, digits)
	said := l.id || l.has("cursor nonce etag commit") || s.writes && (l.made && l.noun != "" || l.handle)
	unlabelled := hex && !numeric && len(word) >= 8 && len(word) <= longestHex && strings.ContainsAny(word, digits) ||
		len(word) == ulid && word[0] == '0' && !mixedCase(word) && !numeric || prefixed && len(word) >= 12 && !numeric
	later := s.writes && len(word) >= shortestHandle && s.sentLater(word)
	switch {
	case !l.id && !later && (l.has(digestWords) || s.tool.has(digestWords)):
		return ""
	case numeric && s.isRandomNumber(at, word, l):
		return "id" + size
	case numeric:
		return ""
	case (said || unlabelled) && looksRandom(word), later && strings.ContainsAny(word, digits) && (hex || looksRandom(word)),
		s.writes && said && hex && len(word) >= shortestHandle && strings.ContainsAny(word, digits):
		if hex && len(word) >= 8 {
			return "hex" + size
		}
		return "id" + size
	case s.isOpaque(at, word, l):
		return kindName
	}
	return ""
}

// isRandomNumber reports whether digits are an id too long to be met by chance, or random text that happens to have no letter.
func (s *session) isRandomNumber(at place, number string, l label) bool {
	const long = 6
	made := s.writes && (l.id && (l.isOwn(s.tool) || l.made) || l.made && s.sentLater(number))
	if at.number {
		return len(number) >= long && (made || l.id && (unixKind(number) != "" || among(perCallWords, l.noun)))
	}
	return len(number) >= shortestHandle && made || len(number) >= long && l.id
}
