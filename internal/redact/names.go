package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A kind is what a name says about its value. The later a kind, the less the
// value itself must look like a secret.
type kind uint8

const (
	ordinary kind = iota
	// cursor names a value that a server hands out to get back, and that
	// grants nothing.
	cursor
	// possible names what is seldom a secret, such as a key.
	possible
	// mnemonic names the words of a wallet, or else a possible secret.
	mnemonic
	// nested is the kind of an unknown name inside a secret-named object.
	nested
	// token names a secret or something else, such as a coin or a word of a text.
	token
	// pin names a number.
	pin
	// secretGroup names a collection of credentials.
	secretGroup
	// cookie names a list of name=value pairs.
	cookie
	// credential names a secret that a machine made.
	credential
	// passwordGroup names a collection of passwords.
	passwordGroup
	// password names a secret that a person may have chosen.
	password
	// passphrase names a password that may read like a sentence.
	passphrase
	// secretData is the kind of all that a Kubernetes Secret holds.
	secretData
	// declared is for a value that is known to be secret, whatever it looks like.
	declared
)

func (k kind) secret() bool { return k >= possible }

// SecretName reports whether the name of a key, header, flag or variable says
// that its value is a secret. Redactor.Secrets judges the value too.
func SecretName(name string) bool { return kindOf(name) >= token }

// maxName is the length of the longest name that is read; of a longer one only
// the end is.
const maxName = 64

// kindOf goes by a name's last words, as in English they say what a thing is:
// an access_token is a token, and a token_type is not.
func kindOf(name string) kind { return classify(name, isVariable(name)) }

// classify is kindOf for a name that may be that of an environment variable.
func classify(name string, variable bool) kind {
	name = name[max(0, len(name)-maxName):]
	if some(name, nonASCII) {
		if k := foreignKind(name); k.secret() {
			return k
		}
	}
	followed := false // by a word that may change the meaning
	for rest := name; rest != ""; {
		var word string
		word, rest = lastWord(rest)
		t := termOf(word)
		if t.is(endsPair) {
			before, _ := lastWord(rest)
			if k := keywordPairs[strings.ToLower(before+" "+word)]; k.secret() {
				return k
			}
		}
		if t == (term{}) {
			t.kind = kindBySuffix(word)
		}
		switch {
		case t.kind != ordinary:
			before, _ := lastWord(rest)
			k := qualified(t.kind, before, word, variable)
			if followed && !variable && equalsAnyFold(word, "pass", "pat") {
				return ordinary
			}
			if followed && !t.is(foreign) && (!variable || before == "" || k < credential) {
				return weakened(k)
			}
			return k
		case t.is(filler):
		case t.is(attribute):
			return ordinary
		default:
			followed = true
		}
	}
	return ordinary
}

// weakened returns the kind of a name such as password_admin, whose keyword has kind k.
func weakened(k kind) kind {
	switch {
	case k >= credential:
		return nested
	case k >= token:
		return possible
	}
	return ordinary
}

// qualified returns the kind of a keyword, given the word before it.
func qualified(k kind, before, word string, variable bool) kind {
	when := func(holds bool, then, otherwise kind) kind {
		if holds {
			return then
		}
		return otherwise
	}
	q := termOf(before)
	named := variable && before != ""
	word = strings.ToLower(word)
	switch word {
	case "key", "keys":
		if q.is(grantsAccess) {
			return credential
		}
		return when(q.is(public), ordinary, when(named && !q.is(looksUp), credential, possible))
	case "salt", "pepper":
		return when(named, token, possible)
	case "tokens":
		return when(q.is(grantsAccess), credential, possible)
	case "code", "codes":
		return when(q.is(oneTime), pin, ordinary)
	case "pat":
		return when(before == "", possible, when(variable, credential, token))
	case "pwd":
		if variable && (before == "" || before == "OLD") {
			return possible // the shell's folder
		}
	case "pass":
		// Otherwise it is as often a verb, or a count of tests.
		return when(variable || q.is(grantsAccess|attribute|filler), password, when(before == "", credential, token))
	}
	if stem, ok := strings.CutSuffix(word, "token"); ok {
		if stem != "" {
			q = termOf(strings.TrimPrefix(stem, "next"))
		}
		if q.is(paging) || stem == "next" {
			return cursor
		}
		return when(q.is(lexical), ordinary, when(variable || q.is(grantsAccess), credential, token))
	}
	return when(q.is(action), min(k, token), k)
}

