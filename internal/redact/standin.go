package redact

import "strings"

// isStandIn reports whether v only stands where a secret would: it is blank, a
// mask, a reference such as ${TOKEN}, or asks to be filled in.
func isStandIn(v string) bool {
	const longest = 200
	v = strings.TrimSpace(v)
	switch {
	case v == "", v == "true", v == "false", v == "null":
		return true
	case len(v) > longest:
		return false
	}
	return isMask(v) || isReference(v) || isUnfilled(v)
}

// isPlainStandIn reports whether v, a stand-in, cannot be anything else.
func isPlainStandIn(v string) bool {
	v = strings.TrimSpace(v)
	return !some(v, alnum) || has(v, 0, '$') || has(v, 0, '<') || equalsAnyFold(v, "true", "false", "null", "[REDACTED]")
}

// isMask reports whether the secret in v is blanked out or cut short.
func isMask(v string) bool {
	if strings.Trim(v, "*.-_#?") == "" || len(v) > len("00000000") && strings.Trim(v, "0-x") == "" {
		return true
	}
	if containsAny(v, "***", "•", "●", "…", "...", "xxxxxx", "XXXXXX") {
		return true
	}
	last := v[strings.LastIndexAny(v, "-_.")+1:]
	return len(last) >= len("xxx") && strings.Trim(last, "xX") == ""
}

// isReference reports whether v names a value that is kept elsewhere, in the
// syntax of a shell, a template or a format.
func isReference(v string) bool {
	for _, signs := range [...][2]string{{"${", "}"}, {"{{", "}}"}, {"#{", "}"}, {"<%", "%>"}, {"$(", ")"}, {"%(", ")s"}, {"%{", "}"}} {
		before, rest, _ := strings.Cut(v, signs[0])
		opens := at(rest, 0, letter|underscore|blank|dot|dash|base64Sign) || has(rest, 0, '{')
		closes := strings.Contains(rest, signs[1]) || strings.HasSuffix(rest, "(")
		if opens && closes && (len(before) <= 1 || !some(before, symbol)) {
			return true
		}
	}
	switch first, rest := v[0], v[1:]; first {
	case '$':
		rest = strings.TrimPrefix(rest, "env:")
		return only(rest, identifier|dot) && (isVariable(rest) && (some(rest, underscore) || !some(rest, digit) || len(rest) == 1) ||
			!some(rest, digit) && kindOf(rest).secret())
	case '%':
		return len(rest) <= 2 || strings.HasSuffix(rest, "%") && only(rest[:len(rest)-1], letter|underscore|dot)
	case '!':
		return at(rest, skip(rest, 0, letter|underscore), blank) // a tag of YAML
	case ':', '@', '_':
		name := strings.Trim(rest, "@_")
		return only(name, letter|underscore|dot) && kindOf(name).secret()
	}
	// A name in brackets, which may follow the start of a key: <your key>, sk-<key>, {0}.
	open := strings.IndexAny(v, "<{[(")
	if open < 0 || !at(v, len(v)-1, closer) || open > 0 && (v[open] == '(' || !at(v, open-1, dash|underscore|dot|blank)) {
		return false
	}
	name := strings.Trim(v[open:], "<>{}[]()|")
	return len(name) <= 1 || !some(name, symbol|quote) && !isRandom(name) && (!hasOwnDigits(name) || some(name, blank|dash|underscore))
}

// isUnfilled reports whether the words of v ask for a secret: YOUR_API_KEY, REPLACE_ME, "token here".
func isUnfilled(v string) bool {
	if !only(v, urlSafe|blank|dot) || isRandom(v) || some(v, digit) && only(v, alnum) {
		return false
	}
	var words []string // the last first
	for word, rest := lastWord(v); word != ""; word, rest = lastWord(rest) {
		if termOf(word).is(unfilled) {
			return count(v, blank) < 8 // a longer text may be a passphrase
		}
		words = append(words, strings.ToLower(word))
	}
	switch {
	case len(words) < 2 || some(v, digit):
		return v == "CHANGEME" || v == "TODO"
	case words[0] == "here":
		return words[len(words)-1] != "real" // a value that claims to be real is taken at its word
	}
	return words[1] == "change" && (words[0] == "me" || words[0] == "this") || words[0] == "in" && words[1] == "me"
}

// defaultOf returns where the default stands in a reference such as ${NAME:-default}.
func defaultOf(v string) (start, end int) {
	if !strings.HasPrefix(v, "${") || !strings.HasSuffix(v, "}") {
		return 0, 0
	}
	colon := skip(v, len("${"), urlSafe|dot)
	switch name := v[len("${"):colon]; {
	case !has(v, colon, ':') || has(v, colon+1, '?') || has(v, colon+1, '+'):
		return 0, 0
	case has(v, colon+1, '-'), has(v, colon+1, '='):
		return colon + 2, len(v) - 1
	case isVariable(name) || some(name, dot): // and not ${env:NAME}
		return colon + 1, len(v) - 1
	}
	return 0, 0
}
