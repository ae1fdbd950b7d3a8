package redact

import (
	"slices"
	"strings"
)

// A setting says how sure it is that a piece of text is the value of a name.
type setting uint8

const (
	// nearby text only stands close to the name.
	nearby setting = iota
	// unquoted text follows the name and a sign, and may be prose or code.
	unquoted
	// quoted text is a literal in code or in a configuration file, or a cell of a table.
	quoted
	// data is a value of JSON, a header, an argument or a variable.
	data
)

// thresholds gives, for each kind of name, the least grade that makes a value a
// secret in each setting, and the least for which it is looked for elsewhere.
var thresholds = [...]struct {
	hide  [data + 1]grade
	learn grade
	// digits is the length from which a number is a secret, or 0 if none is.
	digits int
}{
	possible:      {[...]grade{longRandom, longRandom, longRandom, longRandom}, longRandom, 0},
	nested:        {[...]grade{random, random, strong, strong}, random, 0},
	token:         {[...]grade{random, mixed, mixed, mixed}, mixed, 6},
	pin:           {[...]grade{longRandom, mixed, mixed, mixed}, strong, 4},
	secretGroup:   {[...]grade{strong, mixed, mixed, mixed}, strong, 0},
	cookie:        {[...]grade{longRandom, strong, strong, mixed}, strong, 0},
	credential:    {[...]grade{strong, mixed, wordy, wordy}, mixed, 6},
	passwordGroup: {[...]grade{strong, wordy, wordy, wordy}, mixed, 4},
	password:      {[...]grade{strong, wordy, wordy, wordy}, mixed, 3},
	passphrase:    {[...]grade{strong, wordy, wordy, wordy}, mixed, 3},
	secretData:    {learn: longRandom, digits: 1},
	declared:      {digits: 1},
}

// judge is the one place that decides whether v, the value of a name of kind k,
// is a secret, and whether that is sure enough to look for it elsewhere.
func judge(v string, k kind, in setting) (secret, sure bool) {
	if k == mnemonic && isWordList(v) {
		k = passphrase
	} else if k == mnemonic {
		k = possible
	}
	t := thresholds[k]
	switch {
	case placeholderAt(v, 0).end == len(v), isStandIn(v) && (k != declared || isPlainStandIn(v)):
		return false, false
	case k >= secretData:
		return true, gradeOf(v) >= t.learn
	case only(v, digit), k == pin && only(v, digit|blank|dash) && !isDate(v):
		secret = t.digits > 0 && len(v) >= t.digits && (in > nearby || k == pin)
		return secret, secret && in == data
	}
	g := gradeOf(v)
	if g < t.hide[in] || HasPlaceholder(v) || isHarmless(v, k, g, in) {
		return false, false
	}
	// A word may stand anywhere, so it takes a key that leaves no doubt.
	const longWords = 12
	return true, g >= t.learn && !some(v, space) || in == data && (k >= password || k == credential && len(v) >= longWords)
}

// isWordList reports whether v could be the words from which a wallet is restored.
func isWordList(v string) bool {
	words := strings.Fields(v)
	return len(words) >= 12 && !slices.ContainsFunc(words, func(w string) bool { return len(w) < 3 || !only(w, lower) })
}

// keyed takes s[start:end] as the whole value of a name of kind k. It adds the
// secret in it, and reports whether there is one.
func (sc *scanner) keyed(s string, start, end int, k kind, in setting) bool {
	if k <= credential && isTally(s, start, end) {
		return false
	}
	s = s[:end]
	if from, to := defaultOf(s[start:]); from < to {
		return sc.keyed(s, start+from, start+to, min(k, password), min(in, quoted))
	}
	if k == cookie && startsCookies(s, start) {
		first := len(sc.spans)
		sc.cookies(s, start, in)
		return first < len(sc.spans)
	}
	if after := afterScheme(s, start); after > start {
		if k < declared && isParameter(s, after) {
			return false // each has a name of its own
		}
		start, k = after, max(k, credential)
	}
	secret, sure := judge(s[start:], k, in)
	if secret {
		sc.add(s, start, end, sure)
	}
	return secret
}

// afterScheme skips the scheme, such as "Bearer ", that may stand at i.
func afterScheme(s string, i int) int {
	const longest = 24
	end := skip(s[:min(len(s), i+longest)], i, alnum|dash)
	if !at(s, i, letter) || !has(s, end, ' ') {
		return i
	}
	next := skip(s, end, blank)
	switch strings.ToLower(s[i:end]) {
	case "bearer", "basic", "token", "apikey", "api-key", "bot", "digest", "negotiate", "oauth", "dpop", "ssws", "ntlm":
		return next
	}
	if at(s, i, upper) && (gradeOf(s[i:end]) == wordy && gradeOf(wordAt(s, next)) == longRandom || strings.HasPrefix(s[next:], "Credential=") && end-i > len("AWS4")) {
		return next
	}
	return i
}

// isParameter reports whether name=value stands at i, and not base64 with its padding.
func isParameter(s string, i int) bool {
	sign := skip(s, i, urlSafe)
	return sign > i && has(s, sign, '=') && at(s, sign+1, alnum|quote)
}
