package wire

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// CodeMiss is the JSON-RPC error code with which a replay answers a request
// that its fixture lacks. It lies outside the range that the protocol reserves.
const CodeMiss = -31404

// NewRequest builds a request, or a notification if id is empty. The id and
// params are JSON, and params may be empty.
func NewRequest(id, method, params string) []byte {
	return objectBytes("jsonrpc", `"2.0"`, "id", id, "method", Quote(method), "params", params)
}

// NewResult builds the response that gives the JSON value result.
func NewResult(id, result string) []byte {
	return objectBytes("jsonrpc", `"2.0"`, "id", id, "result", result)
}

// NewError builds an error response. The data is JSON, and may be empty.
func NewError(id string, code int, message, data string) []byte {
	return objectBytes("jsonrpc", `"2.0"`, "id", id, "error", Object("code", strconv.Itoa(code), "message", Quote(message), "data", data))
}

// Quote returns s as a JSON string, escaped only where JSON requires it.
func Quote(s string) string { return View(AppendQuote(make([]byte, 0, len(s)+2), s)) }

// AppendQuote appends Quote(s) to b.
func AppendQuote(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // the only error is for invalid UTF-8, which is replaced as wanted
	return b
}

// Object builds a JSON object from keys and JSON values in turn, leaving out
// the empty values.
func Object(pairs ...string) string { return View(objectBytes(pairs...)) }

func objectBytes(pairs ...string) []byte {
	size := len("{}")
	for _, s := range pairs {
		size += len(s) + len(`"",`)
	}
	b := append(make([]byte, 0, size), '{')
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			continue
		}
		if len(b) > 1 {
			b = append(b, ',')
		}
		b = append(append(AppendQuote(b, pairs[i]), ':'), pairs[i+1]...)
	}
	return append(b, '}')
}

// Optional returns text as JSON, or nothing if it is empty.
func Optional(text string) string {
	if text == "" {
		return ""
	}
	return Quote(text)
}

// Array builds a JSON array from JSON values.
func Array(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func concat(parts ...string) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	out := make([]byte, 0, size)
	for _, part := range parts {
		out = append(out, part...)
	}
	return out
}

// Merge returns a JSON object with the members of a and then of b. Either may
// be empty, and they share no key.
func Merge(a, b string) string {
	inner := func(object string) string {
		object = strings.TrimSpace(object)
		if object == "" {
			return ""
		}
		return strings.TrimSpace(object[1 : len(object)-1])
	}
	switch first, second := inner(a), inner(b); {
	case second == "":
		return cmp.Or(a, b)
	case first == "":
		return b
	default:
		return "{" + first + "," + second + "}"
	}
}

// QuoteAll returns the JSON array of some texts.
func QuoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return Array(quoted...)
}
