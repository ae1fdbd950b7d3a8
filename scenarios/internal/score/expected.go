package score

import "github.com/mcpbench/mcpbench/internal/trace"

// ExpectsFailure reports whether the call failed in the way that the step wants.
func (w *Want) ExpectsFailure(c *trace.Call) bool {
	meant := w.Wanted() != trace.OK || w.Valid.Set() && !w.Valid.V
	return meant && w.Admits(c) && (w.templated || w.weakest(c, func(string) string { return "" }).holds != no)
}
