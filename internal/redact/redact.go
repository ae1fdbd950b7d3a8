// Package redact replaces secrets with placeholders, and changes nothing else.
//
// One scanner serves JSON, text and any mixture of the two. It finds the spans
// of the input that hold secrets, looking through each layer of escaping, and
// only those spans are rewritten.
package redact

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Redactor finds secrets by their key, by their shape and by their value. It
// remembers those it finds, to catch them when they are echoed. It is safe for
// concurrent use.
type Redactor struct {
	rules    *compiled
	key      func() []byte
	filter   func() func(trace.Event) trace.Event
	replaced atomic.Bool

	mu    sync.RWMutex
	known *known
}

// New returns a redactor that follows the built-in rules and the given ones,
// and knows the secrets in env, a list of NAME=value pairs.
func New(rules Rules, env []string) (*Redactor, error) {
	c, err := rules.compile()
	if err != nil {
		return nil, err
	}
	r := &Redactor{rules: c, key: sync.OnceValue(userKey), known: newKnown()}
	r.addEnv(env)
	return r, nil
}

// Builtin returns a redactor that follows only the built-in rules, which cannot be malformed.
func Builtin(env ...string) *Redactor {
	r, _ := New(Rules{}, env)
	return r
}

// With returns a copy of r that also knows the secrets in env. What either
// learns afterwards stays with it.
func (r *Redactor) With(env ...string) *Redactor {
	r.mu.RLock()
	with := &Redactor{rules: r.rules, key: r.key, filter: r.filter, known: r.known.clone()}
	r.mu.RUnlock()
	with.addEnv(env)
	return with
}

// Replaced reports whether r has put a placeholder in anything.
func (r *Redactor) Replaced() bool { return r.replaced.Load() }

// Text redacts free text, and any JSON inside it.
func (r *Redactor) Text(s string) string { return r.rewrite(s, (*scanner).freeText) }

// JSON redacts a message or any other JSON value, which stays valid and keeps
// its order, spacing and digits. Invalid JSON is redacted as text. Data without
// a secret is returned as it is, and data is never written to.
func (r *Redactor) JSON(data []byte) []byte { return r.rewriteBytes(data, (*scanner).document) }

// URL redacts the password, and the secrets in the path and query, of a URL. It
// also takes the text of a configuration, in which any URL may be a server's.
func (r *Redactor) URL(url string) string { return r.rewrite(url, (*scanner).endpoint) }

// Secrets returns the secret values in JSON or text, each once.
func (r *Redactor) Secrets(jsonOrText string) []string {
	var values []string
	seen := map[string]bool{}
	for _, s := range merge(jsonOrText, r.find(jsonOrText, (*scanner).document)) {
		if !seen[s.value] {
			seen[s.value] = true
			values = append(values, s.value)
		}
	}
	return values
}

// A span is a part of some text that holds a secret.
type span struct {
	start, end int
	// value is the secret without the escapes that it has in the text.
	value string
	// learn marks a secret that should be caught wherever it shows again.
	learn bool
	// quote goes round the placeholder, where it replaces a JSON number.
	quote string
}

// A scan is a way of reading a whole input.
type scan func(sc *scanner, s string)

// find returns the spans of s that hold secrets, in no order.
func (r *Redactor) find(s string, how scan) []span {
	sc := scanners.Get().(*scanner)
	r.mu.RLock()
	sc.rules, sc.known = r.rules, r.known
	how(sc, s)
	r.mu.RUnlock()
	spans := sc.spans
	sc.release()
	return spans
}

// rewrite scans again after each change: a secret that it has just learnt may
// also stand earlier in s.
func (r *Redactor) rewrite(s string, how scan) string {
	const mostRounds = 8
	for range mostRounds {
		spans := r.find(s, how)
		if len(spans) == 0 {
			break
		}
		s = r.replace(s, spans)
	}
	return s
}

func (r *Redactor) rewriteBytes(data []byte, how scan) []byte {
	in := wire.View(data)
	if out := r.rewrite(in, how); out != in {
		return []byte(out)
	}
	return data
}

// replace learns the secrets in spans and puts placeholders in their place.
func (r *Redactor) replace(s string, spans []span) string {
	r.replaced.Store(true)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, sp := range spans {
		if sp.learn {
			r.known.learn(sp.value)
		}
	}
	var out strings.Builder
	out.Grow(len(s) + len(spans)*placeholderLen)
	mac, done := r.newMAC(), 0
	withEscapes := map[int]replaced{}
	for _, sp := range merge(s, spans) {
		out.WriteString(s[done:sp.start])
		name := r.known.variable(sp.value)
		if sp.quote != "" {
			name = numberName
		}
		if raw := s[sp.start:sp.end]; raw != sp.value || escapeJSON(raw, 1) != raw {
			withEscapes[out.Len()] = replaced{raw, sp.value}
		}
		out.WriteString(sp.quote + placeholder(name, digest(mac, sp.value)) + sp.quote)
		done = sp.end
	}
	out.WriteString(s[done:])
	return markEscaped(out.String(), withEscapes)
}

// merge sorts the spans of s and joins those that overlap.
func merge(s string, spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int {
		if a.start != b.start {
			return a.start - b.start
		}
		return b.end - a.end
	})
	merged := spans[:0]
	for _, sp := range spans {
		if n := len(merged); n == 0 || sp.start >= merged[n-1].end {
			merged = append(merged, sp)
		} else if last := &merged[n-1]; sp.end > last.end {
			last.end, last.value = sp.end, s[last.start:sp.end]
		}
	}
	return merged
}
