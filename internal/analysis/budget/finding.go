package budget

import (
	"cmp"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// The kinds of finding: what a host or a model API would refuse or alter. One
// is an error where the setup's own host is sure to lose a tool, and is Fatal
// where the loss makes a count lower.
const (
	BadName       = "name"
	Dropped       = "dropped"
	Collision     = "collision"
	EmptySchema   = "empty_schema"
	RefusedSchema = "schema"
	CutText       = "cut"
	UnstableOrder = "order"
	StaleList     = "stale_list"
	Unmatched     = "unmatched"
	NoTools       = "no_tools"
)

// sortedDistinct puts errors first, and keeps one of the findings that several setups share.
func sortedDistinct(findings []diag.Finding) []diag.Finding {
	slices.SortStableFunc(findings, func(a, b diag.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Subject, b.Subject))
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f diag.Finding) bool {
		repeated := seen[f.String()]
		seen[f.String()] = true
		return repeated
	})
}
