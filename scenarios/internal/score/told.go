package score

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// told returns a tool call's reply as the imitated host passes it to its model.
// It is empty where that is not known, or where the trace has it already.
func (j *judge) told(c *call) string {
	rewrite := j.Host.Model.Rewrites().Result
	if rewrite == nil || j.trace.Origin == trace.Driven || c.Method != trace.CallTool || c.reply() == "" {
		return ""
	}
	return rewrite(c.Call)
}

// resultCost counts a reply whole, even one that the host cuts.
func (j *judge) resultCost(c *call) tokens.ResultCost {
	model, told := j.Host.Model, j.told(c)
	if told == "" {
		cost := tokens.O200k.Result(model, c.Result)
		cost.Total += tokens.O200k.Text(errorText(c))
		cost.Cut = false
		return cost
	}
	tool := trace.Tool{Name: c.Target}
	if listed := j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target)); len(listed) > 0 {
		tool = listed[0].Tool
	}
	cost := tokens.O200k.Result(model.For(c.Server, tool), told)
	if cost.Cut {
		cost.Total += model.CutNotice
	}
	return cost
}

// keptFromModel says why the model would not get the text that a step looks for, or returns "".
func (j *judge) keptFromModel(want *Want, c *call) string {
	if len(want.Contains)+len(want.Matches) == 0 && !want.Equals.Set() {
		return ""
	}
	told := j.told(c)
	switch {
	case told == "":
		return ""
	case j.resultCost(c).Cut:
		return j.Host.Title + " cuts this result, so its model does not get the whole text"
	case gjson.Get(c.Result, "structuredContent").Type == gjson.Null:
		return ""
	}
	// A server's text is often its structured content, laid out in another way.
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	passed := squeeze(told + stringsIn(gjson.Parse(told)))
	for _, wanted := range want.Contains {
		if textContains(passed, squeeze(wanted.V)) == no {
			return fmt.Sprintf("%s gives its model the structured content in place of the text, and %q is not in that", j.Host.Title, wanted.V)
		}
	}
	return ""
}

// stringsIn joins the strings of a JSON value.
func stringsIn(value gjson.Result) string {
	var all strings.Builder
	var add func(v gjson.Result)
	add = func(v gjson.Result) {
		all.WriteString(v.Str)
		if v.Type == gjson.JSON {
			for _, inner := range v.ForEach {
				add(inner)
			}
		}
	}
	add(value)
	return all.String()
}
