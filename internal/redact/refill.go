package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Refill puts secrets from env, a list of NAME=value pairs, back in place of
// the placeholders in s. A placeholder takes the variable that it names or, if
// it names none, any variable that holds the very secret that it replaced. If s
// is a JSON object or array, it stays valid.
//
// Missing lists the variables, and the nameless placeholders, that were left.
// Unless it is empty, the result must not go to a live server.
func (r *Redactor) Refill(s string, env []string) (filled string, missing []string) {
	if !HasPlaceholder(s) {
		return s, nil
	}
	f := refiller{secrets: map[string]string{}}
	mac := r.newMAC()
	for _, entry := range env {
		name, v, _ := strings.Cut(entry, "=")
		if v == "" || HasPlaceholder(v) {
			continue
		}
		f.secrets[name] = v
		query := url.QueryEscape(v)
		for _, form := range []string{
			v, v[afterScheme(v, 0):], query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(v),
			base64.StdEncoding.EncodeToString([]byte(v)),
		} {
			f.secrets[placeholder("", digest(mac, form))] = form
		}
	}
	return f.fill(s), f.missing
}

type refiller struct {
	secrets map[string]string // by variable, and by nameless placeholder
	missing []string
}

func (f *refiller) fill(s string) string {
	var out strings.Builder
	done := 0
	if first := skip(s, 0, space); (has(s, first, '{') || has(s, first, '[')) && wire.Valid([]byte(s)) {
		for start := index(s, 0, '"'); start < len(s); {
			end := stringEnd(s, start+1, '"') + 1
			if HasPlaceholder(s[start:end]) {
				out.WriteString(s[done:start] + wire.Quote(f.fill(wire.JSON([]byte(s[start:end])).Str)))
				done = end
			}
			start = index(s, end, '"')
		}
		return out.String() + s[done:]
	}
	for p := nextPlaceholder(s, 0); p.digest != ""; p = nextPlaceholder(s, p.end) {
		name := cmp.Or(p.variable, s[p.start:p.end])
		if secret, ok := f.secrets[name]; ok {
			out.WriteString(s[done:p.start] + secret)
			done = p.end
		} else if !slices.Contains(f.missing, name) {
			f.missing = append(f.missing, name)
		}
	}
	return out.String() + s[done:]
}
