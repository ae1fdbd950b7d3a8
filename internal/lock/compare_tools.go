package lock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/analysis/compare"
	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// What a host does with a tool, as it reads after "which Claude Code".
var wouldDo = map[string]string{policy.Deny: "hides", policy.Ask: "would ask about", policy.Auto: "would run unasked"}

func (c *comparison) tools(was, now *Server) {
	switch {
	case now.Unlisted != "":
		change := c.add("server", false, now.pos, "%s could not be listed: %s", now.Name, now.Unlisted)
		change.Unlisted, change.Hint = now.Name, "mcpbench check shows how it is started"
		return
	case was.Catalog == now.Catalog, now.Catalog == nil:
		return
	case was.Catalog == nil:
		c.add("tool", false, now.pos, "the lock lacks the tools of %s%s", now.Name, c.summary(now))
		return
	}
	if before, after := was.Catalog.Instructions, now.Catalog.Instructions; before != after {
		c.add("tool", false, now.pos, "%s changes its instructions: %s; %s",
			now.Name, rewording(before, after), signed(tokens.O200k.Text(after)-tokens.O200k.Text(before)))
	}
	for _, tool := range now.tools() {
		switch before := was.tool(tool.Name); {
		case before.Definition == nil:
			c.add("tool", false, now.pos, "%s gains `%s`, %s, which %s; %s", now.Name, tool.Name, nature(tool), c.fate(now, tool), signed(c.cost(now, tool)))
		case !canon.Equal(string(before.Definition), string(tool.Definition)):
			c.add("tool", false, now.pos, "%s changes `%s`, %s, which %s: %s; %s", now.Name, tool.Name, nature(tool), c.fate(now, tool),
				differences(before, tool), signed(c.cost(now, tool)-c.cost(now, before)))
		}
	}
	for _, tool := range was.tools() {
		if now.tool(tool.Name).Definition == nil {
			c.add("tool", false, now.pos, "%s loses `%s`; %s", now.Name, tool.Name, signed(-c.cost(now, tool)))
		}
	}
	c.repeated(was, now)
}

// repeated tells of the tools that have the name of an earlier one. Some hosts take the last.
func (c *comparison) repeated(was, now *Server) {
	lacks := func(s *Server, tool trace.Tool) bool {
		return !slices.ContainsFunc(s.Catalog.Repeated, func(t trace.Tool) bool { return canon.Equal(string(t.Definition), string(tool.Definition)) })
	}
	for _, tool := range now.Catalog.Repeated {
		if lacks(was, tool) {
			c.add("tool", false, now.pos, "%s gains another tool named `%s`, %s; %s", now.Name, tool.Name, nature(tool), signed(c.cost(now, tool)))
		}
	}
	for _, tool := range was.Catalog.Repeated {
		if lacks(now, tool) {
			c.add("tool", false, now.pos, "%s loses another tool named `%s`; %s", now.Name, tool.Name, signed(-c.cost(now, tool)))
		}
	}
}

// summary tells of all a server's tools, after a comma, if they are known.
func (c *comparison) summary(s *Server) string {
	if s.Catalog == nil {
		return ""
	}
	var unasked []string
	total := 0
	for _, tool := range s.tools() {
		total += c.cost(s, tool)
		if tool.Destructive() && c.loosest(s, tool) == policy.Auto {
			unasked = append(unasked, tool.Name)
		}
	}
	text := ", with " + words.Count(len(s.tools()), "tool")
	if unasked != nil {
		text += fmt.Sprintf(", of which %s would run the destructive %s unasked", c.now.Host.Title, quoted(unasked))
	}
	return text + "; " + signed(total)
}

func (c *comparison) cost(s *Server, tool trace.Tool) int {
	return tokens.O200k.Tool(c.now.Host.Model, s.Name, tool).Total
}

func (c *comparison) fate(s *Server, tool trace.Tool) string {
	return c.now.Host.Title + " " + wouldDo[c.loosest(s, tool)]
}

// loosest returns the most that any profile lets a tool do.
func (c *comparison) loosest(s *Server, tool trace.Tool) string {
	action := policy.Deny
	for _, p := range c.now.Profiles {
		if other := p.policy.Decide(s.Name, tool).Action; policy.Looser(other, action) {
			action = other
		}
	}
	return action
}

func nature(tool trace.Tool) string {
	switch {
	case tool.ReadOnly():
		return "read-only"
	case tool.Destructive():
		return "destructive"
	}
	return "a write"
}

func signed(count int) string { return fmt.Sprintf("%+d tokens", count) }

func differences(before, after trace.Tool) string {
	var parts []string
	for _, d := range compare.Tool(before, after) {
		switch was, is := wire.JSON([]byte(d.Before)), wire.JSON([]byte(d.After)); {
		case d.Tier == compare.Description:
			parts = append(parts, d.What+", "+rewording(was.String(), is.String()))
		case strings.HasSuffix(d.What, " changed") && d.Before+d.After != "":
			parts = append(parts, fmt.Sprintf("%s to %s", d.What, words.Shorten(cmp.Or(d.After, "nothing"), 200)))
		default:
			parts = append(parts, d.What)
		}
	}
	return cmp.Or(strings.Join(parts[:min(len(parts), mostNamed)], "; "), "its schema is written differently")
}

// rewording quotes the new text from just before where it departs from the old.
func rewording(before, after string) string {
	const lead, most = 20, 160
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	if same > lead {
		after = "…" + strings.ToValidUTF8(after[same-lead:], "")
	}
	return fmt.Sprintf("now %q", words.Shorten(after, most))
}

const mostNamed = 8

func quoted(names []string) string {
	text := "`" + strings.Join(names[:min(len(names), mostNamed)], "`, `") + "`"
	if len(names) > mostNamed {
		text += fmt.Sprintf(" and %d more", len(names)-mostNamed)
	}
	return text
}
