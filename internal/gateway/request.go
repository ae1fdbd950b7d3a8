package gateway

import (
	"context"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/version"
)

// A request is a client's request, and the connection that it came on.
type request struct {
	*server.Request
	c *conn
}

func (r *request) serve() {
	if r.Type != wire.Request {
		return
	}
	switch problem := r.Problem(); {
	case r.Ambiguous:
		r.refuse(mcp.INVALID_REQUEST, r.Target(), ambiguous)
	case problem != nil:
		r.Refuse(problem)
	case r.Method == "tools/call":
		r.callTool()
	case r.Method == "tools/list":
		r.run(r.listTools)
	case r.Method == "initialize":
		// A client that sends on without waiting still gets this answer first.
		r.Succeed(r.c.g.identity(r.c.g.life).Initialize(r.Params.Get("protocolVersion").Str))
	case r.Method == "server/discover":
		r.run(func(ctx context.Context) { r.Succeed(r.c.g.identity(ctx).Discover(mcp.LATEST_PROTOCOL_VERSION)) })
	case r.Method == "subscriptions/listen":
		r.SubscribeToTools(!r.c.g.opts.Defer)
	case r.Method == "ping":
		r.Succeed("{}")
	default:
		r.Refuse(server.UnknownMethod)
	}
}

// run serves a request that may wait. The gateway's Close waits for it.
func (r *request) run(serve func(context.Context)) {
	g := r.c.g
	if !g.beginWork() {
		r.fail(mcp.INTERNAL_ERROR, "mcpbench is closing")
		return
	}
	started := r.Go(func(ctx context.Context) {
		defer g.work.Done()
		serve(ctx)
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

func (g *Gateway) identity(ctx context.Context) server.Identity {
	return server.Identity{
		Info:         wire.Object("name", `"mcpbench"`, "version", wire.Quote(version.String())),
		Capabilities: wire.Object("tools", wire.Object("listChanged", strconv.FormatBool(!g.opts.Defer))),
		Instructions: wire.Optional(instructionsOf(g.indexes(ctx, helloWait))),
	}
}

func (r *request) listTools(ctx context.Context) {
	if r.Params.Get("cursor").Type != gjson.Null {
		r.fail(mcp.INVALID_PARAMS, "the list has only one page")
		return
	}
	var tools []*tool
	if !r.c.g.opts.Defer {
		tools = r.c.g.offered(ctx)
	}
	r.Succeed(listing(tools, r.c.g.opts.Defer))
}
