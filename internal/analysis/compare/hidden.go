package compare

import (
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A placeholder's digits depend on the key of the user who hid the value. Equal
// digits are equal values. Other digits are another value only under the same key.

// A likeness is what can be said of two values that are written differently.
type likeness int

const (
	differs likeness = iota
	same
	unknown
)

var ownKey = sync.OnceValue(func() *redact.Redactor {
	r, _ := redact.New(redact.Rules{}, nil) // only a rule can be wrong
	return r
})

// masked returns text with one and the same placeholder in place of each of its own.
func masked(text string) string { return redact.Anonymous(text) }

// shareAKey reports whether one key is known to have hidden values in both texts.
func shareAKey(a, b string) bool {
	inA := map[string]bool{}
	for _, digest := range redact.Digests(a) {
		inA[digest] = true
	}
	return slices.ContainsFunc(redact.Digests(b), func(digest string) bool { return inA[digest] })
}

// likenessOf judges a difference between two answers, in which a value or a name may be hidden.
func likenessOf(d canon.Difference, oneKey bool) likeness {
	was, is := wire.Text(gjson.Parse(d.Want)), wire.Text(gjson.Parse(d.Got))
	switch {
	case d.Want == "" || d.Got == "":
		if redact.HasPlaceholder(d.Path) && !oneKey {
			return unknown
		}
		return differs
	case masked(was) == masked(is) && redact.HasPlaceholder(was):
		if slices.Equal(redact.Digests(was), redact.Digests(is)) {
			return same // only the variable's name differs
		} else if oneKey {
			return differs
		}
		return unknown
	}
	return max(likenessToPlain(was, is), likenessToPlain(is, was))
}

// likenessToPlain compares a text with one that shows what it hides.
func likenessToPlain(hidden, plain string) likeness {
	values, fits := redact.Capture(hidden, plain)
	if !fits || len(values) == 0 {
		return differs
	}
	for i, digest := range redact.Digests(hidden) {
		if redact.DigestOf(values[i]) != digest && ownKey().Digest(values[i]) != digest {
			return unknown
		}
	}
	return same
}

// hiddenAt notes a value that could not be compared. It does not show it, as one side may be the secret.
func (c *changeList) hiddenAt(place string) {
	c.gaps = append(c.gaps, Gap{Subject: c.subject, Reason: masked(place) + " is hidden, so it may or may not have changed", Hidden: true})
}

// withoutDigits returns two definitions of a tool without the digits of their
// placeholders, and notes it if those differ.
func (c *changeList) withoutDigits(before, after trace.Tool) (_, _ trace.Tool) {
	was, is := string(before.Definition), string(after.Definition)
	if !redact.HasPlaceholder(was) && !redact.HasPlaceholder(is) {
		return before, after
	}
	for _, d := range canon.Diff(was, is, canon.Ignore{}, nil) {
		if likenessOf(d, false) == unknown {
			c.hiddenAt(d.Path)
		}
	}
	before.Definition, after.Definition = []byte(masked(was)), []byte(masked(is))
	return before, after
}
