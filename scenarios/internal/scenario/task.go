package scenario

import (
	"slices"
	"strings"
)

// checkTask reports the keys of a task that would do nothing, or that contradict the steps.
func (s *Scenario) checkTask() error {
	isBlank := func(turn string) bool { return strings.TrimSpace(turn) == "" }
	hasTask := slices.ContainsFunc(s.Task, func(turn string) bool { return !isBlank(turn) })
	for key, given := range [...]bool{s.Model != nil, s.System != "", s.Approve.Set(), s.Expect.Task != nil} {
		name := [...]string{"model", "system", "approve", "expect"}[key]
		what := strings.Replace(name, "expect", "expect.task", 1)
		switch {
		case !given:
		case !hasTask:
			return s.Node.Get(name).Pos.Errorf("%s needs a task", what).Hintf("add task: and what to ask of the model")
		case len(s.Steps) > 0:
			return s.Node.Get(name).Pos.Errorf("%s does not go with steps, as a model chooses its own calls", what).
				Hintf("say what it must call under expect.task.calls")
		}
	}
	if hasTask && slices.ContainsFunc(s.Task, isBlank) {
		return s.Node.Get("task").Pos.Errorf("a turn of the task is empty")
	}
	return nil
}
