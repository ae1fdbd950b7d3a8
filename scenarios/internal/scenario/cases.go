package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A Case is one entry of cases: the values that one pass over the steps starts with.
type Case struct {
	Pos diag.Pos
	// Number counts the cases from 1.
	Number int
	Values score.Values
	// JSON is the entry, with its keys sorted.
	JSON string
}

// maxSteps bounds the steps of all cases together, each of which has a check.
const maxSteps = 100_000

// expandCases replaces the steps by a copy of them for each case.
func (s *Scenario) expandCases() error {
	written := s.Node.Get("cases")
	switch total := len(s.Cases) * (len(s.Steps) + len(Calls(s.Steps))); {
	case written == nil:
		return checkSteps(s.Steps, nil)
	case len(s.Cases) == 0:
		return written.Pos.Errorf("cases is empty, so no step would run").Hintf("add a case, or take the key out")
	case len(Calls(s.Steps)) == 0:
		return written.Pos.Errorf("there is no step to run for each case").Hintf("add steps that make calls")
	case total > 2*maxSteps:
		return written.Pos.Errorf("the cases make more than %d steps", maxSteps).Hintf("split them among several files")
	}
	var all []Step
	for i, entry := range s.Cases {
		if entry.Kind != doc.Object {
			return entry.Pos.Errorf("a case must be a mapping, found %s", entry.Kind).Hintf("write it as {name: value}, and use {{name}} in a step")
		}
		c := &Case{Pos: entry.Pos, Number: i + 1, Values: score.Values{}, JSON: canon.JSON(string(entry.JSON()), canon.Ignore{})}
		var errs []error
		for _, m := range entry.Members {
			c.Values[m.Key], errs = string(m.Value.JSON()), append(errs, checkValueName(m.Pos, m.Key))
		}
		steps := c.copyOf(s.Steps)
		for _, step := range Calls(steps) {
			errs = append(errs, step.fillAnswers())
		}
		if err := cmp.Or(errors.Join(errs...), checkSteps(steps, c)); err != nil {
			return err // the other cases would mostly say the same
		}
		all = append(all, steps...)
	}
	s.Steps = all
	return nil
}

func (c *Case) copyOf(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Case, steps[i].Parallel = c, c.copyOf(steps[i].Parallel)
	}
	return steps
}

// Given returns the values of the case, which may be nil.
func (c *Case) Given() score.Values {
	if c == nil {
		return nil
	}
	return c.Values
}

// fillAnswers puts the case's values in the answers, which take no captured ones.
func (s *Step) fillAnswers() error {
	answers := s.Node.Get("answers")
	if answers == nil {
		return nil
	}
	text, missing := s.Case.Values.Fill(string(answers.JSON()))
	if missing != "" {
		return answers.Pos.Errorf("{{%s}} is not in case %d", missing, s.Case.Number)
	}
	filled, err := doc.ParseYAML("", text)
	if err == nil {
		s.Answers = Answers{}
		err = doc.Decode(filled, &s.Answers)
	}
	if d := diag.First(err); d != nil {
		return answers.Pos.Errorf("with the values of case %d: %s", s.Case.Number, d.Message)
	}
	return err
}

// Alone returns the step as it would be written in a file that has no cases, where it may stand more than once.
func (s *Step) Alone(captured []string) *doc.Node {
	node := s.Node.With("name", nil)
	if s.Case == nil {
		return node
	}
	values := maps.Clone(s.Case.Values)
	for _, name := range captured {
		values[name] = `"{{` + name + `}}"`
	}
	text, _ := values.Fill(string(node.JSON()))
	if filled, err := doc.ParseYAML("", text); err == nil {
		return filled
	}
	return node
}

// assignKeys gives each call its Key, and reports a name that two of them share.
func assignKeys(steps []Step) error {
	type place struct {
		of   *Case
		name string
	}
	named, used := map[place]bool{}, map[string]int{}
	for _, step := range Calls(steps) {
		if step.Name.Set() && named[place{step.Case, step.Name.V}] {
			return step.Name.Pos.Errorf("an earlier step is also named %q", step.Name.V).Hintf("give each a name of its own")
		}
		named[place{step.Case, step.Name.V}] = true
		step.Key = cmp.Or(step.Name.V, step.Call.V, step.Prompt.V, step.Read.V)
		if step.Case != nil {
			step.Key += " " + step.Case.JSON
		}
		used[step.Key]++
		if n := used[step.Key]; n > 1 {
			step.Key += " #" + strconv.Itoa(n)
		}
	}
	return nil
}

// CaseLabel names the step's case for a report. It is empty if there are no cases.
func (s *Step) CaseLabel() string {
	if s.Case == nil {
		return ""
	}
	return fmt.Sprintf("case %d: %s", s.Case.Number, s.Case.JSON)
}
