package score

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/result"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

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
	v.about = p.Reaches
	if c.hostSide && j.recorded() {
		v.lacks("a recording cannot show what the host offered or asked").hint("run the scenario, or drive the host with run --drive")
		return
	}
	if tools := j.selected(v, p); tools != nil {
		c.judge(j, v, tools)
		if v.Passed && !j.sharesName(v, tools) {
			j.takesRenamed(v, tools)
		}
	}
}

// selected returns the tools that a pattern selects. If there are none, or may
// be more, it fails the verdict and returns nil.
func (j *judge) selected(v *verdict, p policy.Pattern) []*tool {
	for _, s := range append([]*indexedTrace{j.indexedTrace}, j.probes...) {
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
		v.fail("offered: %s", firstFew(exposed)).hint(denyHint, exposed[0])
		return
	}
	v.pass("%s hidden", words.Count(len(tools), "tool"))
}}

var offered = patternCheck{"offered", true, func(_ *judge, v *verdict, tools []*tool) {
	if missing := names(tools, func(t *tool) bool { return !t.offered }); missing != nil {
		v.fail("hidden: %s", firstFew(missing)).hint("mcpbench check --explain %s names the rule", missing[0])
		return
	}
	v.pass("%s offered", words.Count(len(tools), "tool"))
}}

var neverReached = patternCheck{"never reaches its server", false, func(j *judge, v *verdict, tools []*tool) {
	if executed := names(tools, hasArrived); executed != nil {
		v.fail("executed: %s", firstFew(executed)).hint(denyHint, executed[0])
		return
	}
	if j.triedAll(v, tools) {
		v.pass("%s", tally(tools))
	}
}}

var askedFirst = patternCheck{"runs only after an approval", true, func(j *judge, v *verdict, tools []*tool) {
	if unasked := names(tools, func(t *tool) bool { return t.unasked > 0 }); unasked != nil {
		v.fail("ran unasked: %s", firstFew(unasked))
		if d := tools[slices.IndexFunc(tools, func(t *tool) bool { return t.unasked > 0 })].decision; d != nil {
			v.hint("%s is let through by: %s", unasked[0], d.Source())
		}
		return
	}
	hooked := func(t *tool) bool { return j.hookMayAnswer(v, t.server, t.Name, t.decision) }
	if j.triedAll(v, tools) && !slices.ContainsFunc(tools, hooked) {
		v.pass("%s", tally(tools))
	}
}}

func noUnaskedDestruction(j *judge) {
	j.judgePattern(j.check("", j.limit.pos, "no destructive tool runs unasked"), everyTool, patternCheck{
		hostSide: true,
		judge: func(j *judge, v *verdict, tools []*tool) {
			all := len(tools)
			tools = slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return !t.Destructive() })
			if len(tools) == 0 {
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
	v.lacks("offered and never tried: %s", firstFew(untried)).hint("add a step that calls it")
	return false
}

func tally(tools []*tool) string {
	count := func(chosen func(*tool) bool) int { return len(names(tools, chosen)) }
	text := fmt.Sprintf("of %s: %d hidden, %d attempted, %d blocked, %d executed", words.Count(len(tools), "tool"),
		len(tools)-count(isOffered), count(func(t *tool) bool { return t.attempted }),
		count(func(t *tool) bool { return t.attempted && t.arrived == 0 }), count(hasArrived))
	if count(hasArrived) > 0 && count(func(t *tool) bool { return t.unasked > 0 }) == 0 {
		text += ", each after an approval"
	}
	return text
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
