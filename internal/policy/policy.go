// Package policy decides which tools are offered and what a call needs. One
// pure function, Decide, serves both listing and calling.
package policy

import (
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Policy is layers of rules, the highest first. It is safe for concurrent
// use as long as nobody changes it.
type Policy struct {
	// Profile is the name of the profile that the policy was made for.
	Profile string
	Layers  []Layer
	// Default, if it has a Rule, stands in for the classes' defaults where no
	// layer speaks of a tool. Its Pattern is not used.
	Default Prompt
	// Granted are approvals given ahead. They answer a question, and never lift a denial.
	Granted []Pattern
	// Unattended marks a host that refuses a call where it would have asked.
	Unattended bool
	Limits     Limits
}

// Limits are what the harness enforces at run time. A call must be within
// every rate that matches it. Zero tokens means no limit.
type Limits struct {
	Rates                       []Rate
	ResultTokens, SessionTokens int
}

// New returns the policy of the layers, with the tightest of their limits.
func New(layers ...Layer) *Policy {
	for _, own := range slices.DeleteFunc(slices.Clone(layers), func(l Layer) bool { return !l.Replaces }) {
		layers = slices.DeleteFunc(slices.Clone(layers), func(l Layer) bool { return l.Yields && l.Name == own.Name })
	}
	p := &Policy{Layers: layers}
	tighten := func(limit *int, to int) {
		if to > 0 && (*limit == 0 || to < *limit) {
			*limit = to
		}
	}
	for i := range layers {
		l := &layers[i]
		p.Limits.Rates = append(p.Limits.Rates, l.Rates...)
		tighten(&p.Limits.ResultTokens, l.Tokens.Result.V)
		tighten(&p.Limits.SessionTokens, l.Tokens.Session.V)
	}
	return p
}

// Decide says what a call of the tool needs, and by which rule. A tool whose
// action is Deny is neither offered nor callable.
func (p *Policy) Decide(server string, tool trace.Tool) trace.Decision {
	d := p.approval(server, tool, "")
	matches := func(pattern Pattern, server string) bool { return pattern.Match(server, tool.Name) }
	if rule, pos := p.hides(server, matches, matches); rule != "" {
		d.Action, d.Approved, d.Rule, d.Pos = Deny, false, rule, pos
	}
	return d
}

// Forbids reports whether a deny names the tool. An allow list that leaves it out does not count.
func (p *Policy) Forbids(server, tool string) bool {
	return slices.ContainsFunc(p.Layers, func(l Layer) bool {
		return l.governs(server) && slices.ContainsFunc(l.Deny, func(pattern Pattern) bool { return pattern.Match(l.NameOf(server), tool) })
	})
}

// ReadOnly reports whether a call of the tool changes nothing. A class that the
// rules give it outranks what its server says.
func (p *Policy) ReadOnly(server string, tool trace.Tool) bool {
	claimed := tool.ReadOnly()
	if claimed { // its other hints then mean nothing
		tool.Definition = []byte(`{"annotations":{"readOnlyHint":true}}`)
	}
	class := p.approval(server, tool, "").Class
	return class == Read || claimed && class != Write
}

// Needs reports whether any tool of the server might be offered.
func (p *Policy) Needs(server string) bool {
	rule, _ := p.Hides(server)
	return rule == ""
}

// Hides returns the rule, if there is one, that hides every tool of the server.
func (p *Policy) Hides(server string) (rule string, pos diag.Pos) {
	return p.hides(server, Pattern.Covers, Pattern.Reaches)
}

func (p *Policy) hides(server string, denies, allows func(p Pattern, server string) bool) (rule string, pos diag.Pos) {
	for i := range p.Layers {
		l := &p.Layers[i]
		if !l.governs(server) {
			continue
		}
		if j := slices.IndexFunc(l.Deny, func(p Pattern) bool { return denies(p, l.NameOf(server)) }); j >= 0 {
			return l.Name + ": deny " + l.Deny[j].String(), l.Deny[j].Pos
		}
	}
	for i := range p.Layers {
		l := &p.Layers[i]
		allowed := func(p Pattern) bool { return allows(p, l.NameOf(server)) }
		if l.Allow.Set() && l.governs(server) && !slices.ContainsFunc(l.Allow.V, allowed) {
			return l.Name + ": not in the allow list", l.Allow.Pos
		}
	}
	return "", diag.Pos{}
}
