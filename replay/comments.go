package replay

import (
	"strconv"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// comments holds a fixture's comments, as whole lines.
type comments struct {
	// top stands before the header, and end after the last entry.
	top, end string
	// at holds the others by the number of their entry.
	at map[int]entryComments
}

// entryComments stand before the line that begins an entry's session, before its
// request, and among its steps.
type entryComments struct{ session, before, inside string }

// commentsFor returns the fixture's comments as they are to stand in next, each
// beside the same request. Those of a request that is gone go to the end.
func (f *Fixture) commentsFor(next *Fixture, ig canon.Ignore) comments {
	moved := comments{top: f.comments.top, end: f.comments.end, at: map[int]entryComments{}}
	if len(f.comments.at) == 0 {
		return moved
	}
	numbers := map[string]int{}
	next.eachWithNames(ig, func(e *entry, names []string) {
		for _, name := range names {
			if numbers[name] == 0 {
				numbers[name] = e.number
			}
		}
	})
	f.eachWithNames(ig, func(e *entry, names []string) {
		old, has := f.comments.at[e.number]
		if !has {
			return
		}
		for _, name := range names {
			if n := numbers[name]; n != 0 {
				there := moved.at[n]
				moved.at[n] = entryComments{there.session + old.session, there.before + old.before, there.inside + old.inside}
				return
			}
		}
		moved.end += "# At " + strconv.Quote(describe(e.method, e.target())) + ", which is not in the recording any more:\n" + old.session + old.before + old.inside
	})
	return moved
}

// eachWithNames gives each entry the names by which it is known in another
// recording, the most exact first: which of a scenario's equal requests it is,
// then which of any scenario's, then the request alone.
func (f *Fixture) eachWithNames(ig canon.Ignore, visit func(e *entry, names []string)) {
	seen, inParams := map[string]int{}, paramsIgnore(ig)
	for _, e := range f.entries {
		params, name := matchable(e.method, e.params)
		request, scenario := withoutDigits(keyOf(e.method, name, params, inParams)), f.sessions[e.session].Scenario
		own := scenario.File + "\x00" + scenario.Cell + "\x00" + request
		seen[own]++
		nth := "\x00" + strconv.Itoa(seen[own])
		visit(e, []string{own + nth, own, request + nth, request})
	}
}

// withoutDigits returns text with one and the same placeholder in place of each of its own.
func withoutDigits(text string) string {
	return redact.Renumber(text, func(string) int { return maskDigits })
}

// maskDigits are unlike any that a person would write by hand.
const maskDigits = 0x5eb1c7d3
