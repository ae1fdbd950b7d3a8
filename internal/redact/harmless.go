package redact

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// isHarmless reports whether v, of grade g, is one of the things that stand
// under a secret's name and are not the secret.
func isHarmless(v string, k kind, g grade, in setting) bool {
	switch {
	case !some(v, alnum|nonASCII), isType(v), isLocation(v), isPublic(v), isExpression(v), isVersionOrDate(v), isRegexp(v):
		return true
	case k < password && isAmount(v), k < credential && containsAny(v, `\x`, `\U`, `\u`):
		return true
	case k <= pin && isSeriesName(v), k < passwordGroup && termOf(v).is(verdict):
		return true
	case g >= random:
		return isIdentifier(v, k, in)
	case some(v, space):
		return isSentence(v, k, in) || isCommand(v) || k <= token
	case k < passwordGroup && (isEmail(v) || isTicker(v)), k <= pin && len(v) < len("abc123"), k == pin && some(v, colon):
		return true
	case g > wordy:
		return isFormat(v) || k < credential && !some(v, digit|symbol) && kindOf(v).secret() && !callsItselfSecret(v)
	case k >= passwordGroup && only(v, lower) && termOf(v).kind.secret():
		return false // "password" is the commonest one
	case termOf(v).is(stock) && !termOf(v).kind.secret():
		return k < passwordGroup
	}
	return isLabel(v)
}

// isIdentifier reports whether v, which is random, more likely names something
// than unlocks it, under a name of kind k.
func isIdentifier(v string, k kind, in setting) bool {
	const commitLen = 40
	switch {
	case k <= token && isAddress(v):
		return true
	case k == pin:
		return len(v) == commitLen && only(v, hexDigit)
	case k == possible:
		fingerprint := in == nearby && isVariable(v) && only(v, hexDigit)
		return isUUID(v) || fingerprint || strings.Contains(v, "ABCDEFGHIJ")
	}
	return false
}

// isLabel reports whether v, which has no digit or space, is a status, the text
// of a form, or the name of a secret.
func isLabel(v string) bool {
	word := strings.TrimRight(v, ".?!")
	if r, _ := utf8.DecodeRuneInString(v); r >= 0x2E80 && r != utf8.RuneError {
		return true // a sentence in a script without spaces
	}
	if termOf(word).is(status|action|functionWord|smallWord) && len(word) > 1 || termOf(word).kind.secret() || some(v, nonASCII) && foreignKind(v).secret() {
		return true
	}
	return isVariable(v) && some(v, underscore) && kindOf(v).secret()
}

// isSentence tells a message or a description from a password of several words.
func isSentence(v string, k kind, in setting) bool {
	const mostRead = 400
	if callsItselfSecret(v) {
		return false
	}
	functionWords, smallWords, keywords, mixedWords := 0, 0, 0, 0
	for word := range strings.FieldsSeq(v[:min(len(v), mostRead)]) {
		word = strings.Trim(word, `.,:;!?()"'`)
		if t := termOf(word); t.is(functionWord | typeName) {
			functionWords++
		} else if t.is(smallWord) {
			smallWords++
		} else if t.kind >= token || t.kind == possible && k < passphrase || some(word, nonASCII) && foreignKind(word).secret() {
			keywords++
		} else if some(word, letter) && some(word, digit|symbol) {
			mixedWords++
		}
	}
	first, _ := utf8.DecodeRuneInString(v)
	capital := at(v, 0, upper) || first >= utf8.RuneSelf
	if in < quoted || smallWords > 2 || keywords > 0 || functionWords > 0 || capital && !some(v, digit) || at(v, 0, digit) {
		functionWords += smallWords
	}
	switch {
	case some(v, digit):
		return functionWords > mixedWords || functionWords > 0 && keywords > 0
	case k == passphrase:
		return capital && functionWords+keywords > 0 || (functionWords > 0 && keywords > 0 || functionWords > 2) && count(v, blank) < 11
	}
	return functionWords+keywords > 0 || capital && !some(v[1:], upper) && !some(v, symbol) ||
		strings.Contains(v, ", ") || strings.HasSuffix(v, ".") || strings.HasSuffix(v, "?")
}

