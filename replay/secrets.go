package replay

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// secrets holds the values that one client has given in place of placeholders.
type secrets struct {
	// values holds them by the placeholder's digits, the latest last. There is
	// one for each client that shares the progress.
	values  map[string][]redact.Value
	digests map[string]string // by value
	// ownKey says that this user's key has confirmed a secret.
	ownKey bool
}

// saysNothing reports whether a value leaves open what the secret with these digits is.
func saysNothing(v redact.Value, digest string) bool {
	return v.Text == "" || v.Escaped || redact.DigestOf(v.Text) == digest
}

func (s *secrets) bind(digests []string, values []redact.Value) {
	for i, v := range values {
		if saysNothing(v, digests[i]) {
			continue
		}
		if s.values == nil {
			s.values, s.digests = map[string][]redact.Value{}, map[string]string{}
		}
		others := slices.DeleteFunc(s.values[digests[i]], func(other redact.Value) bool { return other.Text == v.Text })
		s.values[digests[i]], s.digests[v.Text] = append(others, v), digests[i]
	}
}

// restore puts the client's values back in what is to be sent to it.
func (s *Server) restore(p *progress, text string) string {
	s.mu.Lock()
	bound := p.secrets.values != nil
	s.mu.Unlock()
	if !bound {
		return text
	}
	return redact.Restore(text, func(digest string) (redact.Value, bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if values := p.secrets.values[digest]; len(values) > 0 {
			return values[len(values)-1], true
		}
		return redact.Value{}, false
	})
}

// evidence returns what tells where a secret ends in a request. Under another
// key, one is whole if redaction would hide just that, or a variable holds it.
func (s *Server) evidence(p *progress, params string) redact.Evidence {
	whole := sync.OnceValue(func() []string {
		values := redact.Builtin().Secrets(params)
		for _, entry := range os.Environ() {
			_, value, _ := strings.Cut(entry, "=")
			values = append(values, value)
		}
		return values
	})
	return redact.Evidence{
		Known: func(value string) bool { return s.identify(p, value) != "" },
		Whole: func(value string) bool { return slices.Contains(whole(), value) },
	}
}

// doubt says why e, the entry of a choice, may not be the one that is meant, or nothing.
func (s *Server) doubt(p *progress, c choice, e *entry) string {
	unconfirmed := false
	for i, v := range c.values {
		confirmed := s.redactor().Digest(v.Text) == c.digests[i]
		p.secrets.ownKey = p.secrets.ownKey || confirmed
		unconfirmed = unconfirmed || !confirmed && v.Text != "" && redact.DigestOf(v.Text) == ""
	}
	switch key := s.fixture.sessions[e.session].key; {
	case unconfirmed && (key == "" && p.secrets.ownKey || key == s.redactor().Fingerprint()):
		return "a secret in it is not the recorded one"
	case c.guessed && c.due:
		return "others differ from it only in their secrets"
	}
	return ""
}

// digests returns the digits of every placeholder in the fixture.
func (f *Fixture) digests() map[string]bool {
	all := map[string]bool{}
	for _, e := range f.all() {
		found := redact.Digests(e.params)
		for i := range e.steps {
			found = append(found, redact.Digests(e.steps[i].text)...)
		}
		for _, digest := range found {
			all[digest] = true
		}
	}
	return all
}

// sendsOtherSecrets reports whether one key made both fixtures, and shows that
// the client's own secrets have changed. The old one would then be replayed by a guess.
func (f *Fixture) sendsOtherSecrets(old *Fixture, ig canon.Ignore) bool {
	for _, s := range f.sessions {
		if s.key != "" && slices.ContainsFunc(old.sessions, func(was session) bool { return was.key == s.key }) {
			return !maps.Equal(f.clientSecrets(ig), old.clientSecrets(ig))
		}
	}
	return false
}

// clientSecrets returns the digits of the secrets that a request holds before the server has said them.
func (f *Fixture) clientSecrets(ig canon.Ignore) map[string]bool {
	own, said, inParams := map[string]bool{}, map[string]bool{}, paramsIgnore(ig)
	for _, e := range f.all() {
		params, name := matchable(e.method, e.params)
		for _, digest := range redact.Digests(keyOf(e.method, name, params, inParams)) {
			if !said[digest] {
				own[digest] = true
			}
		}
		for i := range e.steps {
			for _, digest := range redact.Digests(e.steps[i].text) {
				said[digest] = true
			}
		}
	}
	return own
}
