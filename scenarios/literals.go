package scenarios

import (
	"maps"

	"github.com/mcpbench/mcpbench/replay"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// withLiterals lets a new recording tell when a step is given another secret.
func (c *testCase) withLiterals(fixture *replay.Fixture) *replay.Fixture {
	var inputs []string
	for _, step := range scenario.Calls(c.Steps) {
		values := maps.Clone(step.Case.Given())
		input, captured := step.Filled(values)
		for captured != "" {
			values[captured] = `""`
			input, captured = step.Filled(values)
		}
		inputs = append(inputs, input)
	}
	if inputs == nil {
		return fixture
	}
	return fixture.WithLiterals(inputs, c.redactor())
}
