package redact

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// Refill puts secrets from env, a list of NAME=value pairs, back in place of
// the placeholders in s. A placeholder takes the variable that it names or, if
// it names none, any variable that holds the very secret that it replaced. If s
// is a JSON object or array, it stays valid. r remembers those values, so that
// they are hidden again in what is sent and answered.
//
// Missing lists the variables, and the nameless placeholders, that were left.
// Unless it is empty, the result must not go to a live server.
func (r *Redactor) Refill(s string, env []string) (filled string, missing []string) {
	if !HasPlaceholder(s) {
		return s, nil
	}
	secrets := map[string]string{} // by variable, and by nameless placeholder
	mac := r.newMAC()
	for _, entry := range env {
		name, v, _ := strings.Cut(entry, "=")
		if v == "" || HasPlaceholder(v) {
			continue
		}
		secrets[name] = v
		query := url.QueryEscape(v)
		for _, form := range []string{
			v, v[afterScheme(v, 0):], query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(v),
			base64.StdEncoding.EncodeToString([]byte(v)),
		} {
			secrets[placeholder("", digest(mac, form))] = form
		}
	}
	filled = restore(s, func(p site) (string, bool) {
		name := p.variable
		if name == "" || name == numberName {
			name = placeholder("", p.digest)
		}
		secret, ok := secrets[name]
		if !ok && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.known.learn(secret)
		return secret, ok
	})
	return filled, missing
}
