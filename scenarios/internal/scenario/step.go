package scenario

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A Step is one thing that the agent does.
type Step struct {
	Pos diag.Pos
	// Node is the step as written.
	Node *doc.Node
	// Case is nil in a scenario without cases.
	Case *Case
	// Key tells a call from the others of its file, and stays the same as other
	// steps and cases come and go: its name or else its target, then its case's
	// values, and a number if an earlier step has all that too.
	Key string

	Call     doc.At[string]        `key:"call" help:"The tool to call, as mcp.<server>.<tool>, or by its own name if only one server has it."`
	Prompt   doc.At[string]        `key:"prompt" help:"The prompt to get, as mcp.<server>.<prompt>."`
	Read     doc.At[string]        `key:"read" help:"The URI of a resource to read."`
	Wait     doc.At[time.Duration] `key:"wait" help:"Time to let pass."`
	Parallel []Step                `key:"parallel" help:"Steps that start together."`
	Profile  doc.At[string]        `key:"profile" help:"The profile for the steps that follow."`

	Name     doc.At[string]      `key:"name" help:"The step's name in reports. No two steps have the same one."`
	Unlisted bool                `key:"unlisted" help:"Send the call even if the server does not list the tool. A deny rule still stops it."`
	Server   doc.At[string]      `key:"server" help:"The server of a read, if there are several."`
	Args     *doc.Node           `key:"args" help:"The arguments. {{name}} stands for a captured value, or a case's."`
	Approve  doc.At[bool]        `key:"approve" help:"The person's answer if approval is asked. The default is true."`
	Answers  Answers             `key:"answers" help:"Answers to what the server asks during the call."`
	Capture  doc.Map[score.Path] `key:"capture" help:"Names for values of the result, each with its JSONPath."`
	Expect   score.Want          `key:"expect" help:"What the call should return."`
}

// Answers are given in order, and the last one is repeated.
type Answers struct {
	Elicitation []Elicitation `key:"elicitation" help:"The person's answers to the server's questions."`
	Sampling    []string      `key:"sampling" help:"The model's replies to the server's prompts."`
	Roots       []string      `key:"roots" help:"The URIs of the client's roots."`
}

// An Elicitation is the person's answer to one question.
type Elicitation struct {
	Action  string          `key:"action" enum:"accept,decline,cancel" help:"What the person does with the question. The default is accept."`
	Content json.RawMessage `key:"content" help:"The values of the form."`
}

var actions = []string{"call", "prompt", "read", "wait", "parallel", "profile"}

// UnmarshalNode implements doc.Unmarshaler.
func (s *Step) UnmarshalNode(n *doc.Node) error {
	type plain Step
	if err := doc.Decode(n, (*plain)(s)); err != nil {
		return err
	}
	s.Node = n
	given := slices.DeleteFunc(slices.Clone(actions), func(key string) bool { return n.Get(key) == nil })
	switch {
	case len(given) == 0:
		return n.Pos.Errorf("the step does nothing").Hintf("use one of: %s", strings.Join(actions, ", "))
	case len(given) > 1:
		return n.Pos.Errorf("the step has both %s and %s", given[0], given[1]).Hintf("give each a step of its own")
	case !s.IsCall() && len(n.Members) > 1:
		extra := n.With(given[0], nil).Members[0]
		return extra.Pos.Errorf("%s does not go with %s", extra.Key, given[0])
	case n.Get("expect") != nil && config.WorkspaceReference.Match(n.Get("expect").JSON()):
		return n.Get("expect").Pos.Errorf("the scenario's folder and port can be named only in a step's args or read").Hintf("look for the part of the text that is fixed")
	case s.Unlisted && !s.Call.Set():
		return n.Pos.Errorf("unlisted goes only with call")
	case s.Read.Set() && s.Args != nil:
		return s.Args.Pos.Errorf("a read takes no args")
	case !s.Read.Set() && s.Server.Set():
		return s.Server.Pos.Errorf("server goes only with read").Hintf("a %s names its server itself, as mcp.<server>.<name>", given[0])
	case s.Args != nil && s.Args.Kind == doc.Null:
		s.Args = nil
	case s.Args != nil && s.Args.Kind != doc.Object && !isJSONObject(s.Args.Text):
		return s.Args.Pos.Errorf("args must be a mapping, found %s", s.Args.Kind)
	}
	return nil
}

// IsCall reports whether the step sends a request.
func (s *Step) IsCall() bool { return s.Call.Set() || s.Prompt.Set() || s.Read.Set() }

// Method returns the method of the step's request.
func (s *Step) Method() string {
	switch {
	case s.Read.Set():
		return trace.ReadResource
	case s.Prompt.Set():
		return trace.GetPrompt
	}
	return trace.CallTool
}

// Calls returns the steps that send a request, in the file's order.
func Calls(steps []Step) []*Step {
	var calls []*Step
	for i := range steps {
		if steps[i].IsCall() {
			calls = append(calls, &steps[i])
		}
		calls = append(calls, Calls(steps[i].Parallel)...)
	}
	return calls
}

func checkValueName(pos diag.Pos, name string) error {
	if _, found := (score.Values{}).Fill("{{" + name + "}}"); found != name {
		return pos.Errorf("{{%s}} could not be used in a later step", name).Hintf("name it with letters, digits, _ and -")
	}
	return nil
}

// checkSteps reports a value that is used before it is captured, and a parallel
// group that holds more than calls.
func checkSteps(steps []Step, of *Case) error {
	var errs []error
	// Where there is no case and nothing is captured, braces are ordinary text.
	captured := maps.Clone(of.Given())
	for _, step := range Calls(steps) {
		for _, c := range step.Capture {
			if captured == nil {
				captured = score.Values{}
			}
			errs = append(errs, checkValueName(c.Pos, c.Key))
			if captured[c.Key] != "" {
				errs = append(errs, c.Pos.Errorf("{{%s}} is also a value of case %d", c.Key, of.Number).Hintf("capture it under another name"))
			}
		}
	}
	for i := range steps {
		for _, member := range steps[i].Parallel {
			if !member.IsCall() {
				errs = append(errs, member.Pos.Errorf("a parallel group holds only call, prompt and read steps"))
			}
		}
		group := Calls(steps[i : i+1])
		for _, step := range group {
			_, inInput := step.Filled(captured)
			_, inExpect, _ := step.Expect.Filled(captured) // only the real values can make it invalid
			if missing := cmp.Or(inInput, inExpect); missing != "" {
				problem := step.Pos.Errorf("{{%s}} is not captured by an earlier step", missing)
				if of != nil {
					problem = step.Pos.Errorf("{{%s}} is not in case %d (line %d), or captured by an earlier step", missing, of.Number, of.Pos.Line)
				}
				errs = append(errs, problem.Suggest(missing, slices.Sorted(maps.Keys(captured))))
			}
		}
		for _, step := range group {
			for _, c := range step.Capture {
				captured[c.Key] = `""`
			}
		}
	}
	return errors.Join(errs...)
}
