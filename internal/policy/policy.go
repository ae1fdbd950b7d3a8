// Package policy decides which tools are offered and what a call needs. One
// pure function, Decide, serves both listing and calling.
package policy

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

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
	// Granted are approvals given ahead. They lift a question, never a denial.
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
	d := p.approval(server, tool)
	matches := func(pattern Pattern, server string) bool { return pattern.Match(server, tool.Name) }
	if rule, pos := p.hides(server, matches, matches); rule != "" {
		d.Action, d.Approved, d.Rule, d.Pos = Deny, false, rule, pos
	}
	return d
}

// ReadOnly reports whether a call of the tool changes nothing. A class that the
// rules give it outranks what its server says.
func (p *Policy) ReadOnly(server string, tool trace.Tool) bool {
	claimed := tool.ReadOnly()
	if claimed { // its other hints then mean nothing
		tool.Definition = []byte(`{"annotations":{"readOnlyHint":true}}`)
	}
	class := p.approval(server, tool).Class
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
		if j := slices.IndexFunc(l.Deny, func(p Pattern) bool { return denies(p, l.nameOf(server)) }); j >= 0 {
			return l.Name + ": deny " + l.Deny[j].String(), l.Deny[j].Pos
		}
	}
	for i := range p.Layers {
		l := &p.Layers[i]
		allowed := func(p Pattern) bool { return allows(p, l.nameOf(server)) }
		if l.Allow.Set() && l.governs(server) && !slices.ContainsFunc(l.Allow.V, allowed) {
			return l.Name + ": not in the allow list", l.Allow.Pos
		}
	}
	return "", diag.Pos{}
}

// A classSet holds, for each class that a tool is in, where that is said.
type classSet [len(classes)]*diag.Pos

func annotated(tool trace.Tool) (set classSet) {
	hints := tool.Get("annotations")
	mark := func(class string) { set[slices.Index(classes[:], class)] = &diag.Pos{} }
	if hints.Get("readOnlyHint").Type == gjson.True && hints.Get("destructiveHint").Type != gjson.True {
		mark(Read)
	} else {
		mark(Write)
	}
	if hints.Get("openWorldHint").Type == gjson.True {
		mark(Network)
	}
	return set
}

// A verdict is the strictest thing said of a tool so far.
type verdict struct {
	trace.Decision
	class int // the most dangerous that was given or acted on
	// open holds the classes, known from annotations, that no layer has ruled on.
	open classSet
}

func (v *verdict) consider(action, rule string, pos diag.Pos, class int) {
	if slices.Index(actions, action) > slices.Index(actions, v.Action) {
		v.Action, v.Rule, v.Pos = action, rule, pos
		v.class = max(v.class, class)
	}
}

func (v *verdict) prompt(p Prompt, tool trace.Tool) {
	action := Auto
	if p.Asks(tool) {
		action = Ask
	}
	v.consider(action, p.Rule, p.Pattern.Pos, 0)
	v.open = classSet{}
}

func (v *verdict) classDefault(class int, pos diag.Pos) {
	action := Ask
	if classes[class] == Read || classes[class] == Test {
		action = Auto
	}
	v.consider(action, "default approval for "+classes[class]+": "+action, pos, class)
}

// approval lets each layer judge the tool by the classes known at its own
// height, so a later layer gains nothing by calling a write a read.
func (p *Policy) approval(server string, tool trace.Tool) trace.Decision {
	var given classSet
	hinted, firm := annotated(tool), false
	v := verdict{open: hinted}
	for i := range p.Layers {
		l := &p.Layers[i]
		if !l.governs(server) {
			continue
		}
		if l.Narrows {
			p.settle(&v, tool)
		}
		for class, patterns := range l.Risk.byClass() {
			if j := slices.IndexFunc(patterns, func(p Pattern) bool { return p.Match(l.nameOf(server), tool.Name) }); j >= 0 {
				given[class] = &patterns[j].Pos
			}
		}
		judge(&v, p.Layers[:i+1], given, hinted)
		if j := slices.IndexFunc(l.Prompts, func(p Prompt) bool { return p.Pattern.Match(server, tool.Name) }); j >= 0 {
			v.prompt(l.Prompts[j], tool)
		}
		firm = firm || l.Firm && v.Action == Ask
	}
	p.settle(&v, tool)
	if given == (classSet{}) {
		given = hinted
	}
	for class, pos := range given {
		if pos != nil {
			v.class = max(v.class, class)
		}
	}
	v.Class = classes[v.class]
	if j := slices.IndexFunc(p.Granted, func(p Pattern) bool { return p.Match(server, tool.Name) }); j >= 0 && v.Action == Ask && !firm {
		v.Action, v.Approved, v.Rule, v.Pos = Auto, true, "approval granted for "+p.Granted[j].String(), p.Granted[j].Pos
	}
	return v.Decision
}

// judge applies what the layers say of the tool's classes. To give a tool a
// class is also to ask for that class's default.
func judge(v *verdict, layers []Layer, given, hinted classSet) {
	view := given
	if given == (classSet{}) {
		view = hinted
	} else {
		v.open = classSet{}
	}
	for class, pos := range slices.Backward(view[:]) {
		if pos == nil {
			continue
		}
		stated := false
		for i := range layers {
			if a := layers[i].Approval.byClass()[class]; a.Set() {
				stated, v.open[class] = true, nil
				v.consider(a.V, fmt.Sprintf("%s: approval for %s: %s", layers[i].Name, classes[class], a.V), a.Pos, class)
			}
		}
		if !stated && given[class] != nil {
			v.classDefault(class, *pos)
		}
	}
}

// settle applies the defaults to what no layer has ruled on.
func (p *Policy) settle(v *verdict, tool trace.Tool) {
	if v.Action == "" && p.Default.Rule != "" {
		v.prompt(p.Default, tool)
	}
	for class, pos := range slices.Backward(v.open[:]) {
		if pos != nil {
			v.classDefault(class, *pos)
		}
	}
	v.open = classSet{}
}
