package lock

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// A shift is the tools of one server whose action one rule has changed alike.
type shift struct {
	server, from, to string
	pos              diag.Pos
}

type shifted struct {
	shift
	tools, profiles []string
}

// What a host did with a tool, as it reads after "before:".
var formerly = map[string]string{policy.Deny: "hidden", policy.Ask: "with approval", policy.Auto: "unasked"}

func (c *comparison) rules() {
	var shifts []*shifted
	for _, now := range c.now.Profiles {
		was := c.locked.profile(now.Name)
		if was == nil {
			c.add("rule", true, c.now.pos, "%s is new", profileText(now.Name))
			was = c.locked.profile(config.Default)
		} else {
			c.limits(was, now)
		}
		c.shifts(was, now, func(s shift, tool string) {
			if was.Name != now.Name && policy.Looser(s.from, s.to) {
				return // a new profile is there to be stricter
			}
			group := find(shifts, func(group *shifted) bool { return group.shift == s })
			if group == nil {
				group = &shifted{shift: s}
				shifts = append(shifts, group)
			}
			group.tools, group.profiles = append(group.tools, tool), append(group.profiles, now.Name)
		})
	}
	for _, group := range shifts {
		c.add("rule", policy.Looser(group.from, group.to), group.pos, "%s", c.shiftText(group))
	}
	for _, was := range c.locked.Profiles {
		if c.now.profile(was.Name) == nil {
			c.add("rule", false, c.now.pos, "%s is gone", profileText(was.Name))
		}
	}
	c.redaction()
	c.settings()
	c.cuts()
}

func profileText(name string) string {
	if strings.HasPrefix(name, agentPrefix) {
		return "the " + name
	}
	return "the profile " + name
}

// shifts finds each tool and pattern, of either profile, whose action differs.
// A server or a tool that is new or gone is a change of its own.
func (c *comparison) shifts(was, now *Profile, found func(s shift, tool string)) {
	locked := map[[2]string]Decision{}
	for _, d := range was.Decisions {
		locked[[2]string{d.Server, d.Tool}] = d
	}
	seen := map[[2]string]bool{}
	for _, d := range slices.Concat(was.Decisions, now.Decisions) {
		key := [2]string{d.Server, d.Tool}
		before, after := c.locked.Server(d.Server), c.now.Server(d.Server)
		if seen[key] || (before == nil) != (after == nil) || before != nil && (before.Off || after.Off) ||
			(before.tool(d.Tool).Definition == nil) != (after.tool(d.Tool).Definition == nil) {
			continue
		}
		seen[key] = true
		old, exact := locked[key]
		if !exact {
			old = was.covering(d.Server, d.Tool)
		}
		decided := now.policy.Decide(d.Server, after.tool(d.Tool))
		if decided.Action != old.Action {
			pos := c.cause(old, decided.Action, decided.Pos, after)
			if old.Action == policy.Deny {
				pos = cmp.Or(widening(was, now.policy, d), pos)
			}
			found(shift{d.Server, old.Action, decided.Action, pos}, d.Tool)
		}
	}
}

// widening returns the place of a pattern that lets a tool through an allow list, and
// that the locked profile did not offer.
func widening(was *Profile, rules *policy.Policy, tool Decision) diag.Pos {
	for _, layer := range slices.Backward(rules.Layers) {
		for _, p := range layer.Allow.V {
			selects := layer.Selects(p, tool.Server) && p.Match(layer.NameOf(tool.Server), tool.Tool)
			if selects && was.covering(tool.Server, p.Tool()).Action == policy.Deny {
				return diag.Pos{File: p.Pos.File, Line: p.Pos.Line}
			}
		}
	}
	return diag.Pos{}
}

// covering returns the decision of the longest pattern that a name falls under.
func (p *Profile) covering(server, tool string) (best Decision) {
	length := func(d Decision) []int {
		return []int{len(strings.ReplaceAll(d.Server, "*", "")), len(strings.ReplaceAll(d.Tool, "*", ""))}
	}
	for _, d := range p.Decisions {
		if policy.MatchText(d.Server, server) && policy.MatchText(d.Tool, tool) && slices.Compare(length(d), length(best)) >= 0 {
			best = d
		}
	}
	return best
}

// cause returns the place of the rule that makes an action differ: the one that
// now decides or, where a deny was taken out, the file that had it.
func (c *comparison) cause(old Decision, action string, rule diag.Pos, server *Server) diag.Pos {
	rule.Source, rule.Column = "", 0
	lifted := policy.Looser(action, old.Action) && (old.Action == policy.Deny || rule.Line == 0)
	if _, err := os.Stat(c.lock.absolute(old.By)); lifted && old.By != "" && err == nil {
		return c.lock.top(old.By)
	}
	switch {
	case rule.Line > 0 && !lifted:
		return rule
	case server != nil && server.pos.File == c.now.pos.File:
		return server.pos
	}
	return c.now.pos
}

func (c *comparison) shiftText(group *shifted) string {
	var listed, patterns, parts []string
	for _, tool := range ordered.Distinct(group.tools) {
		if c.now.Server(group.server).tool(tool).Definition != nil {
			listed = append(listed, tool)
		} else {
			patterns = append(patterns, tool)
		}
	}
	if listed != nil {
		parts = append(parts, quoted(listed))
	}
	if slices.Contains(patterns, "*") {
		parts = append(parts, "any new tool")
	} else if patterns != nil {
		parts = append(parts, "any tool named "+quoted(patterns))
	}
	server := group.server
	if server == "*" {
		server = "any other server"
	}
	verb := map[string]string{policy.Deny: "now hides %s", policy.Ask: "would now offer %s with approval", policy.Auto: "would now run %s unasked"}[group.to]
	text := fmt.Sprintf("%s "+verb+" (before: %s)", c.now.Host.Title, strings.Join(parts, " and ")+" of "+server, formerly[group.from])
	if profiles := ordered.Distinct(group.profiles); len(profiles) < len(c.now.Profiles) {
		text += ", under " + strings.Join(profiles, ", ")
	}
	return text
}