// isCommand reports whether v, which has several words, is a command line.
func isCommand(v string) bool {
	first := true
	for word := range strings.FieldsSeq(v) {
		flag := has(word, 0, '-') && at(word, 1, letter|dash)
		if first && termOf(word).is(program) || !first && flag || word == "&&" || word == "|" || isLocation(word) {
			return true
		}
		first = false
	}
	return false
}

// isType reports whether v is a type, such as varchar(255) or "string | null".
func isType(v string) bool {
	end := skip(v, 0, letter)
	if !termOf(v[:end]).is(typeName) {
		return false
	}
	if termOf(v[:end]).is(technical) {
		end = skip(v, end, alnum) // Uint8Array
	}
	rest := v[end:]
	return rest == "" || rest == "!" || rest == "?" || strings.IndexByte("([<|", rest[0]) >= 0 ||
		rest[0] == ' ' && (isVariable(rest) || strings.ContainsAny(rest, "(|,"))
}

// isVersionOrDate reports whether v is a date, or what a manifest has under the name of a package.
func isVersionOrDate(v string) bool {
	return len(v) <= maxName && (!at(v, 0, letter) || v[0] == 'v' || some(v, colon)) && versionOrDate().MatchString(v)
}

var versionOrDate = sync.OnceValue(func() *regexp.Regexp {
	const version = `(?:[\^~<>=]+ ?v?\d+(?:\.[\dx*]+)*|v?\d+(?:\.[\dx*]+)+)(?:-?(?:a|b|rc)\d+|[-+][\w.+-]+)?`
	return regexp.MustCompile(`^(?:` + version + `(?:(?: |,|\|\||-)+` + version + `)*` +
		`|(?:workspace|npm|file|link|github|catalog|portal|patch):.*|@[a-z-]+/[a-z0-9-]+` +
		`|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|-\d+|\d+/(?:tcp|udp))$`)
})

// isAmount reports whether v is a duration, a size, a port or a colour.
func isAmount(v string) bool {
	return len(v) <= maxName && (!at(v, 0, letter) || some(v, colon)) && amount().MatchString(v)
}

var amount = sync.OnceValue(func() *regexp.Regexp {
	const unit = `ms|[smhdw]|[kKMG]i?B|px|r?em|%|bits?|bytes|(?:second|minute|hour|day)s?`
	return regexp.MustCompile(`^(?:-?\d+[ -]?(?:` + unit + `)|[a-z.-]+:\d{2,5}|#[0-9a-fA-F]{6})$`)
})

func isDate(v string) bool {
	return skip(v, 0, digit) == len("2027") && has(v, 4, '-') && has(v, 7, '-')
}

