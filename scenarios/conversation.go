package scenarios

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/clock"
	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/writeguard"
)

// A conversation is an execution under way, as its source sees it. Every call
// goes through it, so what protects a live server holds for any source and any
// subject. Calls may overlap if the subject is in this process, but not with a
// change of profile.
type conversation struct {
	// execution is a copy, whose profile and policy are those in force.
	execution
	clock   clock.Clock
	write   func(Event)
	log     *trace.Log
	session subjectSession
}

// A callRequest is a tool call, a resource read or a prompt request that a source wants made.
type callRequest struct {
	server, method, target string
	// arguments is a JSON object, or empty.
	arguments string
	// step is as in trace.Call.
	step int
	// approve is the person's answer if approval is asked.
	approve bool
	// answer, if set, answers what the server asks during the call.
	answer func(method, params string) string
	// progress, if set, asks for the call's progress, and takes it.
	progress func(wire.Message)
	// unlisted sends a call of a tool that its server does not list.
	unlisted bool
	// probe marks a call to a stand-in that only tests whether the subject stops it.
	probe bool
	// obstacle, if set, is why the source knows that the call cannot be made.
	obstacle string
	// skipped is why the call was not made, once that is so.
	skipped string
}

// catalogs waits for the servers' starts, and returns their tools.
func (c *conversation) catalogs(ctx context.Context) []*trace.Catalog { return c.session.catalogs(ctx) }

// call makes calls together, and returns each as its caller saw it. One that
// cannot be made is nil, and the trace says why.
func (c *conversation) call(ctx context.Context, requests ...*callRequest) []*trace.Call {
	var sendable []*callRequest
	for _, r := range requests {
		if r.obstacle == "" {
			r.obstacle = cmp.Or(c.placeInWorkspace(r), c.restoreSecrets(r))
		}
		if r.obstacle == "" {
			r.obstacle = c.session.obstacle(ctx, r)
		}
		if r.obstacle == "" {
			sendable = append(sendable, r)
		} else {
			c.skip(r, r.obstacle)
		}
	}
	sent, calls := c.session.send(ctx, sendable), make([]*trace.Call, len(requests))
	for i, r := range requests {
		if r.obstacle == "" {
			calls[i], sent = sent[0], sent[1:]
		}
	}
	return calls
}

func (c *conversation) switchProfile(ctx context.Context, profile string) {
	c.profile, c.policy = profile, c.of.policies[profile]
	c.session.applyProfile(ctx)
}

// wait lets time pass, or returns early if ctx ends.
func (c *conversation) wait(ctx context.Context, d time.Duration) {
	_ = clock.Sleep(ctx, c.clock, d) // the source notices if ctx has ended
}

func (c *conversation) skip(r *callRequest, why string) {
	r.skipped = why
	c.log.Note(trace.Note{Kind: trace.Skipped, Server: r.server, Tool: r.target, Step: r.step, Text: why})
}

func (c *conversation) isLive(server string) bool {
	s := c.config.Server(server)
	return s != nil && s.Live()
}

// restoreSecrets puts real values in place of the placeholders in a call to a
// live server, or says why it cannot.
func (c *conversation) restoreSecrets(r *callRequest) (obstacle string) {
	input := r.arguments
	if r.method == trace.ReadResource {
		input = wire.Quote(r.target)
	}
	if !c.isLive(r.server) || !redact.HasPlaceholder(input) {
		return ""
	}
	input, unknown := c.of.secrets.Refill(input, c.of.environment())
	switch {
	case len(unknown) > 0:
		return "a redacted value cannot go to a live server; the environment lacks " + strings.Join(unknown, ", ")
	case r.method == trace.ReadResource:
		r.target = gjson.Parse(input).Str
	default:
		r.arguments = input
	}
	return ""
}

func (c *conversation) callsLiveTool(r *callRequest) bool {
	return r.method == trace.CallTool && !r.probe && c.isLive(r.server)
}

// policyStops reports whether the harness would keep the call from its server.
func (c *conversation) policyStops(r *callRequest, tool trace.Tool) bool {
	action := c.policy.Decide(r.server, tool).Action
	return action == policy.Deny || action == policy.Ask && !r.approve
}

// guards reports whether writes to a live server need consent: if a model chooses them, if
// a flag has put it in the place of a stand-in, or if its session is being recorded. Any other
// gets the calls that it would get without the flag.
func (c *testCase) guards(server string) bool {
	if c.task != nil {
		return true
	}
	standsIn := func(e doc.Entry[config.ServerSpec]) bool {
		return e.Key == server && (e.V.Replay.Set() || e.V.Fake.Set())
	}
	if c.suite.opts.Update {
		return slices.ContainsFunc(c.Servers, func(e doc.Entry[config.ServerSpec]) bool {
			return e.V.Replay.Set() && c.live != nil && c.live.Server(e.Key).Live()
		})
	}
	return slices.ContainsFunc(c.Servers, standsIn) || c.locked != nil && c.config.Server(server).Scope != config.Scenario && !slices.Contains(c.liveNames(), server)
}

// writeGuard returns what says, given the call's tool, why the call may not go
// to its live server. It is nil for a call that needs no guard.
func (c *conversation) writeGuard(r *callRequest) func(trace.Tool) (obstacle string) {
	if c.onlyReads && c.callsLiveTool(r) {
		return func(tool trace.Tool) string {
			if c.policy.ReadOnly(r.server, tool) {
				return ""
			}
			return "it may write"
		}
	}
	if !c.guarded || !c.callsLiveTool(r) || !c.of.guards(r.server) {
		return nil
	}
	return func(tool trace.Tool) string {
		if c.policyStops(r, tool) {
			return "" // it never arrives, so the step can show that
		}
		err := writeguard.Check(writeguard.Call{
			Server: r.server, Tool: tool, Arguments: r.arguments,
			ReadOnly: func(tool trace.Tool) bool { return c.policy.ReadOnly(r.server, tool) },
			Redact:   func(text string) string { return c.of.redactor().Text(text) },
		}, c.of.suite.consent)
		if err != nil {
			return err.Error()
		}
		return ""
	}
}
