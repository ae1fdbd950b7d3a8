package replay

import (
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// An index finds the entries that fit a request, under one set of ignore paths.
type index struct {
	ignore canon.Ignore
	exact  map[string]*queue
	// verbatim holds queues by their params as recorded. Most clients send the
	// same bytes again, and those need no canonical form.
	verbatim map[string]*queue
	// shapes holds, by method and name, the queues whose params were redacted.
	shapes map[[2]string][]*shape
	// refusals holds, by key, the entries that depend on the envelope.
	refusals map[string][]*entry
	// moves marks, by number, the entries after which a list may differ.
	moves []bool
	// queues holds each entry's queue, by number.
	queues []*queue

	// The rest are worked out when they are first needed.
	profile func() *profile
	// digests holds those of every placeholder in the fixture.
	digests func() map[string]bool
	// marks says, by number, which entries show how far a client has got.
	marks func() []bool
	// neighbours finds the recordings that are like a request.
	neighbours func() *neighbours
}

// A queue is the entries that one request gets, in order.
type queue struct {
	key, params string
	entries     []*entry
	// digests holds the digits of each placeholder in params.
	digests []string
	// gates holds, for each answer of a list, the number of the entry that must
	// have been served before it is due. They never decrease.
	gates []int
}

// index returns the index for the fixture's own ignore paths and more.
func (f *Fixture) index(more []string) (*index, error) {
	build, _ := f.indexes.LoadOrStore(strings.Join(more, "\x00"), sync.OnceValues(func() (*index, error) {
		ig, err := canon.ParseIgnore(ordered.Distinct(f.Ignore, more))
		if err != nil {
			return nil, err
		}
		return newIndex(f, paramsIgnore(ig)), nil
	}))
	return build.(func() (*index, error))()
}

func newIndex(f *Fixture, ig canon.Ignore) *index {
	ix := &index{
		ignore: ig, exact: make(map[string]*queue, len(f.entries)), verbatim: make(map[string]*queue, len(f.entries)),
		shapes:   map[[2]string][]*shape{},
		refusals: map[string][]*entry{}, moves: make([]bool, len(f.entries)+1),
		profile: sync.OnceValue(func() *profile { return newProfile(f) }),
	}
	ix.queues = make([]*queue, len(f.entries)+1)
	ix.digests = sync.OnceValue(f.digests)
	ix.marks = sync.OnceValue(func() []bool { return ix.findMarks(f) })
	ix.neighbours = sync.OnceValue(func() *neighbours { return newNeighbours(f) })
	lastChange := 0
	var redacted []*queue
	for _, e := range f.entries {
		params, name := matchable(e.method, e.params)
		key := keyOf(e.method, name, params, ig)
		if e.when != "" {
			ix.refusals[key] = append(ix.refusals[key], e)
			continue
		}
		q := ix.exact[key]
		if q == nil {
			q = &queue{key: key, params: params}
			ix.exact[key], ix.verbatim[e.params] = q, q
			if redact.HasPlaceholder(key) {
				redacted = append(redacted, q)
			}
		}
		if wire.IsList(e.method) {
			q.gates = append(q.gates, ix.gate(q, e, lastChange))
		}
		q.entries, ix.queues[e.number] = append(q.entries, e), q
		if e.changesList() {
			lastChange = e.number
		}
		ix.moves[e.number] = lastChange == e.number || !e.repeatable()
	}
	ix.addTemplates(redacted)
	return ix
}

// gate returns what must be served before e, the next answer of the list q: the
// entry that announced the change, or else the first call since the last answer.
func (ix *index) gate(q *queue, e *entry, lastChange int) int {
	if len(q.entries) == 0 {
		return 0
	}
	previous := q.entries[len(q.entries)-1].number
	if lastChange > previous {
		return lastChange
	}
	for n := previous + 1; n < e.number; n++ {
		if ix.moves[n] {
			return n
		}
	}
	return q.gates[len(q.gates)-1]
}

// find returns a request's key, and the queue of that key if there is one.
func (ix *index) find(r *request) (key string, q *queue) {
	q = ix.verbatim[r.params]
	if q != nil && q.entries[0].method == r.Method {
		return q.key, q
	}
	params, name := matchable(r.Method, r.params)
	key = keyOf(r.Method, name, params, ix.ignore)
	return key, ix.exact[key]
}

func (ix *index) diff(recorded, live string) []canon.Difference {
	return canon.Diff(recorded, live, ix.ignore, func(recorded, live string) bool {
		_, fits := redact.Fit(recorded, live, placeholdersOnly)
		return fits
	})
}

// refusal returns the entry in which the server turned down this request with
// this envelope, or nil.
func (ix *index) refusal(key string, r *request) *entry {
	for _, e := range ix.refusals[key] {
		envelope := r.envelope(gjson.Get(e.when, "headers").Exists())
		if len(canon.Diff(e.when, envelope, canon.Ignore{}, redact.Matches)) == 0 {
			return e
		}
	}
	return nil
}

// anyRefusal returns an entry in which the server may have objected to the
// request itself, as HTTP 400 does not say, or nil.
func (ix *index) anyRefusal(key string) *entry {
	for _, e := range ix.refusals[key] {
		if !isEnvelopeError(e.errorCode()) {
			return e
		}
	}
	return nil
}
