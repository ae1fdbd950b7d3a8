package replay

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
)

// neighbours indexes recordings by their parts, so that explaining a miss
// compares only a few of them.
type neighbours struct {
	// byPart holds the entries in order.
	byPart map[part][]*entry
	// names holds, by method, the tools or prompts that were recorded.
	names map[string][]string
}

// A part is one argument or parameter of a request for a name, with its
// canonical value. Every such request also has the part whose member is empty.
type part struct{ method, name, member string }

func partsOf(method, name, params string) []part {
	parts := []part{{method, name, ""}}
	members := gjson.Parse(params)
	if name != "" {
		members = members.Get("arguments")
	}
	members.ForEach(func(key, value gjson.Result) bool {
		parts = append(parts, part{method, name, key.Str + ":" + canon.JSON(value.Raw, canon.Ignore{})})
		return true
	})
	return parts
}

func newNeighbours(f *Fixture) *neighbours {
	n := &neighbours{byPart: map[part][]*entry{}, names: map[string][]string{}}
	for _, e := range f.entries {
		params, name := matchable(e.method, e.params)
		parts := partsOf(e.method, name, params)
		if n.byPart[parts[0]] == nil {
			n.names[e.method] = append(n.names[e.method], name)
		}
		for _, p := range parts {
			n.byPart[p] = append(n.byPart[p], e)
		}
	}
	for _, names := range n.names {
		slices.Sort(names)
	}
	return n
}

// nearest returns a recording of the same method and name that differs least,
// among the next few that share each of the request's rarest parts. It looks
// onwards from where the client has got to, and so prefers what is due.
func (s *Server) nearest(method, name, params string, reached int) (best *entry, least []canon.Difference) {
	const mostParts, mostForEach = 4, 8
	var lists [][]*entry
	for _, p := range partsOf(method, name, params) {
		if entries := s.index.neighbours().byPart[p]; entries != nil {
			lists = append(lists, entries)
		}
	}
	slices.SortStableFunc(lists, func(a, b []*entry) int { return len(a) - len(b) })
	for _, entries := range lists[:min(len(lists), mostParts)] {
		next, _ := slices.BinarySearchFunc(entries, reached+1, func(e *entry, number int) int { return e.number - number })
		for i := range min(len(entries), mostForEach) {
			e := entries[(next+i)%len(entries)]
			recorded, _ := matchable(e.method, e.params)
			if differences := s.index.diff(recorded, params); best == nil || len(differences) < len(least) {
				best, least = e, differences
			}
		}
	}
	return best, least
}
