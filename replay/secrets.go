package replay

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/redact"
)

// secrets holds the values that one client has given in place of placeholders.
type secrets struct {
	// values holds them by the placeholder's digits, the latest last. There is
	// one for each client that shares the progress.
	values  map[string][]redact.Value
	digests map[string]string // by value
}

func (s *secrets) bind(digests []string, values []redact.Value) {
	for i, v := range values {
		if v.Text == "" || redact.DigestOf(v.Text) == digests[i] {
			continue // it says nothing of the secret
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

// A choice is a place in a queue that a request fits, given what stands in it
// for the queue's placeholders.
type choice struct {
	place
	values []redact.Value
	// guessed says that another recording would have fitted as well.
	guessed bool
}

// chooseRedacted returns the first entry that is due among the redacted ones
// that fit a request. Failing that it returns a spent queue that fits, if any.
// The caller holds s.mu.
func (s *Server) chooseRedacted(p *progress, r *request, key string) (best choice) {
	if len(s.index.shapes) == 0 {
		return best
	}
	params, name := matchable(r.Method, r.params)
	groups := s.index.redacted(key, r.Method, name, params)
	for _, g := range groups {
		for i := p.spentTemplates[g]; i < len(g.templates); i++ {
			t := g.templates[i]
			if best.due && t.queues[0].entries[0].number > best.number() {
				break
			}
			if s.skipSpent(p, t) == len(t.queues) && i == p.spentTemplates[g] {
				p.spentTemplates[g]++
			} else if c := s.choose(p, t, params); c.due && (!best.due || c.number() < best.number()) {
				best = c
			}
		}
	}
	for _, g := range groups {
		for i := len(g.templates) - 1; i >= 0 && best.queue == nil; i-- {
			best = s.choose(p, g.templates[i], params)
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
func (s *Server) choose(p *progress, t *template, params string) choice {
	values, fits := s.index.capture(t, params)
	if !fits {
		return choice{}
	}
	known, queues := make([]string, len(values)), t.queues
	for i, v := range values {
		known[i] = s.identify(p, v.Text)
		if holding := t.holding[digestAt{i, known[i]}]; known[i] != "" && len(holding) < len(queues) {
			queues = holding
		}
	}
	nextOpen := func(i int) int {
		for i < len(queues) && (s.peek(p, queues[i]).next == len(queues[i].entries) || !p.couldHold(queues[i], values, known)) {
			i++
		}
		return i
	}
	key := searchKey{t, patternOf(values, known)}
	at := p.searches[key]
	at.first = nextOpen(at.first)
	at.second = nextOpen(max(at.second, at.first+1))
	for at.unfit < len(queues) && !p.couldHold(queues[len(queues)-1-at.unfit], values, known) {
		at.unfit++
	}
	if len(queues) > 1 {
		p.searches[key] = at
	}
	c := choice{values: values, guessed: at.second < len(queues)}
	if at.first < len(queues) {
		c.place = s.peek(p, queues[at.first])
	} else if at.unfit < len(queues) {
		c.place = s.peek(p, queues[len(queues)-1-at.unfit])
	}
	return c
}

// patternOf returns all that couldHold goes by: which values are known, which
// are empty, and which are equal.
func patternOf(values []redact.Value, known []string) string {
	var pattern []byte
	first := map[string]int{"": -1}
	for i, v := range values {
		if _, seen := first[v.Text]; !seen {
			first[v.Text] = i
		}
		pattern = fmt.Appendf(pattern, "%s:%d ", known[i], first[v.Text])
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
	if digest := s.redactor().Digest(value); recorded[digest] {
		return digest
	}
	return p.secrets.digests[value]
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
		case v.Text == "" || redact.DigestOf(v.Text) == digest:
			continue
		case known[i] == "" && len(p.secrets.values[digest]) >= max(p.arrivals, 1):
			return false
		case byDigest[digest] != "" && byDigest[digest] != v.Text, byValue[v.Text] != "" && byValue[v.Text] != digest:
			return false
		}
		byDigest[digest], byValue[v.Text] = v.Text, digest
	}
	return true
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
