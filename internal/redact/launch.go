package redact

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Argv redacts a command line into a new slice.
func (r *Redactor) Argv(argv []string) []string {
	out := slices.Clone(argv)
	for range 2 { // what a later argument gives away may stand in an earlier one
		for i, arg := range out {
			before := ""
			if i > 0 {
				before = out[i-1]
			}
			out[i] = r.rewrite(arg, func(sc *scanner, s string) { sc.argument(before, s) })
		}
	}
	return out
}

// argument scans an argument. Unlike a value in text, its value runs to its end.
func (sc *scanner) argument(before, s string) {
	k, start := sc.rules.flagKind(before), 0
	if !k.secret() || has(s, 0, '-') {
		k = ordinary
		end := skip(s, 0, urlSafe)
		switch {
		case (before == "-u" || before == "--user") && has(s, end, ':') && !only(s[:end], digit): // not docker's uid:gid
			k, start = password, end+1
		case strings.HasPrefix(s[end:], "://"):
			sc.endpoint(s)
			return
		case has(s, end, '='), has(s, end, ':') && (before == "-H" || before == "--header" || at(s, end+1, blank)):
			k, start = sc.rules.launchKind(strings.TrimLeft(s[:end], "-")), skip(s, end+1, blank)
		}
	}
	if !k.secret() && start > 0 && has(s, 0, '-') && strings.HasPrefix(s[skip(s, start, letter):], "://") {
		sc.endpoint(s) // as in --url=URL
		return
	}
	if !k.secret() || isLocation(s[start:]) {
		start, k = 0, ordinary
	}
	first := len(sc.spans)
	sc.content(s[start:], place{kind: k})
	sc.shift(first, start)
	sc.text(s[:start], 0, sureOnly)
}

// Header redacts HTTP headers, of any letter case, into a new map.
func (r *Redactor) Header(h http.Header) http.Header { return r.header(h, nil) }

// header also replaces the values that mirror a secret of the request's body,
// which may be too short to have been learnt.
func (r *Redactor) header(h http.Header, body []byte) http.Header {
	out := h.Clone()
	for _, secretNames := range []bool{true, false} { // the first may teach secrets that the others hold
		for name, values := range out {
			k := r.rules.launchKind(name)
			param := len(name) > len(paramPrefix) && strings.EqualFold(name[:len(paramPrefix)], paramPrefix)
			if param {
				k = r.rules.kind(name[len(paramPrefix):])
			}
			if strings.HasSuffix(strings.ToLower(name), "authorization") {
				k = declared // whatever the user's rules keep
			}
			if k.secret() != secretNames {
				continue
			}
			var mirrored []string
			if param {
				mirrored = r.Secrets(wire.View(body))
			}
			for i, v := range values {
				values[i] = r.headerValue(v, k, mirrored)
			}
		}
	}
	return out
}

// A request's arguments are mirrored in headers, in a wrapper unless they are plain ASCII.
const (
	paramPrefix  = "Mcp-Param-"
	wrapperOpen  = "=?base64?"
	wrapperClose = "?="
)

func (r *Redactor) headerValue(v string, k kind, mirrored []string) string {
	plain := v
	if inner, ok := strings.CutPrefix(v, wrapperOpen); ok {
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(inner, wrapperClose)); err == nil {
			plain = string(decoded)
		}
	}
	if slices.Contains(mirrored, plain) {
		k = declared
	}
	redacted := r.rewrite(plain, func(sc *scanner, s string) { sc.content(s, place{kind: k}) })
	switch {
	case redacted == plain:
		return v
	case plain == v, placeholderAt(redacted, 0).end == len(redacted):
		return redacted
	}
	return wrapperOpen + base64.StdEncoding.EncodeToString([]byte(redacted)) + wrapperClose
}
