package canon

import (
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An Ignore is a set of paths to values that do not count. The zero value
// ignores nothing.
type Ignore struct{ paths []*path }

// A path is a segment and those that follow it.
type path struct {
	*spec.Segment
	rest *path
}

// ParseIgnore reads paths in JSONPath without filters, such as $.items[*].id
// and $..at, or in dotted form, such as items.*.id and items.0.id.
func ParseIgnore(texts []string) (Ignore, error) {
	var ig Ignore
	for _, text := range texts {
		p := parsePath(text)
		if p == nil {
			return Ignore{}, diag.Errorf("%q is not an ignore path", text).
				Hintf("write it like arguments.at, items.*.id, $.items[0].id or $..at; filters are not supported")
		}
		ig.paths = append(ig.paths, p)
	}
	return ig, nil
}

func parsePath(text string) *path {
	if text != "$" && !strings.HasPrefix(text, "$.") && !strings.HasPrefix(text, "$[") {
		text = fromDotted(text)
	}
	parsed, err := jsonpath.Parse(text)
	if err != nil {
		return nil
	}
	var p *path
	for _, segment := range slices.Backward(parsed.Query().Segments()) {
		for _, selector := range segment.Selectors() {
			if _, ok := selector.(*spec.FilterSelector); ok {
				return nil
			}
		}
		p = &path{segment, p}
	}
	return p
}

// fromDotted quotes each name, so that it may hold what JSONPath reserves.
func fromDotted(text string) string {
	var b strings.Builder
	b.WriteString("$")
	for part := range strings.SplitSeq(text, ".") {
		name, _, _ := strings.Cut(part, "[")
		switch index, err := strconv.Atoi(name); {
		case part == "":
			b.WriteString("..")
		case name == "*":
			b.WriteString("[*]")
		case err == nil:
			b.WriteString("[" + strconv.Itoa(index) + "," + wire.Quote(name) + "]")
		case name != "":
			b.WriteString("[" + wire.Quote(name) + "]")
		}
		b.WriteString(part[len(name):])
	}
	return b.String()
}

// Or returns the paths of both sets.
func (ig Ignore) Or(other Ignore) Ignore { return Ignore{slices.Concat(ig.paths, other.paths)} }

// At returns the paths that pass through a member, as seen from its value.
func (ig Ignore) At(name string) Ignore {
	inner, _ := ig.Member(name)
	return inner
}

// Under returns the same paths, starting one level up at the member name.
func (ig Ignore) Under(name string) Ignore {
	var outer Ignore
	for _, p := range ig.paths {
		outer.paths = append(outer.paths, &path{spec.Child(spec.Name(name)), p})
	}
	return outer
}

// Member returns the paths as seen from a member's value, and whether one ends there.
func (ig Ignore) Member(name string) (inner Ignore, ignored bool) {
	return ig.enter(func(s spec.Selector) bool {
		selected, ok := s.(spec.Name)
		return ok && string(selected) == name
	})
}

// Item is Member for an item of an array.
func (ig Ignore) Item(i, length int) (inner Ignore, ignored bool) {
	return ig.enter(func(s spec.Selector) bool {
		switch s := s.(type) {
		case spec.Index:
			return int(s) == i || int(s) == i-length
		case spec.SliceSelector:
			lower, upper := s.Bounds(length)
			if s.Step() < 0 {
				return lower < i && i <= upper && (upper-i)%s.Step() == 0
			}
			return s.Step() > 0 && lower <= i && i < upper && (i-lower)%s.Step() == 0
		}
		return false
	})
}

// enter moves every path one level down, and reports whether one ends there.
func (ig Ignore) enter(selects func(spec.Selector) bool) (inner Ignore, ignored bool) {
	keep := func(p *path) {
		if !slices.Contains(inner.paths, p) {
			inner.paths = append(inner.paths, p)
		}
	}
	for _, p := range ig.paths {
		if p.IsDescendant() {
			keep(p)
		}
		for _, s := range p.Selectors() {
			if _, all := s.(spec.WildcardSelector); !all && !selects(s) {
				continue
			}
			if p.rest == nil {
				ignored = true
			} else {
				keep(p.rest)
			}
		}
	}
	return inner, ignored
}
