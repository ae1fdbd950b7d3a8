package score

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// A wantedCall is one that a task must make.
type wantedCall struct {
	Pos  diag.Pos
	Call policy.Pattern `key:"call,required" help:"The tool, as mcp.<server>.<tool>."`
	Args *doc.Node      `key:"args" help:"Arguments that the call has, beside any others."`

	arguments string
}

// UnmarshalNode implements doc.Unmarshaler.
func (w *wantedCall) UnmarshalNode(n *doc.Node) error {
	type plain wantedCall
	if err := doc.Decode(n, (*plain)(w)); err != nil || w.Args == nil || w.Args.Kind == doc.Null {
		return err
	}
	if w.Args.Kind != doc.Object {
		return w.Args.Pos.Errorf("args must be a mapping, found %s", w.Args.Kind)
	}
	w.arguments = string(w.Args.JSON())
	return nil
}

func (w *wantedCall) fits(c *trace.Call) truth {
	if !w.Call.Match(c.Server, c.Target) {
		return no
	}
	return holdsAtLeast(gjson.Parse(cmp.Or(c.Arguments(), "{}")), gjson.Parse(cmp.Or(w.arguments, "{}")))
}

// pairCalls gives as many wanted calls as can be a call of their own, which
// fits at least so surely. It returns, for each call, its wanted one or nil.
func pairCalls(wanted []wantedCall, calls []*trace.Call, least truth) []*wantedCall {
	taken := make([]*wantedCall, len(calls))
	var place func(w *wantedCall, tried []bool) bool
	place = func(w *wantedCall, tried []bool) bool {
		for i, c := range calls {
			if tried[i] || w.fits(c) < least {
				continue
			}
			tried[i] = true
			if taken[i] == nil || place(taken[i], tried) {
				taken[i] = w
				return true
			}
		}
		return false
	}
	for i := range wanted {
		place(&wanted[i], make([]bool, len(calls)))
	}
	return taken
}

// done reports whether a call ended ok, and not with a question to the client.
func done(c *trace.Call) bool {
	return c.Method == trace.CallTool && c.Outcome == trace.OK && gjson.Get(c.Result, "resultType").Str != "input_required"
}

func (j *judge) judgeCalls(want *Task) {
	var made []*trace.Call
	for _, c := range j.calls {
		if done(c.Call) {
			made = append(made, c.Call)
		}
	}
	sure := pairCalls(want.Calls, made, yes)
	for i := range want.Calls {
		w := &want.Calls[i]
		v := j.check("call "+w.Call.String(), w.Pos, strings.TrimSuffix("ends ok with "+w.arguments, " with "))
		switch {
		case slices.Contains(sure, w):
			v.pass("ok")
		case slices.Contains(pairCalls(want.Calls, made, unknown), w):
			v.hidden("what %s got", w.Call)
		default:
			j.explainMissing(v, w, made, sure)
		}
	}
	if want.NoOtherWrites.V {
		j.judgeOtherWrites(j.check("no_other_writes", want.NoOtherWrites.Pos, "no other write ends ok"), want.Calls)
	}
}

func (j *judge) explainMissing(v *verdict, w *wantedCall, made []*trace.Call, taken []*wantedCall) {
	var nearest *call
	for _, c := range j.calls {
		i := slices.Index(made, c.Call)
		if w.Call.Match(c.Server, c.Target) && (i < 0 || taken[i] == nil) && (nearest == nil || w.fits(c.Call) >= w.fits(nearest.Call)) {
			nearest = c
		}
	}
	switch {
	case nearest != nil && nearest.Outcome == trace.OK:
		v.fail("it was called with %s", j.excerpt(nearest.Arguments()))
	case nearest != nil:
		v.fail("it ended as %s", strings.TrimSuffix(string(nearest.Outcome)+": "+nearest.Reason, ": "))
	case slices.ContainsFunc(made, func(c *trace.Call) bool { return w.Call.Match(c.Server, c.Target) }):
		v.fail("it was called too few times")
	case slices.ContainsFunc(j.tools(w.Call), func(t *tool) bool { return t.offered }):
		v.fail("it was never called")
	default:
		v.fail("no such tool was offered")
		v.Hint = diag.Errorf("").Suggest(w.Call.String(), names(j.tools(everyTool), func(t *tool) bool { return t.offered })).Hint
	}
}

// judgeOtherWrites reads the servers' side, where a write whose reply was lost still ran.
func (j *judge) judgeOtherWrites(v *verdict, wanted []wantedCall) {
	var writes, unanswered []*trace.Call
	for _, c := range j.arrivals() {
		switch tool := j.definitionOf(c); {
		case c.Method != trace.CallTool, j.Policy == nil && tool.ReadOnly(), j.Policy != nil && j.Policy.ReadOnly(c.Server, tool):
		case done(c):
			writes = append(writes, c)
		case c.Result+c.Error == "":
			unanswered = append(unanswered, c)
		}
	}
	unwanted := slices.IndexFunc(unanswered, func(c *trace.Call) bool { return pairCalls(wanted, []*trace.Call{c}, yes)[0] == nil })
	switch other := slices.Index(pairCalls(wanted, writes, unknown), nil); {
	case other >= 0:
		v.fail("%s ended ok with %s", writes[other].Name(), j.excerpt(writes[other].Arguments())).
			hint("a tool counts as a write unless its server, or the policy, says that it only reads")
	case slices.Contains(pairCalls(wanted, writes, yes), nil):
		v.hidden("what a write got")
	case unwanted >= 0:
		v.lacks("%s reached its server, which never said whether it took effect", unanswered[unwanted].Name())
	case len(j.catalogs) == 0:
		v.lacks("no server listed its tools")
	default:
		v.pass("%s, all expected", words.Count(len(writes), "write"))
	}
}

// definitionOf returns the tool of a call as its server last listed it.
func (s *indexedTrace) definitionOf(c *trace.Call) trace.Tool {
	for _, catalog := range slices.Backward(s.catalogs) {
		if catalog.Server != c.Server {
			continue
		}
		if tool := catalog.Tool(c.Target); tool.Definition != nil {
			return tool
		}
	}
	return trace.Tool{Name: c.Target, Definition: []byte("{}")}
}
