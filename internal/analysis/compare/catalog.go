package compare

import (
	"maps"
	"slices"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// compareCatalogs compares two tool lists, and counts the tools that both have.
func compareCatalogs(server string, before, after *trace.Catalog) (all changeList, common int) {
	whole := changeList{subject: "mcp." + server}
	if before.Instructions != after.Instructions {
		was, is := wire.Quote(before.Instructions), wire.Quote(after.Instructions)
		switch likenessOf(canon.Difference{Want: was, Got: is}, shareAKey(was, is)) {
		case differs:
			whole.add(Description, was, is, "the instructions changed")
		case unknown:
			whole.hiddenAt("a part of the instructions")
		}
	}
	index := map[string]int{}
	for i, tool := range after.Tools {
		index[tool.Name] = i
	}
	var order []int
	for _, was := range before.Tools {
		c := changeList{subject: trace.ToolName(server, was.Name)}
		if i, ok := index[was.Name]; ok {
			c.tool(c.withoutDigits(was, after.Tools[i]))
			order = append(order, i)
		} else if after.Incomplete == "" {
			c.add(Breaking, "", "", "the tool is gone")
		}
		delete(index, was.Name)
		all.list, all.gaps = append(all.list, c.list...), append(all.gaps, c.gaps...)
	}
	for _, i := range slices.Sorted(maps.Values(index)) {
		if before.Incomplete == "" {
			all.list = append(all.list, Change{Tier: Compatible, Subject: trace.ToolName(server, after.Tools[i].Name), What: newTool(after.Tools[i])})
		}
	}
	if !slices.IsSorted(order) {
		whole.add(Compatible, "", "", "the tools come in another order, which defeats prompt caching")
	}
	return changeList{list: append(whole.list, all.list...), gaps: append(whole.gaps, all.gaps...)}, len(order)
}

func newTool(tool trace.Tool) string {
	switch {
	case !tool.Destructive():
		return "the tool is new"
	case tool.Get("annotations.destructiveHint").Exists():
		return "the tool is new, and destructive"
	}
	return "the tool is new, and counts as destructive, since it does not say otherwise"
}

// Tool returns how two definitions of one tool differ.
func Tool(before, after trace.Tool) []Change {
	c := changeList{subject: before.Name}
	c.tool(before, after)
	return c.list
}

func (c *changeList) tool(before, after trace.Tool) {
	was, is := wire.JSON(before.Definition).Map(), wire.JSON(after.Definition).Map()
	for _, field := range ordered.Keys(was, is) {
		a, b := was[field], is[field]
		switch {
		case canon.Equal(a.Raw, b.Raw):
		case field == "description" || field == "title":
			c.add(Description, a.Raw, b.Raw, "the %s changed", field)
		case field == "inputSchema":
			c.schemas("input", a, b)
		case field == "outputSchema" && !a.Exists():
			c.add(Compatible, "", "", "it now has an output schema")
		case field == "outputSchema":
			c.schemas("output", a, b)
		case field == "annotations" && before.ReadOnly() && !after.ReadOnly():
			c.add(Breaking, a.Raw, b.Raw, "it is no longer read-only")
		case field == "annotations" && !before.Destructive() && after.Destructive():
			c.add(Breaking, a.Raw, b.Raw, "it is now destructive")
		case field == "execution" && b.Get("taskSupport").Str == "required":
			c.add(Breaking, a.Raw, b.Raw, "it now runs only as a task")
		default:
			c.add(Compatible, a.Raw, b.Raw, "%s changed", field)
		}
	}
}
