package budget

import (
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// unenforced finds the rules that make a setup look cheaper than its host finds
// it. One in a file voids a gate, while a flag only asks what a rule would save.
func unenforced(s Setup) (found []diag.Finding) {
	if s.Enforcement == nil {
		return nil
	}
	tools := map[string][]trace.Tool{}
	for _, c := range s.Catalogs {
		tools[c.Server] = c.Tools
	}
	for _, gap := range s.Enforcement.Gaps(tools) {
		if f := gap.Finding(); gap.Wanted.Action == policy.Deny && f.Line > 0 {
			f.Message = "the count is too low, as " + f.Message + "; " + f.Hint
			f.Subject, f.Target, f.Fatal = "mcp."+gap.Server, s.Host.Name, true
			found = append(found, f)
		}
	}
	return found
}
