package policy

import "slices"

// Ranked returns the layer for a host that applies the first of its rules which
// matches a tool. A rule that hides, and has no exception above it, is a plain deny.
func Ranked(name string, rules []Prompt) Layer {
	layer := Layer{Name: name}
	for _, rule := range rules {
		mayExcept := func(above Prompt) bool { return !above.Hides && mayOverlap(above.Pattern, rule.Pattern) }
		if rule.Hides && rule.When == nil && rule.Calls == nil && !slices.ContainsFunc(layer.Prompts, mayExcept) {
			layer.Deny = append(layer.Deny, rule.Pattern)
		} else {
			layer.Prompts = append(layer.Prompts, rule)
		}
	}
	return layer
}

// mayOverlap is false only for two patterns that can select no tool in common.
func mayOverlap(a, b Pattern) bool {
	if a.spelling == nil || a.spelling != b.spelling || a.spelling.Name == nil {
		return true
	}
	for i := range min(len(a.glob), len(b.glob)) {
		if slices.Contains([]byte(wildcards), a.glob[i]) || slices.Contains([]byte(wildcards), b.glob[i]) {
			return true
		}
		if a.glob[i] != b.glob[i] {
			return false
		}
	}
	return true
}

// OnlyHiding returns the prompts that decide which tools are hidden, and that ask about none.
func OnlyHiding(prompts []Prompt) []Prompt {
	if !slices.ContainsFunc(prompts, func(p Prompt) bool { return p.Hides }) {
		return nil
	}
	prompts = slices.DeleteFunc(slices.Clone(prompts), func(p Prompt) bool { return p.Hides && p.Calls != nil })
	for i := range prompts {
		prompts[i].Asks = Never
	}
	return prompts
}

// RankedRule returns a host's rule that gives the tools of a pattern an action.
func RankedRule(p Pattern, action, rule string) Prompt {
	prompt := Prompt{Pattern: p, Rule: rule, Asks: Never, Hides: action == Deny}
	if action == Ask {
		prompt.Asks = Always
	}
	return prompt
}
