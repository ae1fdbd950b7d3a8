package policy

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/trace"
)

// An ArgumentRule denies, or asks about, only the calls in which a parameter has some value.
// The tool stays on offer.
type ArgumentRule struct {
	Pattern Pattern
	// Value is a glob over the text of a scalar.
	Parameter, Value string
	// Action is Ask or Deny, and Rule describes the setting.
	Action, Rule string
}

// ForArguments returns the decision on one call of a tool, given that on the tool.
func (p *Policy) ForArguments(d trace.Decision, server string, tool trace.Tool, arguments string) trace.Decision {
	byCall := func(l Layer) bool {
		return slices.ContainsFunc(l.Prompts, func(p Prompt) bool { return p.Calls != nil })
	}
	if slices.ContainsFunc(p.Layers, byCall) {
		if exact := p.approval(server, tool, cmp.Or(arguments, "{}")); Looser(d.Action, exact.Action) {
			d = exact
		}
	}
	for i := range p.Layers {
		for _, rule := range p.Layers[i].Arguments {
			if !p.Layers[i].governs(server) || !Looser(d.Action, rule.Action) || !rule.Pattern.Match(server, tool.Name) {
				continue
			}
			value := gjson.Get(arguments, gjson.Escape(rule.Parameter))
			if value.Type != gjson.Null && value.Type != gjson.JSON && MatchText(rule.Value, value.String()) {
				d.Action, d.Approved, d.Rule, d.Pos = rule.Action, false, rule.Rule, rule.Pattern.Pos
			}
		}
	}
	return d
}
