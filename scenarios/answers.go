package scenarios

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// capabilities declares only what some step can answer, since a server may
// offer other tools to a client that can be asked.
func capabilities(steps []scenario.Step) (c mcp.ClientCapabilities) {
	for _, step := range scenario.Calls(steps) {
		if step.Answers.Elicitation != nil {
			client.Declare(&c, string(mcp.MethodElicitationCreate))
		}
		if step.Answers.Sampling != nil {
			client.Declare(&c, string(mcp.MethodSamplingCreateMessage))
		}
		if step.Answers.Roots != nil {
			client.Declare(&c, string(mcp.MethodListRoots))
		}
	}
	return c
}

// betweenCalls gives a server that asks as it starts the first roots that a step has for it.
func (c *testCase) betweenCalls(server string) func(method, params string) string {
	for _, step := range c.calls {
		if c.targets[step].Server == server && step.Answers.Roots != nil && !slices.ContainsFunc(step.Answers.Roots, redact.HasPlaceholder) {
			return answerer(scenario.Answers{Roots: step.Answers.Roots})
		}
	}
	return nil
}

// answerer returns the scripted person and model of one call.
func answerer(a scenario.Answers) func(method, params string) string {
	if len(a.Elicitation)+len(a.Sampling) == 0 && a.Roots == nil {
		return nil
	}
	var elicited, sampled atomic.Int64
	return func(method, _ string) string {
		switch {
		case method == string(mcp.MethodElicitationCreate) && len(a.Elicitation) > 0:
			answer := next(a.Elicitation, &elicited)
			result := `{"action":` + wire.Quote(cmp.Or(answer.Action, "accept")) + "}"
			if answer.Content != nil {
				result = wire.Merge(result, `{"content":`+string(answer.Content)+"}")
			}
			return result
		case method == string(mcp.MethodSamplingCreateMessage) && len(a.Sampling) > 0:
			return `{"role":"assistant","model":"scripted","stopReason":"endTurn","content":` + wire.TextBlock(next(a.Sampling, &sampled)) + "}"
		case method == string(mcp.MethodListRoots) && a.Roots != nil:
			roots := make([]string, len(a.Roots))
			for i, uri := range a.Roots {
				roots[i] = `{"uri":` + wire.Quote(uri) + "}"
			}
			return `{"roots":[` + strings.Join(roots, ",") + "]}"
		}
		return ""
	}
}

func next[T any](answers []T, used *atomic.Int64) T {
	return answers[min(int(used.Add(1)), len(answers))-1]
}
