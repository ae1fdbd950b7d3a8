package redact

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A kind is what a name says about its value.
type kind uint8

const (
	ordinary kind = iota
	// cursor names a value that a server hands out to get back, and that
	// grantsAccess nothing.
	cursor
	// token names a secret that a machine made, so a plain word is likely not one.
	token
	// password names a secret that may be any word or number.
	password
	// cookie names a list of name=value pairs.
	cookie
)

func (k kind) secret() bool { return k >= token }

// SecretName reports whether the name of a key, header, flag or variable says
// that its value is a secret.
func SecretName(name string) bool { return kindOf(name).secret() }

// maxName is the length of the longest name that is read; of a longer one only
// the end is.
const maxName = 64

// kindOf goes by a name's last words, as in English they say what a thing is:
// an access_token is a token, and a token_type is not.
func kindOf(name string) kind {
	name = name[max(0, len(name)-maxName):]
	var lastBuf, beforeBuf [maxName]byte
	variable := !at(name, len(name)-1, lower) && isVariable(name)
	for rest := name; rest != ""; {
		var last []byte
		last, rest = lastWord(lastBuf[:0], rest)
		switch role := roleOf(last); {
		case role == attribute, role == other && !variable:
			return ordinary
		case role == keyword:
			before, _ := lastWord(beforeBuf[:0], rest)
			return kindOfPair(wire.View(before), wire.View(last), variable)
		}
	}
	return ordinary
}

// isVariable reports whether name is written LIKE_THIS. Such names put the
// secret's word anywhere, as in GITHUB_TOKEN_WORK.
func isVariable(name string) bool {
	for i := range len(name) {
		if is(name[i], lower) {
			return false
		}
	}
	return true
}

// lastWord appends the last word of a name to buf in lower case, and returns
// what stands before it.
func lastWord(buf []byte, name string) (word []byte, rest string) {
	end := len(name)
	for end > 0 && !is(name[end-1], letter) {
		end--
	}
	start := end
	for start > 0 && is(name[start-1], lower) {
		start--
	}
	if start == end {
		for start > 0 && is(name[start-1], upper) {
			start--
		}
	} else if start > 0 && is(name[start-1], upper) {
		start--
	}
	for i := start; i < end; i++ {
		buf = append(buf, name[i]|0x20)
	}
	return buf, name[:start]
}

// A role is the part that a word plays at the end of a name.
type role uint8

const (
	other     role = iota
	keyword        // decides, with the word before it
	filler         // leaves the decision to the words before it
	attribute      // names a fact about a secret
)

func roleOf(word []byte) role {
	switch w := wire.View(word); w {
	case "key", "keys", "pass", "pwd", "pw", "pat", "auth", "jwt", "bearer", "otp", "totp", "tokens", "creds",
		"authorization", "cookie", "cookies", "cursor", "credential", "credentials", "passwords", "secrets",
		"passcode", "mnemonic", "cvv", "cvc", "verifier", "assertion":
		return keyword
	case "value", "b", "base", "hex", "string", "str", "raw", "plain", "plaintext", "hash", "json", "pem", "data",
		"header", "confirm", "confirmation", "old", "new", "prod", "production", "dev", "staging", "live", "v":
		return filler
	case "file", "path", "dir", "url", "uri", "endpoint", "id", "name", "type", "length", "len", "size", "limit",
		"count", "ttl", "ms", "seconds", "timeout", "expiry", "expires", "at", "enabled", "disabled", "required",
		"env", "var", "helper", "command", "mode", "method", "provider", "sock", "socket", "host", "port", "user",
		"username", "email", "region", "prefix", "budget", "store", "backend", "scope", "scopes", "domain",
		"issuer", "audience", "algorithm", "format", "version", "directory", "location", "policy", "arn":
		return attribute
	default:
		if kindBySuffix(w).secret() {
			return keyword
		}
		return other
	}
}

// kindBySuffix classes a word by its end, for names such as PGPASSWORD and apikey.
func kindBySuffix(word string) kind {
	if len(word) < len("token") {
		return ordinary
	}
	switch word[len(word)-2:] { // most words are told apart at once
	case "rd", "wd", "se", "et", "ey", "en":
	default:
		return ordinary
	}
	ends := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
	switch {
	case ends("password"), ends("passwd"), ends("passphrase"), ends("secret"), ends("apikey"),
		ends("secretkey"), ends("accesskey"), ends("privatekey"), ends("authkey"):
		return password
	case ends("token"):
		return token
	}
	return ordinary
}

