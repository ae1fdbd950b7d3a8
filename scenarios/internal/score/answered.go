package score

import (
	"github.com/mcpbench/mcpbench/internal/analysis/audit"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Two outcomes that a step may expect, and no call has. They suit an input that
// a server is free to take or to refuse.
const (
	// Answered is any result or error from the server.
	Answered trace.Outcome = "answered"
	// Handled is any but an internal error.
	Handled trace.Outcome = "handled"
)

// TakesAnyAnswer reports whether the step expects one of those two.
func (w *Want) TakesAnyAnswer() bool { return w.Wanted() == Answered || w.Wanted() == Handled }

// Admits reports whether the call has an outcome that the step expects.
func (w *Want) Admits(c *trace.Call) bool {
	if w.TakesAnyAnswer() {
		return c.Outcome == trace.OK || (c.Outcome == trace.ToolError || c.Outcome == trace.Error) && c.Result+c.Error != ""
	}
	return c.Outcome == w.Wanted()
}

// mishandled fails the verdict if the call ended in an internal error.
func (j *judge) mishandled(v *verdict, c *call) bool {
	var tool trace.Tool
	for _, t := range j.tools(policy.Exact(diag.Pos{}, c.Server, c.Target)) {
		tool = t.Tool
	}
	internal := audit.InternalError(c.Call, tool)
	if internal != "" {
		v.fail("an internal error: %s", internal).hint("answer this input, or refuse it in words of your own")
	}
	return internal != ""
}
