package scenarios

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// playSteps returns the source that makes the scenario's steps, so many times.
// The warm-up rounds are over before any other begins.
func (c *testCase) playSteps(rounds int) source {
	captures := slices.ContainsFunc(c.calls, func(step *scenario.Step) bool { return len(step.Capture) > 0 || step.Case != nil })
	return func(ctx context.Context, conv *conversation) {
		c.bindBareNames(ctx, conv)
		playRounds := func(first, end int) {
			var taken atomic.Int64
			next := func() int { return first + int(taken.Add(1)) - 1 }
			clock.Each(conv.clock, min(c.concurrency, max(end-first, 0)), func(int) {
				for n := next(); n < end && ctx.Err() == nil; n = next() {
					r := &round{testCase: c, conversation: conv, offset: n * len(c.calls)}
					if captures {
						r.values = score.Values{}
					}
					r.play(ctx)
					if rounds > 1 && conv.profile != c.profile.V {
						conv.switchProfile(ctx, c.profile.V)
					}
				}
			})
		}
		playRounds(0, min(c.plan.Warmup, rounds))
		playRounds(c.plan.Warmup, rounds)
	}
}

// A round is one pass over the steps.
type round struct {
	*testCase
	conversation *conversation
	// offset is how many calls the earlier rounds have numbered.
	offset int
	values score.Values
}

func (r *round) play(ctx context.Context) {
	for i := 0; i < len(r.Steps) && ctx.Err() == nil; i++ {
		if i > 0 && r.Steps[i].Case != r.Steps[i-1].Case && r.conversation.profile != r.profile.V {
			r.conversation.switchProfile(ctx, r.profile.V)
		}
		maps.Copy(r.values, r.Steps[i].Case.Given())
		switch step := &r.Steps[i]; {
		case step.Wait.Set():
			r.conversation.wait(ctx, step.Wait.V)
		case step.Profile.Set():
			r.conversation.switchProfile(ctx, step.Profile.V)
		default:
			r.callTogether(ctx, scenario.Calls(r.Steps[i:i+1]))
		}
	}
}

func (r *round) callTogether(ctx context.Context, steps []*scenario.Step) {
	requests, scripts := make([]*callRequest, len(steps)), make([]script, len(steps))
	for i, step := range steps {
		scripts[i].Answers = step.Answers
		requests[i] = r.requestOf(step, &scripts[i])
	}
	for i, call := range r.conversation.call(ctx, requests...) {
		r.values.Capture(steps[i].Capture, &steps[i].Expect, call)
		if call != nil && steps[i].Expect.Hears() != nil {
			r.conversation.log.Note(trace.Note{Kind: score.Heard, Server: call.Server, Tool: call.Target, Step: call.Step, Data: scripts[i].allHeard()})
		}
		if unasked := scripts[i].unasked(); call != nil && unasked != "" {
			r.conversation.log.Note(trace.Note{Kind: score.Unasked, Server: call.Server, Tool: call.Target, Step: call.Step, Text: unasked})
		}
	}
}

// requestOf returns a step's call, with the captured values filled in.
func (r *round) requestOf(step *scenario.Step, answers *script) *callRequest {
	target := r.targets[step]
	request := &callRequest{
		server: target.Server, method: target.Method, target: target.Target, step: r.offset + target.Step,
		approve: step.Approve.V || !step.Approve.Set(), answer: answers.answerer(), unlisted: step.Unlisted,
	}
	answers.listen(request, step.Expect.Hears())
	switch input, missing := step.Filled(r.values); {
	case target.Server == "":
		request.obstacle = r.unbound[step]
	case missing != "":
		request.obstacle = r.values.Lack(missing)
	case request.answer != nil && r.conversation.isLive(target.Server) && redact.HasPlaceholder(fmt.Sprintf("%s", step.Answers)):
		request.obstacle = "a redacted value among its answers cannot go to a live server"
	case step.Read.Set():
		request.target = gjson.Parse(input).String()
	default:
		request.arguments = input
	}
	return request
}

// stepOf returns the step that made a call.
func (c *testCase) stepOf(call *trace.Call) *scenario.Step {
	return c.calls[(call.Step-1)%len(c.calls)]
}
