package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// A choice is a place in a queue that a request fits, given what stands in it
// for the queue's placeholders.
type choice struct {
	place
	values []redact.Value
	// known counts the values that are known to be the queue's secrets, and
	// literal is how much of the request is no secret.
	known, literal int
	// guessed says that another recording would have fitted as well.
	guessed bool
}

// or returns the choice that is more likely meant: that with more known secrets,
// then with more literal text, then the first that is due.
func (c choice) or(other choice) choice {
	if other.queue == nil || other.queue == c.queue {
		return c
	} else if c.queue == nil {
		return other
	}
	order := cmp.Or(c.known-other.known, c.literal-other.literal)
	if order < 0 || order == 0 && other.due && (!c.due || other.number() < c.number()) {
		c, other = other, c
	}
	c.guessed = c.guessed || other.due && other.known == c.known && c.known < len(c.values)
	return c
}

// mostRivals bounds the templates of a group that are tried once one fits, so
// that a request takes no time in proportion to the fixture.
const mostRivals = 8

// chooseRedacted returns the place that a request most likely means among the
// redacted queues that fit it, which may be used up. The caller holds s.mu.
func (s *Server) chooseRedacted(p *progress, r *request, key string) (best choice) {
	if len(s.index.shapes) == 0 {
		return best
	}
	params, name := matchable(r.Method, r.params)
	groups, evidence := s.index.redacted(key, r.Method, name, params), s.evidence(p, params)
	for _, g := range groups {
		for i, rivals := p.spentTemplates[g], 0; i < len(g.templates) && rivals < mostRivals; i++ {
			t := g.templates[i]
			if best.due && t.queues[0].entries[0].number > best.number() {
				rivals++
			}
			if s.skipSpent(p, t) == len(t.queues) && i == p.spentTemplates[g] {
				p.spentTemplates[g]++
			} else {
				best = best.or(s.choose(p, t, params, evidence))
			}
		}
	}
	for _, g := range groups {
		spent := g.templates[:p.spentTemplates[g]]
		for i := len(spent) - 1; i >= 0 && (best.queue == nil || i >= len(spent)-mostRivals); i-- {
			best = best.or(s.choose(p, spent[i], params, evidence))
		}
	}
	return best
}

// skipSpent returns how many queues at the front of a template are used up.
func (s *Server) skipSpent(p *progress, t *template) int {
	for _, q := range t.queues[p.spentQueues[t]:] {
		if s.peek(p, q).next < len(q.entries) {
			break
		}
		p.spentQueues[t]++
	}
	return p.spentQueues[t]
}

// A search is how far a client has looked through a template's queues for values
// of one pattern. A queue that does not fit the pattern never will, and one that
// is used up stays so, so no queue is looked at twice.
type search struct {
	// first and second are the places of the first two open queues that fit.
	first, second int
	// unfit counts those at the end that do not fit.
	unfit int
}

type searchKey struct {
	template *template
	pattern  string
}

// choose returns the template's queue that params mean: the one whose secrets
// they are known to hold, or else the first that they could hold.
func (s *Server) choose(p *progress, t *template, params string, e redact.Evidence) choice {
	values, fits := s.index.capture(t, params, e)
	// A step reads no variable, so its empty value is not that of one which is not set.
	if !fits || s.opts.Scenario.File != "" && slices.ContainsFunc(values, func(v redact.Value) bool { return v.Text == "" }) {
		return choice{}
	}
	known, queues := make([]string, len(values)), t.queues
	couldHold := func(q *queue) bool { return p.couldHold(q, values, known) && !s.disproves(q, values, known) }
	for i, v := range values {
		known[i] = s.identify(p, v.Text)
		if holding := t.holding[digestAt{i, known[i]}]; known[i] != "" && len(holding) < len(queues) {
			queues = holding
		}
	}
	nextOpen := func(i int) int {
		for i < len(queues) && (s.peek(p, queues[i]).next == len(queues[i].entries) || !couldHold(queues[i])) {
			i++
		}
		return i
	}
	key := searchKey{t, patternOf(values, known)}
	at := p.searches[key]
	at.first = nextOpen(at.first)
	at.second = nextOpen(max(at.second, at.first+1))
	for at.unfit < len(queues) && !couldHold(queues[len(queues)-1-at.unfit]) {
		at.unfit++
	}
	if len(queues) > 1 {
		p.searches[key] = at
	}
	c := choice{values: values, literal: t.literal, guessed: at.second < len(queues)}
	for _, digest := range known {
		if digest != "" {
			c.known++
		}
	}
	if at.first < len(queues) {
		c.place = s.peek(p, queues[at.first])
	} else if at.unfit < len(queues) {
		c.place = s.peek(p, queues[len(queues)-1-at.unfit])
	}
	return c
}

// patternOf returns all that a fit goes by: which values are known, which are
// empty, escaped or placeholders, and which are equal.
func patternOf(values []redact.Value, known []string) string {
	var pattern []byte
	first := map[string]int{"": -1}
	for i, v := range values {
		if _, seen := first[v.Text]; !seen {
			first[v.Text] = i
		}
		pattern = fmt.Appendf(pattern, "%s:%d:%t:%t ", known[i], first[v.Text], v.Escaped, redact.HasPlaceholder(v.Text))
	}
	return string(pattern)
}

// identify returns the digits of the placeholder that a value is known to stand
// for, or nothing. It is that placeholder handed back, or the very secret under
// this user's key, or what the client gave for it before.
func (s *Server) identify(p *progress, value string) string {
	recorded := s.index.digests()
	if digest := redact.DigestOf(value); recorded[digest] {
		return digest
	}
	if digest := s.redactor().Digest(value); recorded[digest] && !p.taken(digest) {
		return digest
	}
	return p.secrets.digests[value]
}

// taken reports whether each client has given a value for a placeholder, and so can give no other.
func (p *progress) taken(digest string) bool {
	return len(p.secrets.values[digest]) >= max(p.arrivals, 1)
}

// disproves reports whether this user's key shows that a step has another secret than it
// was recorded with. No other machine can be given a way to tell: that would let anyone test guesses.
func (s *Server) disproves(q *queue, values []redact.Value, known []string) bool {
	recorded := s.fixture.sessions[q.entries[0].session]
	if s.opts.Scenario.File == "" || recorded.File == "" || recorded.key != s.redactor().Fingerprint() {
		return false
	}
	for i, v := range values {
		if known[i] == "" && !v.Escaped && !redact.HasPlaceholder(v.Text) {
			return true
		}
	}
	return false
}

// couldHold reports whether values could be a queue's secrets: equal
// placeholders take equal values, and different ones different values. An
// empty value, as of a variable that is not set, fits any.
func (p *progress) couldHold(q *queue, values []redact.Value, known []string) bool {
	if len(values) != len(q.digests) {
		return false
	}
	byDigest, byValue := map[string]string{}, map[string]string{}
	for i, v := range values {
		digest := q.digests[i]
		switch {
		case known[i] != "" && known[i] != digest:
			return false
		case saysNothing(v, digest):
			continue
		case known[i] == "" && p.taken(digest):
			return false
		case byDigest[digest] != "" && byDigest[digest] != v.Text, byValue[v.Text] != "" && byValue[v.Text] != digest:
			return false
		}
		byDigest[digest], byValue[v.Text] = v.Text, digest
	}
	return true
}
