package gateway

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A request is a client's request, and the connection that it came on.
type request struct {
	*server.Request
	c *conn
	// set is the client's servers. It is nil until findServers has succeeded.
	set *serverSet
}

// methods holds what serves each request that needs the servers.
var methods = map[string]func(*request, context.Context){
	"server/discover":          (*request).discover,
	"subscriptions/listen":     (*request).listen,
	"logging/setLevel":         (*request).setLogLevel,
	"tools/list":               (*request).listTools,
	"prompts/list":             (*request).listPrompts,
	"resources/list":           (*request).listResources,
	"resources/templates/list": (*request).listResources,
	"resources/subscribe":      (*request).subscribe,
	"resources/unsubscribe":    (*request).unsubscribe,
	"completion/complete":      (*request).complete,
	"tasks/list":               (*request).listTasks,
}

func (r *request) serve() {
	if r.Type != wire.Request {
		r.notified()
		return
	}
	switch problem, serve := r.Problem(), methods[r.Method]; {
	case r.Ambiguous:
		r.refuse(mcp.INVALID_REQUEST, r.Target(), ambiguous)
	case problem != nil:
		r.Refuse(problem)
	case r.Method == trace.CallTool:
		r.callTool()
	case r.Method == trace.GetPrompt:
		r.beginCall(r.Target(), r.Params.Get("arguments"), (*call).getPrompt)
	case r.Method == trace.ReadResource:
		r.beginCall(r.Target(), gjson.Result{}, (*call).readResource)
	case r.Method == getTask, r.Method == taskResult, r.Method == cancelTask, r.Method == updateTask:
		r.beginCall(r.Params.Get("taskId").Str, gjson.Result{}, (*call).useTask)
	case r.Method == "initialize":
		r.initialize()
	case r.Method == "ping":
		r.Succeed("{}")
	case serve == nil:
		r.Refuse(server.UnknownMethod)
	case strings.HasSuffix(r.Method, "/list") && r.Params.Get("cursor").Type != gjson.Null:
		r.fail(mcp.INVALID_PARAMS, "the list has only one page")
	default:
		r.run(func(ctx context.Context) { serve(r, ctx) })
	}
}

// initialize blocks, so a client that sends on without waiting still gets this answer first.
func (r *request) initialize() {
	if r.c.hello.CompareAndSwap(nil, r) {
		defer close(r.c.greeted)
	}
	if r.findServers() {
		r.Succeed(r.identity(r.c.g.life).Initialize(r.Params.Get("protocolVersion").Str))
	}
}

func (r *request) discover(ctx context.Context) {
	r.Succeed(r.identity(ctx).Discover(mcp.LATEST_PROTOCOL_VERSION))
	r.c.g.release(r.set) // a probe may declare less than the requests that follow it
}

// findServers sets r.set, or else fails the request.
func (r *request) findServers() bool {
	c, declared, probe := r.c, r.Capabilities(), r.Method == "server/discover"
	if latest := c.latest.Load(); latest != nil && latest.declared == declared.Raw && latest.stateless == r.Stateless && !probe {
		r.set = latest.set
		return true
	}
	set, err := c.g.acquire(r.relayedOf(declared))
	if err != nil {
		r.fail(mcp.INTERNAL_ERROR, err.Error())
		if c.g.Err() != nil {
			c.Exit(&wire.Exit{Code: 2})
		}
		return false
	}
	r.set = set
	if !probe {
		c.sets.Store(set, nil)
		c.latest.Store(&chosenSet{strings.Clone(declared.Raw), r.Stateless, set})
	}
	return true
}

// run serves a request that may wait. The gateway's Close waits for it.
func (r *request) run(serve func(context.Context)) {
	g := r.c.g
	if !g.beginWork() {
		r.fail(mcp.INTERNAL_ERROR, errClosing.Error())
		return
	}
	started := r.Go(func(ctx context.Context) {
		defer g.work.Done()
		if r.findServers() {
			serve(ctx)
		}
	})
	if !started {
		g.work.Done()
	}
}

func (r *request) fail(code int, message string) { r.Fail(code, r.c.g.opts.Redactor.Text(message)) }

// failTool answers with a failure that the model gets to read.
func (r *request) failTool(message string) {
	r.Succeed(wire.ToolFailure(r.c.g.opts.Redactor.Text(message)))
}

// callersMeta returns the members of _meta that are not the protocol's own, or nothing.
func (r *request) callersMeta() string {
	var members []string
	r.Meta.ForEach(func(key, value gjson.Result) bool {
		name := strings.ToLower(key.Str)
		if key.Raw != "" && name != "progresstoken" && !strings.HasPrefix(name, "io.modelcontextprotocol/") {
			members = append(members, key.Str, value.Raw)
		}
		return true
	})
	if members == nil {
		return ""
	}
	return wire.Object(members...)
}

func (r *request) listTools(ctx context.Context) {
	var tools []*tool
	var late string
	if !r.c.g.opts.Defer {
		tools, late = r.set.offered(ctx)
	}
	result := listing(tools, r.c.g.opts.Defer, r.Stateless)
	if late != "" {
		result = wire.Merge(result, wire.Object("_meta", wire.Object(trace.StartingKey, wire.Quote(late))))
	}
	r.Succeed(result)
}
