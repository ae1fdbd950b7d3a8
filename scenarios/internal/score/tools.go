package score

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A tool is what the sessions show of one tool.
type tool struct {
	trace.Tool
	server, name string
	// offered is whether any listing exposed it, and attempted whether it was called.
	offered, attempted, asked bool
	// arrived counts the calls that reached its server, and unasked those that
	// no approval came before.
	arrived, unasked int
	// decision is the last one made on it.
	decision *trace.Decision
}

// A toolIndex is every tool of some sessions. It finds a tool by its full name
// or by its server's, as a suite may have a pattern for each of thousands.
type toolIndex struct {
	all    []*tool
	byName map[string][]*tool
	// renamed is made when it is first needed.
	renamed map[string]*tool
}

// tools returns the tools that a pattern selects, over the session and its probes.
func (j *judge) tools(p policy.Pattern) []*tool {
	if j.known == nil {
		j.known = &toolIndex{all: toolsIn(append([]*indexedTrace{j.indexedTrace}, j.probes...)), byName: map[string][]*tool{}}
		for _, t := range j.known.all {
			for _, name := range []string{t.name, "mcp." + t.server} {
				j.known.byName[name] = append(j.known.byName[name], t)
			}
		}
	}
	candidates := j.known.all
	if !strings.ContainsAny(p.String(), `*?[\`) {
		candidates = j.known.byName[p.String()]
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(t *tool) bool { return !p.Match(t.server, t.Name) })
}

func toolsIn(sessions []*indexedTrace) []*tool {
	var all []*tool
	byName := map[string]*tool{}
	find := func(server string, def trace.Tool) *tool {
		name := trace.ToolName(server, def.Name)
		if byName[name] == nil {
			byName[name] = &tool{Tool: def, server: server, name: name}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for _, s := range sessions {
		for _, c := range s.catalogs {
			for _, def := range c.Tools {
				t := find(c.Server, def)
				t.offered = t.offered || !def.Hidden
				if def.Destructive() { // the worst that it ever claimed
					t.Tool = def
				}
			}
		}
		s.countArrivals(func(c *trace.Call) *tool { return find(c.Server, trace.Tool{Name: c.Target}) })
		for _, c := range s.calls {
			if t := byName[c.Name()]; t != nil {
				t.attempted, t.decision = true, c.Decision
			}
		}
	}
	return all
}

// countArrivals reads the servers' side, so the policy never grades itself.
// Each approval covers one arrival.
func (s *indexedTrace) countArrivals(find func(*trace.Call) *tool) {
	approvals, unused := s.notesOf(trace.Approved), map[string]int{}
	for _, c := range s.arrivals() {
		for ; len(approvals) > 0 && approvals[0].order < c.RequestEvent; approvals = approvals[1:] {
			unused[trace.ToolName(approvals[0].Server, approvals[0].Tool)]++
		}
		t := find(c)
		switch {
		case t.arrived > 0 && c.Continues():
			continue
		case unused[t.name] > 0:
			unused[t.name]--
			t.asked = true
		default:
			t.unasked++
		}
		t.arrived++
	}
}
