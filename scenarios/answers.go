package scenarios

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// capabilities declares only what some step can answer, since a server may
// offer other tools to a client that can be asked.
func capabilities(calls []*scenario.Step) (c mcp.ClientCapabilities) {
	for _, step := range calls {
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

// answersBetweenCalls gives a server that asks as it starts the first roots that a step has for it.
func (c *testCase) answersBetweenCalls(server string) func(method, params string) string {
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
			answer := nextAnswer(a.Elicitation, &elicited)
			return wire.Object("action", wire.Quote(cmp.Or(answer.Action, "accept")), "content", string(answer.Content))
		case method == string(mcp.MethodSamplingCreateMessage) && len(a.Sampling) > 0:
			return wire.Object("role", `"assistant"`, "model", `"scripted"`, "stopReason", `"endTurn"`,
				"content", wire.TextBlock(nextAnswer(a.Sampling, &sampled)))
		case method == string(mcp.MethodListRoots) && a.Roots != nil:
			roots := make([]string, len(a.Roots))
			for i, uri := range a.Roots {
				roots[i] = wire.Object("uri", wire.Quote(uri))
			}
			return wire.Object("roots", wire.Array(roots...))
		}
		return ""
	}
}

// nextAnswer gives the answers in order, and then the last one again.
func nextAnswer[T any](answers []T, used *atomic.Int64) T {
	return answers[min(int(used.Add(1)), len(answers))-1]
}