// isLocation reports whether v is a URL, or says where else a secret is kept.
func isLocation(v string) bool {
	if some(v, space) {
		return false
	}
	scheme := skip(v, 0, lower|digit|base64Sign|dash)
	if strings.HasPrefix(v[scheme:], "://") || strings.HasPrefix(v[min(1, len(v)):], `:\`) {
		return true
	}
	switch v[:scheme] {
	case "arn", "urn", "jdbc", "classpath", "env", "vault", "keyring":
		if has(v, scheme, ':') {
			return true
		}
	}
	switch v[strings.LastIndexByte(v, '.')+1:] {
	case "json", "pem", "key", "crt", "p12", "pfx", "jks", "txt", "yaml", "yml", "toml", "env", "conf", "js", "mjs", "cjs", "ts", "tsx",
		"py", "go", "sh", "md", "html", "png", "svg", "jpg", "pdf", "csv", "gz", "zip":
		return some(v, dot) && (!some(v, symbol) || strings.Contains(v, "/"))
	}
	// Base64 has slashes too, but no word between them.
	folder := strings.TrimLeft(v, "~./")
	end := skip(folder, 0, letter|dash|underscore)
	rooted := strings.Contains(v[:len(v)-len(folder)], "/")
	if !only(v, urlSafe|dot|base64Sign) && !rooted || strings.ContainsAny(v, "+=") || some(folder[min(1, end):end], upper) {
		return false
	}
	return rooted && (end == len(folder) || end > 2 && at(folder, end, dot|base64Sign) || !some(v, upper)) ||
		has(folder, end, '/') && !some(v, upper|digit)
}

// isPublic reports whether v is a public key, a certificate or a digest.
func isPublic(v string) bool {
	for _, prefix := range [...]string{"ssh-", "ecdsa-sha2-", "pk_live_", "pk_test_", "sha256:", "SHA256:", "sha256-", "sha512-", "sha1-"} {
		if strings.HasPrefix(v, prefix) {
			return true
		}
	}
	return strings.HasPrefix(v, "-----") && !strings.Contains(v, "PRIVATE")
}

// isAddress reports whether v is an account or a coin on Ethereum.
func isAddress(v string) bool {
	return len(v) == 42 && strings.HasPrefix(v, "0x") && only(v[2:], hexDigit)
}

// isTicker reports whether v is the symbol of a coin or a share: WETH, 1INCH, USDC.e, BTC-USD.
func isTicker(v string) bool {
	end := skip(v, 0, upper|digit)
	return end >= 3 && end <= 5 && count(v, digit) <= 1 && (end == len(v) || at(v, end, dot|dash|base64Sign) && len(v) <= end+5 && only(v[end+1:], letter))
}

func isEmail(v string) bool {
	user, host, _ := strings.Cut(v, "@")
	return only(user, urlSafe|dot|base64Sign) && only(host, lower|digit|dot|dash) && some(host, dot) && at(host, len(host)-1, lower)
}

// isFormat reports whether v has a place for a value, as formats do.
func isFormat(v string) bool {
	i := strings.LastIndexByte(v, '%')
	return containsAny(v, "{0}", "{}") || i >= 0 && i+1 < len(v) && strings.IndexByte("sdvxq", v[i+1]) >= 0 && !at(v, i+2, alnum)
}

func isRegexp(v string) bool {
	return containsAny(v, "[a-z", "[A-Z", "[0-9") ||
		strings.IndexByte(`^[(/.\`, v[0]) >= 0 && containsAny(v, "[^", "(?", `\w`, `\d`, `\s`, ".*", ".+") && !isScrambled(v)
}

// isSeriesName reports whether v names one of a well-known series, by words and
// short numbers: gpt-4o, claude-3-5-sonnet-20241022, ERC-20, GPIO17.
func isSeriesName(v string) bool {
	end := skip(v, 0, letter)
	return len(v) <= maxName && termOf(v[:end]).is(series) && seriesSuffix().MatchString(v[end:])
}

var seriesSuffix = sync.OnceValue(func() *regexp.Regexp {
	const part = `[a-zA-Z]{0,2}\d{1,4}[a-zA-Z]?|\dx\d\d?[bB]|20\d{6}|[a-zA-Z][a-z]{0,9}`
	return regexp.MustCompile(`^\d{0,3}(?:[-_.:](?:` + part + `)){0,6}$`)
})

// isTally reports whether s[start:end] counts the tests that pass: it is a number
// under "pass", and the same record counts those that fail and names no user.
func isTally(s string, start, end int) bool {
	before, after := s[max(0, start-2*maxName):start], s[end:min(len(s), end+2*maxName)]
	if !only(s[start:end], digit) || !hasSuffixFold(strings.TrimRight(before, `"':= `), "pass") {
		return false
	}
	record := strings.ToLower(before[strings.LastIndexAny(before, "{}")+1:] + after[:strings.IndexAny(after+"}", "{}")])
	return failCount().MatchString(record) && !containsAny(record, "user", "login", "mail", "host", "account")
}

var failCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:fail|skip)(?:ed|ped|ures)?["']? *[:=] *\d`) })
