package policy

import (
	"cmp"
	"slices"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Layer is the rules from one source. Nothing that a layer says can be
// loosened by a later one.
type Layer struct {
	Rules
	// Name says whose rules these are, such as "profile review".
	Name string
	// Server, if set, is the only server to which the layer applies.
	Server string
	// Alias, if set, is the name by which the layer's patterns know Server.
	Alias string
	// Prompts are a host's approval rules. The first that matches applies.
	Prompts []Prompt
	// Arguments are a host's rules on single calls.
	Arguments []ArgumentRule
	// Narrows keeps the layer from loosening even a default.
	Narrows bool
	// IgnoresGrants keeps an approval given ahead from answering this layer's question.
	IgnoresGrants bool
	// Yields marks a layer that does not apply beside one of the same Name that
	// Replaces it, as in a host whose agents may undo its general rules.
	Yields, Replaces bool
}

func (l *Layer) governs(server string) bool { return l.Server == "" || l.Server == server }

// Selects reports whether one of the layer's patterns could select a tool of the server.
func (l *Layer) Selects(p Pattern, server string) bool {
	return l.governs(server) && p.Reaches(l.NameOf(server))
}

// NameOf returns the name by which the layer's patterns know a server.
func (l *Layer) NameOf(server string) string { return cmp.Or(l.Alias, server) }

// Loosens reports the layer's approvals that have no effect, because the
// layers above it are stricter.
func (l *Layer) Loosens(above []Layer) (ineffective []*diag.Diagnostic) {
	for class, own := range l.Approval.byClass() {
		var v strictest
		var set classSet
		set[class] = &diag.Pos{}
		applyClassRules(&v, above, classSet{}, set)
		if v.Action == "" && l.Narrows {
			v.applyClassDefault(class, diag.Pos{})
		}
		if own.Set() && slices.Index(actions, own.V) < slices.Index(actions, v.Action) {
			ineffective = append(ineffective, own.Pos.Errorf("%s cannot loosen the approval for %s", l.Name, classes[class]).Hintf("%s", v.Rule))
		}
	}
	return ineffective
}

// A Prompt says whether a host asks before it calls some tools.
type Prompt struct {
	Pattern Pattern
	// Rule describes the setting.
	Rule string
	Asks func(trace.Tool) bool
	// Hides marks a rule that denies, and that an earlier one may make an exception to.
	Hides bool
	// Reviewer, if set, names who decides on a call that the rule does not ask about.
	Reviewer string
	// When, if set, limits the rule to some of the pattern's tools.
	When func(trace.Tool) bool
	// Calls, if set, limits it to the calls with some arguments. Such a rule hides
	// no tool, and one that does not deny offers a tool that a later rule would hide.
	Calls func(arguments string) bool
}

func (p Prompt) matches(server string, tool trace.Tool) bool {
	return p.Pattern.Match(server, tool.Name) && (p.When == nil || p.When(tool))
}

// prompt returns the first of the layer's rules that matches a call. Without
// arguments it returns the laxest that some call of the tool may meet.
func (l *Layer) prompt(server string, tool trace.Tool, arguments string) (found Prompt, ok bool) {
	var offering *Prompt
	for i, p := range l.Prompts {
		switch {
		case !p.matches(server, tool):
		case p.Calls == nil && p.Hides && offering != nil:
			return *offering, true
		case p.Calls == nil, arguments != "" && p.Calls(arguments), arguments == "" && !p.Hides && !p.Asks(tool):
			return p, true
		case arguments == "" && !p.Hides:
			offering = &l.Prompts[i]
		}
	}
	return found, false
}

// Always is the Asks of a rule that asks for every tool.
func Always(trace.Tool) bool { return true }

// Never is the Asks of a rule that asks for no tool.
func Never(trace.Tool) bool { return false }
