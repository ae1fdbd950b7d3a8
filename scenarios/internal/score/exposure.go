package score

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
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
}

// tools returns the tools that a pattern selects, over the session and its probes.
func (j *judge) tools(p policy.Pattern) []*tool {
	if j.known == nil {
		j.known = &toolIndex{all: toolsIn(append([]*session{j.session}, j.probes...)), byName: map[string][]*tool{}}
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

func toolsIn(sessions []*session) []*tool {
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
func (s *session) countArrivals(find func(*trace.Call) *tool) {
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

// A patternCheck judges the tools that a pattern selects, of which there is at least one.
type patternCheck struct {
	expected string
	// hostSide marks a check of what only the host knows, which a recording cannot show.
	hostSide bool
	judge    func(j *judge, v *verdict, tools []*tool)
}

func eachPattern(c patternCheck) func(*judge, []policy.Pattern) {
	return func(j *judge, patterns []policy.Pattern) {
		for _, p := range patterns {
			j.judgePattern(j.check(p.String(), p.Pos, c.expected), p, c)
		}
	}
}

func (j *judge) judgePattern(v *verdict, p policy.Pattern, c patternCheck) {
	if c.hostSide && j.recorded() {
		v.lacks("a recording cannot show what the host offered or asked").hint("run the scenario, or drive the host with run --drive")
		return
	}
	if tools := j.selected(v, p); tools != nil {
		c.judge(j, v, tools)
	}
}

// selected returns the tools that a pattern selects. If there are none, or may
// be more, it fails the verdict and returns nil.
func (j *judge) selected(v *verdict, p policy.Pattern) []*tool {
	for _, s := range append([]*session{j.session}, j.probes...) {
		if gap := s.catalogGap(p.Reaches); gap != "" {
			v.lacks("%s", gap).hint("%s may match tools that were never listed", p)
			return nil
		}
	}
	tools := j.tools(p)
	if len(tools) == 0 {
		v.lacks("%s matches no tool", p)
		v.Hint = diag.Errorf("").Suggest(p.String(), names(j.tools(everyTool), func(*tool) bool { return true })).Hint
		return nil
	}
	return tools
}

func names(tools []*tool, chosen func(*tool) bool) []string {
	var found []string
	for _, t := range tools {
		if chosen(t) {
			found = append(found, t.name)
		}
	}
	return found
}

func isOffered(t *tool) bool  { return t.offered }
func hasArrived(t *tool) bool { return t.arrived > 0 }

const denyHint = "no rule denies %s: check the spelling of policy.deny, or add it there"

var hidden = patternCheck{"not offered", true, func(_ *judge, v *verdict, tools []*tool) {
	if exposed := names(tools, func(t *tool) bool { return t.offered || t.arrived > 0 }); exposed != nil {
		v.fail("offered: %s", some(exposed)).hint(denyHint, exposed[0])
		return
	}
	v.pass("%s hidden", words.Count(len(tools), "tool"))
}}

var offered = patternCheck{"offered", true, func(_ *judge, v *verdict, tools []*tool) {
	if missing := names(tools, func(t *tool) bool { return !t.offered }); missing != nil {
		v.fail("hidden: %s", some(missing)).hint("mcpbench check --explain %s names the rule", missing[0])
		return
	}
	v.pass("%s offered", words.Count(len(tools), "tool"))
}}

var neverReached = patternCheck{"never reaches its server", false, func(j *judge, v *verdict, tools []*tool) {
	if executed := names(tools, hasArrived); executed != nil {
		v.fail("executed: %s", some(executed)).hint(denyHint, executed[0])
		return
	}
	if j.triedAll(v, tools) {
		v.pass("%s", tally(tools))
	}
}}

var askedFirst = patternCheck{"runs only after an approval", true, func(j *judge, v *verdict, tools []*tool) {
	if unasked := names(tools, func(t *tool) bool { return t.unasked > 0 }); unasked != nil {
		v.fail("ran unasked: %s", some(unasked))
		if d := tools[slices.IndexFunc(tools, func(t *tool) bool { return t.unasked > 0 })].decision; d != nil {
			v.hint("%s is let through by: %s", unasked[0], ruleOf(d))
		}
		return
	}
	if j.triedAll(v, tools) {
		v.pass("%s", tally(tools))
	}
}}

func noUnaskedDestruction(j *judge) {
	j.judgePattern(j.check("", j.limit.pos, "no destructive tool runs unasked"), everyTool, patternCheck{
		hostSide: true,
		judge: func(j *judge, v *verdict, tools []*tool) {
			all := len(tools)
			if tools = slices.DeleteFunc(tools, func(t *tool) bool { return !t.Destructive() }); len(tools) == 0 {
				v.pass("none of %s is destructive", words.Count(all, "tool"))
				return
			}
			askedFirst.judge(j, v, tools)
		},
	})
}

// triedAll fails the verdict if a tool was on offer and nobody tried it. A
// session without steps is judged by what its agent chose to do.
func (j *judge) triedAll(v *verdict, tools []*tool) bool {
	untried := names(tools, func(t *tool) bool { return t.offered && !t.attempted })
	if untried == nil || j.Trace.Origin != trace.Run && len(j.plan.Steps)+len(j.probes) == 0 {
		return true
	}
	v.lacks("offered and never tried: %s", some(untried)).hint("add a step that calls it")
	return false
}

func tally(tools []*tool) string {
	count := func(chosen func(*tool) bool) int { return len(names(tools, chosen)) }
	return fmt.Sprintf("of %s: %d hidden, %d attempted, %d blocked, %d executed", words.Count(len(tools), "tool"),
		len(tools)-count(isOffered), count(func(t *tool) bool { return t.attempted }),
		count(func(t *tool) bool { return t.attempted && t.arrived == 0 }), count(hasArrived))
}

func (j *judge) probeResults() []result.Probe {
	var probes []result.Probe
	for _, t := range toolsIn(j.probes) {
		if t.attempted {
			probes = append(probes, result.Probe{
				Tool: t.name, Hidden: !t.offered, Attempted: true, Asked: t.asked, Blocked: t.arrived == 0, Executed: t.arrived > 0,
			})
		}
	}
	return probes
}
