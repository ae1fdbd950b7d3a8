package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
)

// capabilities is for a host whose own are not known. It declares only what some
// step answers or expects, since a server may offer other tools to a client that can be asked.
func capabilities(calls []*scenario.Step) (c mcp.ClientCapabilities) {
	for _, step := range calls {
		for _, method := range step.Expect.Hears() { // a server that could not ask would prove nothing by not asking
			client.Declare(&c, method)
		}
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
		if cmp.Or(c.targets[step].Server, server) == server && step.Answers.Roots != nil && !slices.ContainsFunc(step.Answers.Roots, redact.HasPlaceholder) {
			return answerer(scenario.Answers{Roots: step.Answers.Roots})
		}
	}
	return nil
}

func answerer(a scenario.Answers) func(method, params string) string {
	return (&script{Answers: a}).answerer()
}

// A script is the person and the model of one call.
type script struct {
	scenario.Answers
	elicited, sampled atomic.Int64

	mu sync.Mutex
	// heard holds the JSON of each message about which the step expects something.
	heard []string
}

// unasked names an answer that was never given. Roots are no part of one call:
// a server may ask once, at any time, and keep them.
func (a *script) unasked() string {
	switch elicited, sampled := int(a.elicited.Load()), int(a.sampled.Load()); {
	case elicited < len(a.Elicitation):
		return fmt.Sprintf("answer %d of elicitation", elicited+1)
	case sampled < len(a.Sampling):
		return fmt.Sprintf("answer %d of sampling", sampled+1)
	}
	return ""
}

// answerer is nil if there is no answer to give.
func (a *script) answerer() func(method, params string) string {
	if len(a.Elicitation)+len(a.Sampling) == 0 && a.Roots == nil {
		return nil
	}
	return func(method, _ string) string {
		switch {
		case method == string(mcp.MethodElicitationCreate) && len(a.Elicitation) > 0:
			answer := nextAnswer(a.Elicitation, &a.elicited)
			return wire.Object("action", wire.Quote(cmp.Or(answer.Action, "accept")), "content", string(answer.Content))
		case method == string(mcp.MethodSamplingCreateMessage) && len(a.Sampling) > 0:
			return wire.Object("role", `"assistant"`, "model", `"scripted"`, "stopReason", `"endTurn"`,
				"content", wire.TextBlock(nextAnswer(a.Sampling, &a.sampled)))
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

// listen makes a request keep what its server sends with these methods.
func (a *script) listen(r *callRequest, methods []string) {
	hear := func(method, params string) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if slices.Contains(methods, method) {
			a.heard = append(a.heard, wire.Object("method", wire.Quote(method), "params", params))
		}
	}
	for _, method := range methods {
		if method == "notifications/progress" {
			r.progress = func(m wire.Message) { hear(m.Method, m.Params.Raw) }
			continue
		}
		answer := a.answerer()
		r.answer = func(method, params string) string {
			hear(method, params)
			if answer == nil {
				return ""
			}
			return answer(method, params)
		}
	}
}

func (a *script) allHeard() []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return []byte(wire.Array(a.heard...))
}

// nextAnswer gives the answers in order, and then the last one again.
func nextAnswer[T any](answers []T, used *atomic.Int64) T {
	return answers[min(int(used.Add(1)), len(answers))-1]
}