func kindOfPair(before, last string, variable bool) kind {
	when := func(holds bool, k kind) kind {
		if holds {
			return k
		}
		return ordinary
	}
	switch last {
	case "cursor":
		return cursor
	case "cookie", "cookies":
		return cookie
	case "key", "keys":
		if grantsAccess(before) {
			return password
		}
		return when(variable && before != "" && !isLookupWord(before), token)
	case "tokens":
		return when(grantsAccess(before), token)
	case "pwd":
		return when(before != "" && before != "old" || !variable, password) // PWD is the shell's folder
	case "pass", "pw":
		if before == "" && !variable {
			return token // as often a count of tests
		}
		return when(variable || grantsAccess(before) || isLoginWord(before), password)
	case "pat":
		return when(before != "", token)
	case "verifier":
		return when(before == "code", token)
	case "assertion":
		return when(before == "client", token)
	case "auth", "jwt", "bearer", "authorization", "credential", "credentials", "creds", "mnemonic":
		return token
	case "passwords", "secrets", "passcode", "otp", "totp", "cvv", "cvc":
		return password
	}
	if stem, ok := strings.CutSuffix(last, "token"); ok {
		switch {
		case isPagingWord(before) && stem == "", isPagingWord(strings.TrimPrefix(stem, "next")), stem == "next":
			return cursor
		case isLexerWord(before) && stem == "":
			return ordinary
		}
	}
	return kindBySuffix(last)
}

// grantsAccess reports whether a key of this sort gives access.
func grantsAccess(word string) bool {
	switch word {
	case "api", "access", "secret", "private", "signing", "encryption", "master", "license", "licence", "auth",
		"client", "app", "application", "account", "subscription", "service", "ssh", "admin", "shared", "consumer",
		"deploy", "hmac", "role", "functions", "refresh", "bearer", "webhook", "jwt", "aes", "security":
		return true
	}
	return false
}

func isLoginWord(word string) bool {
	switch word {
	case "db", "database", "user", "smtp", "mail", "proxy", "login", "root", "ftp", "redis", "mysql", "pg":
		return true
	}
	return false
}

// isLookupWord reports whether a key of this sort only finds something.
func isLookupWord(word string) bool {
	switch word {
	case "public", "pub", "publishable", "primary", "foreign", "sort", "partition", "cache", "project", "issue",
		"space", "idempotency", "object", "routing", "storage", "gpg", "hot", "unique", "index", "row", "map":
		return true
	}
	return false
}

// isPagingWord reports whether a token of this sort marks a place.
func isPagingWord(word string) bool {
	switch word {
	case "progress", "page", "paging", "pagination", "next", "prev", "previous", "continuation", "continue",
		"cursor", "sync", "resume", "delta", "skip", "change", "scroll", "forward", "backward", "starting",
		"idempotency", "cancellation", "cancel", "done":
		return true
	}
	return false
}

// isLexerWord reports whether a token of this sort is a piece of text.
func isLexerWord(word string) bool {
	switch word {
	case "max", "min", "per", "first", "last", "start", "end", "stop", "eos", "bos", "pad", "unk", "sep", "cls",
		"mask", "unexpected", "expected", "design", "input", "output":
		return true
	}
	return false
}

// secretParameter reports whether a name is secret only in a URL's query.
func secretParameter(name string) bool {
	switch name {
	case "key", "sig", "signature", "Signature", "X-Amz-Signature", "X-Goog-Signature":
		return true
	}
	return false
}

// describes reports whether a key inside a secret-named object, such as
// credentials, holds a fact about the secret and not the secret.
func describes(key string) bool {
	var buf [maxName]byte
	word, _ := lastWord(buf[:0], key[max(0, len(key)-maxName):])
	switch wire.View(word) {
	case "description", "title", "kind", "status", "state", "symbol", "label", "login", "scheme", "in", "ref",
		"message", "error", "address", "created", "updated", "enum", "pattern", "text", "role", "roles":
		return true
	}
	return roleOf(word) == attribute
}
