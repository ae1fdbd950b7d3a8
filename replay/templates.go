package replay

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// A shape is the queues that were redacted in the same places.
type shape struct {
	places string
	ignore canon.Ignore
	// groups is keyed by the request with those places left out, and then by a word.
	groups map[string]map[string]*group
}

// A group is templates that differ only in texts that hold placeholders, and
// have the same rarest word. They are in the order of their first entries.
type group struct{ templates []*template }

// A template is the queues that differ only in their placeholders, in the order
// of their first entries.
type template struct {
	// params has the same placeholder in every place.
	params string
	// literal is the length of its key without the placeholders.
	literal int
	queues  []*queue
	// holding lists the queues that have some digits in some place.
	holding map[digestAt][]*queue
}

type digestAt struct {
	place  int
	digest string
}

// addTemplates indexes the queues whose requests hold placeholders.
func (ix *index) addTemplates(queues []*queue) {
	var keys []string
	templates, counts := map[string]*template{}, map[string]int{}
	for _, q := range queues {
		key := redact.Template(q.key, maskDigits)
		t := templates[key]
		if t == nil {
			t = &template{params: redact.Template(q.params, maskDigits), literal: len(key), holding: map[digestAt][]*queue{}}
			for _, p := range redact.Placeholders(key) {
				t.literal -= len(p)
			}
			templates[key], keys = t, append(keys, key)
			for _, word := range wordsOf(key) {
				counts[word]++
			}
		}
		t.queues = append(t.queues, q)
		placeholders, _ := ix.capture(t, q.params, placeholdersOnly)
		for i, p := range placeholders {
			at := digestAt{i, redact.DigestOf(p.Text)}
			q.digests, t.holding[at] = append(q.digests, at.digest), append(t.holding[at], q)
		}
	}
	for _, key := range keys {
		rarest := slices.MinFunc(wordsOf(key), func(a, b string) int { return counts[a] - counts[b] })
		groups := ix.groupsOf(templates[key].queues[0])
		if groups[rarest] == nil {
			groups[rarest] = &group{}
		}
		groups[rarest].templates = append(groups[rarest].templates, templates[key])
	}
}

// wordsOf returns the words that a key has whatever stands for its masked
// placeholders. The first is the empty word, which every key has.
func wordsOf(key string) []string {
	const joined = "\x01" // no key holds a control character of JSON's
	key = strings.ReplaceAll(withoutDigits(key), withoutDigits("REDACTED-000000000000"), joined)
	words := strings.FieldsFunc(key, func(r rune) bool { return r != 1 && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return append([]string{""}, slices.DeleteFunc(words, func(word string) bool { return strings.Contains(word, joined) })...)
}

// groupsOf returns, by word, the groups of the requests that differ from a queue's only where it is redacted.
func (ix *index) groupsOf(q *queue) map[string]*group {
	method := q.entries[0].method
	_, name := matchable(method, q.params)
	paths := canon.Find(q.params, redact.HasPlaceholder)
	places, target := strings.Join(paths, "\x00"), [2]string{method, name}
	i := slices.IndexFunc(ix.shapes[target], func(s *shape) bool { return s.places == places })
	if i < 0 {
		// Only a key that is not Unicode gives a path that does not parse, and
		// its request then matches by its placeholder alone.
		ig, _ := canon.ParseIgnore(paths)
		i = len(ix.shapes[target])
		ix.shapes[target] = append(ix.shapes[target], &shape{places: places, ignore: ix.ignore.Or(ig), groups: map[string]map[string]*group{}})
	}
	s := ix.shapes[target][i]
	key := keyOf(method, name, q.params, s.ignore)
	if s.groups[key] == nil {
		s.groups[key] = map[string]*group{}
	}
	return s.groups[key]
}

// redacted returns the groups in which a request with this key and these params
// may find a queue, if a placeholder stands for anything.
func (ix *index) redacted(key, method, name, params string) []*group {
	var groups []*group
	for _, s := range ix.shapes[[2]string{method, name}] {
		byWord := s.groups[keyOf(method, name, params, s.ignore)]
		if byWord == nil {
			continue
		}
		for _, word := range wordsOf(key) {
			if g := byWord[word]; g != nil && !slices.Contains(groups, g) {
				groups = append(groups, g)
			}
		}
	}
	return groups
}

// placeholdersOnly is the evidence for a request that has been redacted.
var placeholdersOnly = redact.Evidence{
	Known: func(value string) bool { return redact.DigestOf(value) != "" },
	Whole: func(string) bool { return false },
}

// capture reports whether params fit a template, and returns what stands in the
// place of each of its placeholders.
func (ix *index) capture(t *template, params string, e redact.Evidence) (values []redact.Value, fits bool) {
	differences := canon.Diff(t.params, params, ix.ignore, func(recorded, live string) bool {
		found, ok := redact.Fit(recorded, live, e)
		for _, v := range found {
			v.Untyped = v.Text == live && !redact.HidesNumber(recorded) && isNumberIn(params, live)
			values = append(values, v)
		}
		return ok
	})
	return values, len(differences) == 0
}

// isNumberIn reports whether text, a whole value of params, stands there as a number.
func isNumberIn(params, text string) bool {
	return gjson.Parse(text).Type == gjson.Number && wire.Valid([]byte(text)) && !strings.Contains(params, `"`+text+`"`)
}
