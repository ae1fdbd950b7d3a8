package fakes

import (
	"fmt"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A call is a request that a fake is answering.
type call struct {
	*server.Request
	server *Server

	reply  *reply
	values values
}

func (k *call) serve() {
	if k.Type != wire.Request {
		return
	}
	if problem := k.problem(); problem != nil {
		k.Refuse(problem)
		return
	}
	spec := k.server.spec
	hasResources, hasPrompts := len(spec.resources.items) > 0, len(spec.prompts.items) > 0
	switch {
	case k.Method == trace.CallTool:
		k.use(&spec.tools, "tool")
	case k.Method == "tools/list":
		k.list(&spec.tools, "tools")
	case k.Method == "resources/read" && hasResources:
		k.use(&spec.resources, "resource")
	case k.Method == "resources/list" && hasResources:
		k.list(&spec.resources, "resources")
	case k.Method == "resources/templates/list" && hasResources:
		k.list(&collection{}, "resourceTemplates")
	case k.Method == "prompts/get" && hasPrompts:
		k.use(&spec.prompts, "prompt")
	case k.Method == "prompts/list" && hasPrompts:
		k.list(&spec.prompts, "prompts")
	case k.Method == "initialize" && server.IsLegacy(spec.protocol):
		k.Succeed(spec.identity.Initialize(spec.protocol))
	case k.Method == "initialize":
		k.Succeed(spec.identity.Initialize(k.Params.Get("protocolVersion").Str))
	case k.Method == "server/discover" && spec.speaksLegacy():
		k.Succeed(spec.identity.Discover(mcp.ValidProtocolVersions...))
	case k.Method == "server/discover":
		k.Succeed(spec.identity.Discover(mcp.LATEST_PROTOCOL_VERSION))
	case k.Method == "subscriptions/listen":
		k.SubscribeToTools(spec.changes)
	case k.Method == "ping":
		k.Succeed("{}")
	default:
		k.Refuse(server.UnknownMethod)
	}
}

// problem also refuses a request of an era that the fake does not speak.
func (k *call) problem() *server.Problem {
	switch spec := k.server.spec; {
	case !spec.speaksModern():
		k.AsLegacy()
	case !spec.speaksLegacy() && !k.Stateless:
		return server.UnsupportedVersion(k.Params.Get("protocolVersion").Str)
	}
	return k.Problem()
}

func (k *call) list(of *collection, key string) {
	if result, ok := k.server.page(of, key, k.Params.Get("cursor")); ok {
		k.succeed(result)
	} else {
		k.Fail(mcp.INVALID_PARAMS, "invalid cursor")
	}
}

// use answers a tool call, a resource read or a prompt request.
func (k *call) use(of *collection, noun string) {
	name := k.Target()
	it := k.server.find(of, name)
	if it == nil {
		code := mcp.INVALID_PARAMS
		if noun == "resource" && !k.Stateless {
			code = mcp.RESOURCE_NOT_FOUND
		}
		k.Fail(code, fmt.Sprintf("unknown %s %q", noun, name))
		return
	}
	k.values.args = k.Params.Get("arguments")
	if k.values.args.Type == gjson.Null {
		k.values.args = gjson.Parse("{}")
	}
	for _, argument := range it.required {
		if !k.values.args.Get(gjson.Escape(argument)).Exists() {
			k.Fail(mcp.INVALID_PARAMS, fmt.Sprintf("the argument %q is missing", argument))
			return
		}
	}
	if state := k.Params.Get("requestState"); k.Stateless && state.Exists() {
		k.resume(it, state.Str)
		return
	}
	i := k.server.choose(it, k.values.args)
	if i < 0 {
		k.Fail(wire.CodeMiss, fmt.Sprintf("no reply of the fake's tool %q is left that fits %s", name, k.values.args.Get("@ugly").Raw))
		return
	}
	k.reply = it.replies[i]
	if k.reply.ask != nil {
		k.ask(i)
	} else {
		k.work()
	}
}

// ask puts a reply's question: in a result to a modern client, which then
// calls again, and in a request to a legacy one.
func (k *call) ask(replyIndex int) {
	q := k.reply.ask
	params := k.values.fill(q.params, false)
	switch {
	case !k.Capabilities().Get(q.capability).Exists():
		k.succeed(wire.ToolFailure("the client did not declare the capability " + q.capability))
	case k.Stateless:
		k.succeed(server.InputRequired("answer", q.method, params, strconv.Itoa(replyIndex)))
	default:
		k.Ask("", func(id string) []byte { return wire.NewRequest(id, q.method, params) }, k.answered)
	}
}

func (k *call) answered(response *wire.Message) {
	switch {
	case response == nil:
	case response.Error.Exists():
		k.succeed(wire.ToolFailure("the client did not answer: " + response.Error.Get("message").Str))
	default:
		k.values.answer = response.Result
		k.work()
	}
}

// resume takes up the reply that asked a modern client its question.
func (k *call) resume(it *item, state string) {
	i, err := strconv.Atoi(state)
	if err != nil || i < 0 || i >= len(it.replies) || it.replies[i].ask == nil {
		k.Fail(mcp.INVALID_PARAMS, "invalid requestState")
		return
	}
	k.reply, k.values.answer = it.replies[i], k.Params.Get("inputResponses.answer")
	if k.values.answer.Exists() {
		k.work()
	} else {
		k.ask(i)
	}
}

// work takes the reply's time, in equal stages with progress between them.
func (k *call) work() {
	stages, token := 1, k.ProgressToken()
	if token != "" {
		stages += k.reply.progress
	}
	progress := func(stage int) {
		k.Notify("notifications/progress", wire.Object("progressToken", token, "progress", strconv.Itoa(stage), "total", strconv.Itoa(stages-1)))
	}
	if k.reply.after == 0 {
		for stage := 1; stage < stages; stage++ {
			progress(stage)
		}
		k.finish()
		return
	}
	clock := k.server.clock
	end, each := clock.Now()+k.reply.after, k.reply.after/time.Duration(stages)
	var schedule func(stage int)
	schedule = func(stage int) {
		k.After(end-each*time.Duration(stages-stage)-clock.Now(), func() {
			if stage == stages {
				k.finish()
				return
			}
			progress(stage)
			schedule(stage + 1)
		})
	}
	schedule(1)
}

func (k *call) finish() {
	k.server.relist(k.reply.listed)
	if k.reply.failure != "" {
		k.FailWith(k.values.fill(k.reply.failure, false))
	} else {
		k.succeed(k.reply.render(k.values))
	}
}

// succeed names the server in a modern result.
func (k *call) succeed(result string) {
	if k.Stateless {
		result = wire.Merge(result, k.server.spec.meta)
	}
	k.Succeed(result)
}
