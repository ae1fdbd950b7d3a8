package gateway

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/harness"
	"github.com/mcpbench/mcpbench/internal/mcp/client"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const (
	ambiguous = "the message gives a key twice, or in two letter cases, so it has no one meaning"
	needsName = "a call needs a name, and its arguments as an object"
)

// A call is one use of a tool, a prompt, a resource or a task. With a modern client it spans several requests, as
// each question ends one and the answer comes in the next.
type call struct {
	name, arguments string
	first           *request
	// request is the one that waits for the result, or nil while a question is out.
	request atomic.Pointer[request]
	// outlivesRequest marks a stand-in for a call, which only asks a legacy client.
	outlivesRequest bool
	// turn is held through each question.
	turn sync.Mutex
}

func (r *request) callTool() {
	name, arguments := r.Params.Get("name"), r.Params.Get("arguments")
	if r.c.g.opts.Defer && name.Str == deferredCall {
		if inner, _ := wire.Parse(wire.NewRequest("0", deferredCall, arguments.Raw)); inner[0].Ambiguous {
			r.refuse(mcp.INVALID_REQUEST, arguments.Get("name").Str, ambiguous)
			return
		}
		name, arguments = arguments.Get("name"), arguments.Get("arguments")
	}
	switch {
	case name.Type != gjson.String:
		r.turnDown(needsName)
	case r.c.g.opts.Defer && name.Str == deferredSearch:
		r.run(func(ctx context.Context) { r.search(ctx, arguments) })
	default:
		r.beginCall(name.Str, arguments, (*call).callTool)
	}
}

// beginCall starts a call, or goes on with the one that a modern request repeats.
func (r *request) beginCall(name string, arguments gjson.Result, run func(*call, context.Context)) {
	if arguments.Type == gjson.Null {
		arguments = gjson.Parse("{}")
	}
	switch state := r.Params.Get("requestState"); {
	case !arguments.IsObject():
		r.turnDown(needsName)
	case state.Exists():
		r.resume(state.Str, name, arguments.Raw)
	default:
		r.run(func(ctx context.Context) {
			k := &call{name: name, arguments: arguments.Raw, first: r}
			k.request.Store(r)
			run(k, ctx)
		})
	}
}

// turnDown answers a call that names nothing callable. Inside call_tool that is
// the model's mistake, so the model must get to read it.
func (r *request) turnDown(message string) {
	if r.c.g.opts.Defer && r.Target() == deferredCall {
		r.failTool(message)
	} else {
		r.fail(mcp.INVALID_PARAMS, message)
	}
}

// refuse turns down a request that never reaches the harness, and logs it.
func (r *request) refuse(code int, name, why string) {
	server, target := split(name)
	r.logRefusal(server, target, why)
	r.fail(code, why)
}

func (r *request) logRefusal(server, target, why string) {
	h := &r.c.g.opts.Harness
	now := h.Clock.Now()
	h.Log.Call(trace.Call{
		Server: server, Method: r.Method, Target: target, Params: r.Params.Raw, Start: now, End: now,
		Outcome: trace.Denied, Reason: why, Decision: &trace.Decision{Action: policy.Deny, Rule: why},
	})
}

func (k *call) callTool(ctx context.Context) {
	first := k.first
	t, err := first.set.resolve(ctx, k.name)
	if err == nil && t.Definition == nil { // it may be new; a known tool is not worth a listing before each call
		first.set.h.RelistExpired()
		t, err = first.set.resolve(ctx, k.name)
	}
	if err != nil {
		first.logRefusal(t.server, t.Name, err.Error())
		first.turnDown(err.Error())
		return
	}
	req := harness.Request{Server: t.server, Target: t.Name, Arguments: k.arguments}
	done := k.sendAsTaskIfDue(ctx, req, t)
	if done.Result != "" {
		done.Result = first.toolResult(ctx, first.set.server(t.server), done.Result)
	}
	k.finish(&done)
}

// toolResult returns a server's result of a tool as the client is to get it.
func (r *request) toolResult(ctx context.Context, u *upstream, result string) string {
	result = r.set.offerLinks(ctx, u, r.c.tasks.offer(u, result), "content")
	if r.Stateless {
		return result
	}
	return legacyResult(result)
}

// send makes a governed call, whose progress and questions go to the client.
func (k *call) send(ctx context.Context, req harness.Request) trace.Call {
	first := k.first
	req.Meta, req.Asker = first.callersMeta(), first.c.id
	if first.Stateless && first.c.g.opts.Shared { // nothing says which requests are one client's
		req.Asker = first.c.g.askers.Add(1)
	}
	if first.ProgressToken() != "" {
		req.Progress = k.progress
	}
	if first.canAsk() {
		req.Approve = func(d trace.Decision) bool { return k.approve(ctx, trace.ToolName(req.Server, req.Target), d) }
	}
	req.Answer = func(method, params string) string { return k.answer(ctx, first.set.server(req.Server), method, params) }
	return first.set.h.Call(ctx, req)
}

func (k *call) finish(done *trace.Call) {
	k.turn.Lock() // if a question is out, the result goes to the request that answers it
	defer k.turn.Unlock()
	if r := k.request.Load(); r != nil {
		r.finish(done)
	}
}

func (k *call) progress(m wire.Message) {
	if r := k.request.Load(); r != nil && r.ProgressToken() != "" {
		params, _ := sjson.SetRaw(m.Params.Raw, "progressToken", r.ProgressToken()) // the path is valid
		r.Notify(m.Method, params)
	}
}

// finish passes on what the server answered, or says why there is no answer.
func (r *request) finish(done *trace.Call) {
	switch done.Outcome {
	case trace.OK, trace.ToolError:
		r.Succeed(done.Result)
		return
	case trace.Error, trace.Miss:
		if done.Error != "" {
			r.FailWith(r.errorOfEra(done.Error))
			return
		}
	}
	message := fmt.Sprintf("mcpbench: %s: %s: %s", done.Name(), done.Outcome, done.Reason)
	switch sent := done.RequestID != ""; {
	case done.Outcome == trace.Denied, !sent && (done.Outcome == trace.Error || done.Outcome == trace.Miss):
		r.turnDown(message)
	case r.Method != trace.CallTool:
		r.fail(mcp.INTERNAL_ERROR, message)
	case done.Outcome == trace.Refused && !r.canAsk():
		r.failTool(fmt.Sprintf("%s (%s). This host offers no elicitation; its user can approve ahead with serve --approve %s",
			message, done.Decision.Rule, done.Name()))
	case sent && done.Outcome != trace.Limited && !client.TurnedDown(done) && done.Decision.Class != policy.Read:
		r.failTool(message + ". The call was sent, and may have taken effect.")
	default:
		r.failTool(message)
	}
}
