package scenarios

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/scenarios/internal/scenario"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// A round is one pass over the steps.
type round struct {
	*performance
	harness *harness.Harness
	// catalogs returns a driven host's tools, once its servers have started.
	catalogs func(context.Context) []*trace.Catalog
	// offset is how many calls the earlier rounds have numbered.
	offset  int
	profile string
	// values holds the JSON of what was captured. It is nil if nothing ever is.
	values map[string]string
}

func (r *round) play(ctx context.Context) {
	if capturing(r.Steps) {
		r.values = map[string]string{}
	}
	for i := 0; i < len(r.Steps) && ctx.Err() == nil; i++ {
		switch step := &r.Steps[i]; {
		case step.Wait.Set():
			_ = clock.Sleep(ctx, r.harness.Clock, step.Wait.V) // the loop notices if ctx has ended
		case step.Profile.Set():
			r.switchTo(ctx, step.Profile.V)
		case step.IsCall():
			r.capture(step, r.call(ctx, step))
		default:
			calls := make([]*trace.Call, len(step.Parallel))
			clock.Each(r.harness.Clock, len(calls), func(i int) { calls[i] = r.call(ctx, &step.Parallel[i]) })
			for i, call := range calls {
				r.capture(&step.Parallel[i], call)
			}
		}
	}
	if r.rounds > 1 && r.profile != r.testCase.profile.V {
		r.switchTo(ctx, r.testCase.profile.V)
	}
}

func (r *round) switchTo(ctx context.Context, profile string) {
	r.profile = profile
	_ = r.harness.Switch(ctx, profile, r.policies[profile]) // the trace has the failure
}

// call makes a step's call, or notes why it cannot and returns nil.
func (r *round) call(ctx context.Context, step *scenario.Step) *trace.Call {
	target := r.targets[step]
	request := harness.Request{
		Server: target.Server, Method: target.Method, Target: target.Target, Step: r.offset + target.Step,
		Approve: func(trace.Decision) bool { return approves(step) }, Answer: answerer(step.Answers),
	}
	input, obstacle := r.input(step, target.Server)
	if step.Read.Set() {
		request.Target = gjson.Parse(input).String()
	} else {
		request.Arguments = input
	}
	if r.guarded {
		request.Withhold = func(tool trace.Tool) string {
			obstacle = r.guard(step, tool, input)
			return obstacle
		}
	}
	if obstacle == "" {
		if call := r.harness.Call(ctx, request); obstacle == "" {
			return &call
		}
	}
	r.harness.Log.Note(trace.Note{Kind: trace.Skipped, Server: target.Server, Tool: target.Target, Step: request.Step, Text: obstacle})
	return nil
}

func approves(step *scenario.Step) bool { return step.Approve.V || !step.Approve.Set() }

// input returns what the step sends, with captured values and, for a live
// server, real secrets filled in.
func (r *round) input(step *scenario.Step, server string) (input, obstacle string) {
	input, missing := step.Filled(r.values)
	if missing != "" {
		return "", fmt.Sprintf("no earlier result gave a value for {{%s}}", missing)
	}
	if !r.config.Server(server).Live() {
		return input, ""
	}
	if answers := step.Node.Get("answers"); answers != nil && redact.HasPlaceholder(string(answers.JSON())) {
		return "", "a redacted value among its answers cannot go to a live server"
	}
	if !redact.HasPlaceholder(input) {
		return input, ""
	}
	input, unknown := r.secrets.Refill(input, r.environment())
	if len(unknown) > 0 {
		return "", "a redacted value cannot go to a live server; the environment lacks " + strings.Join(unknown, ", ")
	}
	return input, ""
}

// guard says why a step may not call a tool, unless that is harmless or the user allows it.
func (r *round) guard(step *scenario.Step, tool trace.Tool, arguments string) (obstacle string) {
	server, rules := r.targets[step].Server, r.policies[r.profile]
	d := rules.Decide(server, tool)
	neverSent := d.Action == policy.Deny || d.Action == policy.Ask && !approves(step)
	mayWrite := r.suite.opts.MayWrite
	if !r.config.Server(server).Live() || neverSent || rules.ReadOnly(server, tool) || r.suite.opts.AllowWrites ||
		mayWrite != nil && mayWrite(trace.ToolName(server, tool.Name), r.redactor().Text(arguments)) {
		return ""
	}
	return "the tool is not read-only; pass --allow-writes to send it to a live server"
}

// listed returns a tool's definition, or just its name if its server lists none.
func (r *round) listed(ctx context.Context, server, name string) trace.Tool {
	for _, catalog := range r.catalogs(ctx) {
		for _, tool := range catalog.Tools {
			if catalog.Server == server && tool.Name == name {
				return tool
			}
		}
	}
	return trace.Tool{Name: name}
}

func (r *round) capture(step *scenario.Step, call *trace.Call) {
	if len(step.Capture) == 0 || call == nil {
		return
	}
	document := score.Document(call)
	for _, c := range step.Capture {
		if value, ok := c.V.Select(document); ok && call.Outcome == step.Expect.Wanted() {
			r.values[c.Key] = value
		} else {
			delete(r.values, c.Key)
		}
	}
}
