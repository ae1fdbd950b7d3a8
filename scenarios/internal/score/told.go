package score

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/analysis/tokens"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// told returns a reply as the host passes it to its model. It is empty where that is
// not known, or where the trace has it already, as a driven one has for a tool call.
func (j *judge) told(c *call) string {
	rewrite := j.Host.Model.Rewrites()
	switch read := c.Method == trace.ReadResource && c.Result != ""; {
	case read && rewrite.Read != nil:
		return rewrite.Read(c.Call)
	case read && rewrite.Result != nil:
		return c.Result
	case rewrite.Result == nil || j.trace.Origin == trace.Driven || c.Method != trace.CallTool || c.reply() == "":
		return ""
	}
	return rewrite.Result(c.Call)
}

// resultCost counts a reply whole, even one that the host cuts.
func (j *judge) resultCost(c *call) tokens.ResultCost {
	model, told := j.Host.Model, j.told(c)
	if told == "" {
		if j.trace.Origin == trace.Driven && c.Step > 0 && model.Rewrites().Result != nil {
			model.Passes = host.TextOnly // its texts are all that the model got, the structured content among them
		}
		cost := tokens.O200k.Result(model, c.Result)
		cost.Total += tokens.O200k.Text(errorText(c))
		cost.Cut = false
		return cost
	}
	cost := tokens.O200k.Result(model.For(c.Server, j.toolOf(c)), told)
	if paths := strings.Count(told, host.SavedInGuess); paths > 0 && model.Rewrites().SavedIn != nil {
		cost.Total += paths * max(0, tokens.O200k.Text(model.Rewrites().SavedIn(j.LaunchDir))-tokens.O200k.Text(host.SavedInGuess))
	}
	if model.SparesFailures && c.Outcome != trace.OK {
		cost.Cut = false
	}
	if cost.Cut {
		cost.Total += model.CutNotice
	}
	return cost
}

// objectionAsTold holds a step to what the imitated host gives its model, which is what a
// driven run reads. It returns what fails the verdict, or nil if that bears the step out too.
func (j *judge) objectionAsTold(want *Want, captures doc.Map[Path], p playedStep) func(*verdict) {
	c, as := p.call, j.Host
	read := c.Method == trace.ReadResource && c.Result != ""
	if as.Model.Rewrites().Result == nil || j.trace.Origin == trace.Driven && !read || !want.readsAnswer(c.Call) && len(captures) == 0 {
		return nil
	}
	lacks := func(format string) func(*verdict) {
		return func(v *verdict) { v.lacks(format, as.Title).hint(withoutHost) }
	}
	const inexact = "what %s tells its model of an image or other binary content in this result is not known exactly"
	switch {
	case c.Method != trace.CallTool && c.Method != trace.ReadResource:
		return nil
	case j.told(c) == "":
		return lacks("%s tells its model of this failure in words of its own")
	case j.resultCost(c).Cut:
		return lacks("%s cuts this result, so its model does not get the whole text")
	case read && host.HasGuess(gjson.Parse(j.told(c))):
		return lacks(inexact)
	case read:
		return nil
	}
	told, exact := as.Model.AsTold(c.Call)
	// Text that is found in a part is in the whole, but no other test of text carries over.
	searches := slices.ContainsFunc(captures, func(c doc.Entry[Path]) bool {
		return c.V.Matches.Regexp != nil && !strings.HasPrefix(c.V.Query.query.String(), `$["structuredContent"]`)
	})
	if !exact && (len(want.Lacks)+len(want.Matches) > 0 || want.Equals.Set() || searches) {
		return lacks(inexact)
	}
	differs := func(pos diag.Pos, problem string) func(*verdict) {
		how := "this answer in another form"
		if gjson.Get(c.Result, "structuredContent").Type != gjson.Null && as.Model.Passes == host.StructuredFirst {
			how = "the structured content in place of the text"
		}
		return func(v *verdict) {
			v.Pos = pos
			v.fail("%s gives its model %s, and there %s", as.Title, how, problem).hint(withoutHost)
		}
	}
	switch weakest := want.having(p.heard).weakest(told, j.excerpt); weakest.holds {
	case no:
		return differs(weakest.pos, weakest.problem())
	case unknown:
		return func(v *verdict) { v.hidden("%s", weakest.what) }
	}
	if host.HasGap(gjson.Parse(j.told(c))) && (len(want.JSON)+len(captures) > 0 || want.Schema != nil) {
		return lacks(inexact)
	}
	own, given := Values{}, Values{}
	own.Capture(captures, want, c.Call)
	given.Capture(captures, want, told)
	for _, capture := range captures {
		if value, found := own[capture.Key]; found && value != given[capture.Key] {
			return differs(capture.Pos, "{{"+capture.Key+"}} does not get the same value")
		}
	}
	return nil
}

const withoutHost = "to check the server's own reply, use snapshot: true, or run the scenario without a host"

// readsAnswer reports whether the step looks into what its call returned.
func (w *Want) readsAnswer(c *trace.Call) bool {
	return len(w.Lacks)+len(w.Matches)+len(w.JSON) > 0 || w.Equals.Set() || w.Schema != nil ||
		slices.ContainsFunc(w.Contains, func(text doc.At[string]) bool { return !namesUnlisted(c, text.V) })
}

// namesUnlisted tells the text by which a step says that its tool is meant to be absent.
// Those words are mcpbench's, whatever a host tells its model.
func namesUnlisted(c *trace.Call, text string) bool {
	return c.RequestID == "" && strings.Contains(text, unlisted) && strings.Contains(c.Reason, text)
}