// kindBySuffix classes a word by its end, for names such as PGPASSWORD and authtoken.
func kindBySuffix(word string) kind {
	if len(word) < len("dbpwd") || strings.IndexByte("detynsh", word[len(word)-1]|0x20) < 0 {
		return ordinary
	}
	for _, suffix := range [...]string{"password", "passwd", "pwd", "passphrase", "secret", "apikey", "token", "passwort", "kennwort"} {
		if hasSuffixFold(word, suffix) {
			return termOf(suffix).kind
		}
	}
	// A short keyword also ends other words, such as monkey and bypass.
	for _, suffix := range [...]string{"key", "pass", "auth"} {
		if !hasSuffixFold(word, suffix) {
			continue
		}
		before := word[:len(word)-len(suffix)]
		switch t := termOf(before); {
		case strings.EqualFold(before, "by"):
		case suffix == "pass" && (t.is(grantsAccess|attribute|stock|action) || hasSuffixFold(before, "store") || equalsAnyFold(before, "pg", "bind", "smtp", "ftp")):
			return password
		case t.is(grantsAccess):
			return credential
		}
	}
	return ordinary
}

// foreignKind classes a name that has letters outside ASCII.
func foreignKind(name string) kind {
	k := ordinary
	name = strings.ToLower(name)
	for start := range name {
		if !baseFilter().has(name, start) {
			continue
		}
		for _, c := range builtIn()[gramAt(name, start)] {
			if rest, ok := strings.CutPrefix(name[start:], c.text); ok && c.kind.secret() && some(c.text, nonASCII) {
				k = max(k, c.kind)
				if at(rest, 0, nonASCII) {
					k = token // perhaps an attribute follows
				}
			}
		}
	}
	return k
}

// isVariable reports whether name is written LIKE_THIS. Such names put the
// secret's word anywhere, as in GITHUB_TOKEN_WORK.
func isVariable(name string) bool { return !some(name, lower|nonASCII) }

// lastWord returns the last word of a name, and what stands before it.
func lastWord(name string) (word, rest string) {
	end := len(name)
	for end > 0 && !is(name[end-1], letter) {
		end--
	}
	start := skipBack(name, end, lower)
	if start == end {
		start = skipBack(name, end, upper)
	} else if at(name, start-1, upper) {
		start--
	}
	return name[start:end], name[:start]
}

// lastTerm looks up the last word of a name.
func lastTerm(name string) term {
	word, _ := lastWord(name[max(0, len(name)-maxName):])
	return termOf(word)
}

// inside returns the kind of the value under a key of an object of kind k. The
// key alone has the kind own.
func (k kind) inside(key string, own kind) kind {
	switch {
	case k == secretData && own >= token:
		return declared
	case k == secretData:
		return k
	case k >= token && own == mnemonic:
		return passphrase
	case own != ordinary || !k.secret():
		return own
	}
	switch t := lastTerm(key); {
	case t.is(attribute) && (k < nested || !equalsAnyFold(key, "db", "database", "server", "email")): // these may be what a secret is for
		return ordinary
	case k == passwordGroup:
		return password
	case k == secretGroup:
		return credential
	case t.is(filler):
		return k
	case k < nested:
		return ordinary
	}
	return nested
}

// A name is a name in text, at s[start:end].
type name struct {
	start, end int
	kind       kind
	// last is the term of its last word.
	last term
}

// nameEndingAt reads the name that ends at end. The word before it counts too,
// as in "API key" and "page token".
func (sc *scanner) nameEndingAt(s string, end int, variable func(string) bool) name {
	start := skipBack(s, end, urlSafe)
	for at(s, start-1, nonASCII) && end-start < maxName {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if !unicode.IsLetter(r) && !unicode.IsMark(r) {
			break
		}
		start = skipBack(s, start-size, urlSafe)
	}
	if has(s, start, '-') && (start == 0 || s[start-1] == '\n') && at(s, start+1, identifier|nonASCII) && start+1 < end {
		start++ // the sign of a diff
	}
	text := strings.TrimLeft(s[start:end], "-")
	k, t := sc.classify(text, variable(text))
	n := name{start, end, k, t}
	if t.kind == ordinary && !t.is(endsPair) {
		return n
	}
	word, rest := lastWord(text)
	if rest == "" && n.kind != declared && !sc.rules.kept(text) &&
		(has(s, start-1, ' ') || has(s, start-1, '.')) && at(s, start-2, letter) && is(s[start], letter) {
		if t.kind < credential && !strings.EqualFold(word, "pass") && (!variable(text) || at(s, start-2, upper)) {
			n.kind = classify(s[skipBack(s, start-1, alnum):end], false)
		}
	}
	if text == "pass" && has(s, start-1, ' ') && at(s, start-2, alnum) && !has(s, end, '=') && !strings.Contains(s[max(0, start-maxName):start], "user") {
		n.kind = possible // a word of prose
	}
	return n
}
