package budget

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// unmatched reports the allow patterns that match no tool, as after a typing
// mistake or when a server renames its tools.
func unmatched(s Setup) []diag.Finding {
	if s.Policy == nil {
		return nil
	}
	var found []diag.Finding
	for _, layer := range s.Policy.Layers {
		for _, p := range layer.Allow.V {
			if f, ok := checkAllowPattern(s, p); ok {
				found = append(found, f)
			}
		}
	}
	return found
}

// checkAllowPattern finds an error where the pattern's servers are left with no
// tool: they still start, and would count as free.
func checkAllowPattern(s Setup, p policy.Pattern) (diag.Finding, bool) {
	var names []string
	severity := diag.Error
	for _, c := range s.Catalogs {
		if !p.Reaches(c.Server) {
			continue
		}
		if c.Incomplete != "" || p.Covers(c.Server) {
			return diag.Finding{}, false
		}
		for _, t := range c.Tools {
			if p.Match(c.Server, t.Name) {
				return diag.Finding{}, false
			}
			names = append(names, trace.ToolName(c.Server, t.Name))
		}
		if exposesAny(c) {
			severity = diag.Warning
		}
	}
	reached := slices.ContainsFunc(s.Catalogs, func(c *trace.Catalog) bool { return p.Reaches(c.Server) })
	if !reached || severity == diag.Warning && slices.ContainsFunc(s.Withheld, p.Reaches) {
		return diag.Finding{}, false
	}
	message := "this allow pattern (" + p.Pos.String() + ") matches no tool"
	if near := diag.Nearest(p.String(), names); near != "" {
		message += "; did you mean " + near + "?"
	}
	return diag.Finding{Severity: severity, Kind: Unmatched, Subject: p.String(), Message: message, Fatal: severity == diag.Error}, true
}

// noTools reports a setup whose servers all list nothing, as some do without
// their credentials. Beside others, such a server may just offer resources.
func noTools(s Setup) []diag.Finding {
	var found []diag.Finding
	for _, c := range s.Catalogs {
		if len(c.Tools) > 0 || c.Incomplete != "" {
			return nil
		}
		found = append(found, diag.Finding{
			Severity: diag.Error, Kind: NoTools, Subject: "mcp." + c.Server, Message: "it lists no tool, so nothing was counted", Fatal: true,
		})
	}
	return found
}
