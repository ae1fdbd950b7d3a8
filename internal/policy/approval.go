package policy

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A classSet holds, for each class that a tool is in, where that is said.
type classSet [len(classes)]*diag.Pos

func annotatedClasses(tool trace.Tool) (set classSet) {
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

// strictest holds the strictest decision for a tool so far.
type strictest struct {
	trace.Decision
	class int // the most dangerous that was given or acted on
	// unruled holds the classes, known from annotations, that no layer has ruled on.
	unruled classSet
}

func (v *strictest) tighten(action, rule string, pos diag.Pos, class int) {
	if slices.Index(actions, action) > slices.Index(actions, v.Action) {
		v.Action, v.Rule, v.Pos = action, rule, pos
		v.class = max(v.class, class)
	}
}

func (v *strictest) applyPrompt(p Prompt, tool trace.Tool) {
	action := Auto
	if p.Hides {
		action = Deny
	} else if p.Asks(tool) {
		action = Ask
	} else if p.Reviewer != "" {
		v.Reviewer = p.Reviewer
	}
	v.tighten(action, p.Rule, p.Pattern.Pos, 0)
	v.unruled = classSet{}
}

func (v *strictest) applyClassDefault(class int, pos diag.Pos) {
	action := Ask
	if classes[class] == Read || classes[class] == Test {
		action = Auto
	}
	v.tighten(action, "default approval for "+classes[class]+": "+action, pos, class)
}

// approval lets each layer judge the tool by the classes that it and the layers
// above it give, so a later layer gains nothing by calling a write a read.
func (p *Policy) approval(server string, tool trace.Tool, arguments string) trace.Decision {
	var given classSet
	fromAnnotations, ignoreGrants := annotatedClasses(tool), false
	v := strictest{unruled: fromAnnotations}
	for i := range p.Layers {
		l := &p.Layers[i]
		if !l.governs(server) {
			continue
		}
		if l.Narrows {
			p.applyDefaults(&v, tool)
		}
		for class, patterns := range l.Risk.byClass() {
			if j := slices.IndexFunc(patterns, func(p Pattern) bool { return p.Match(l.NameOf(server), tool.Name) }); j >= 0 {
				given[class] = &patterns[j].Pos
			}
		}
		applyClassRules(&v, p.Layers[:i+1], given, fromAnnotations)
		if prompt, ok := l.prompt(server, tool, arguments); ok {
			v.applyPrompt(prompt, tool)
		}
		ignoreGrants = ignoreGrants || l.IgnoresGrants && v.Action == Ask
	}
	p.applyDefaults(&v, tool)
	if given == (classSet{}) {
		given = fromAnnotations
	}
	for class, pos := range given {
		if pos != nil {
			v.class = max(v.class, class)
		}
	}
	v.Class = classes[v.class]
	if j := slices.IndexFunc(p.Granted, func(p Pattern) bool { return p.Match(server, tool.Name) }); j >= 0 && v.Action == Ask && !ignoreGrants {
		v.Action, v.Approved, v.Rule, v.Pos = Auto, true, "approval granted for "+p.Granted[j].String(), p.Granted[j].Pos
	}
	return v.Decision
}

// applyClassRules applies what the layers say of the tool's classes. To give a
// tool a class is also to ask for that class's default.
func applyClassRules(v *strictest, layers []Layer, given, fromAnnotations classSet) {
	known := given
	if given == (classSet{}) {
		known = fromAnnotations
	} else {
		v.unruled = classSet{}
	}
	for class, pos := range slices.Backward(known[:]) {
		if pos == nil {
			continue
		}
		stated := false
		for i := range layers {
			if a := layers[i].Approval.byClass()[class]; a.Set() {
				stated, v.unruled[class] = true, nil
				v.tighten(a.V, fmt.Sprintf("%s: approval for %s: %s", layers[i].Name, classes[class], a.V), a.Pos, class)
			}
		}
		if !stated && given[class] != nil {
			v.applyClassDefault(class, *pos)
		}
	}
}

// applyDefaults applies the defaults to what no layer has ruled on.
func (p *Policy) applyDefaults(v *strictest, tool trace.Tool) {
	if v.Action == "" && p.Default.Rule != "" {
		v.applyPrompt(p.Default, tool)
	}
	for class, pos := range slices.Backward(v.unruled[:]) {
		if pos != nil {
			v.applyClassDefault(class, *pos)
		}
	}
	v.unruled = classSet{}
}
