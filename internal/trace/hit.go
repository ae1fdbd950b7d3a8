package trace

import (
	"slices"
	"sort"
)

// A Hit is an injected fault, as one call met it.
type Hit struct {
	Fault string
	// OnStart marks a fault on a start for which the call waited.
	OnStart bool
}

// Hits gives each firing to the call that it acted on or, for one on a start,
// to the first call that it could have held. A delay or a hang alters no frame,
// so only the note tells of it. The calls are some of the trace's own.
func (t *Trace) Hits(calls []*Call) map[*Call]Hit {
	var firings []int
	ended := map[*Call]int{}
	for i := range t.Events {
		if n := t.Events[i].Note; n != nil && n.Kind == Injected {
			firings = append(firings, i)
		} else if c := t.Events[i].Call; c != nil {
			ended[c] = i
		}
	}
	if firings == nil {
		return nil
	}
	groups := t.hitGroups(calls, ended)
	hits := map[*Call]Hit{}
	for _, event := range firings {
		n := t.Events[event].Note
		// A call that took several round trips bears only its last id.
		for _, g := range []hitGroup{{n.Server, "request", n.Request}, {n.Server, "tool", n.Tool}} {
			i, _ := slices.BinarySearchFunc(groups[g], event, func(c *Call, event int) int { return ended[c] - event })
			if i == len(groups[g]) {
				continue
			}
			if c := groups[g][i]; c.Start-c.Waited <= t.Events[event].At && (n.Tool == "" || n.Tool == c.Target) {
				hits[c] = Hit{n.Text, hits[c].OnStart || g == hitGroup{n.Server, "tool", ""}}
				break
			}
		}
	}
	return hits
}

// A hitGroup is the calls that a firing may name.
type hitGroup struct{ server, by, value string }

// hitGroups sorts calls by the event at which they ended, which it adds to
// ended for those that were paired from frames.
func (t *Trace) hitGroups(calls []*Call, ended map[*Call]int) map[hitGroup][]*Call {
	for _, c := range calls {
		if _, logged := ended[c]; logged {
			continue
		}
		ended[c] = c.ReplyEvent
		if c.ReplyEvent < 0 {
			ended[c] = sort.Search(len(t.Events), func(i int) bool { return t.Events[i].At > c.End })
		}
	}
	groups := map[hitGroup][]*Call{}
	for _, c := range slices.SortedStableFunc(slices.Values(calls), func(a, b *Call) int { return ended[a] - ended[b] }) {
		join := func(by, value string) { g := hitGroup{c.Server, by, value}; groups[g] = append(groups[g], c) }
		if c.RequestID != "" {
			join("request", c.RequestID)
			join("tool", c.Target)
		}
		if c.Waited > 0 {
			join("tool", "")
		}
	}
	return groups
}
