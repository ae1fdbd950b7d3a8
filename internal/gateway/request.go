package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/version"
)

// A request is a client's request, until it is answered or cancelled.
type request struct {
	*wire.Message
	c        *conn
	exchange uint64
	key      requestKey
	batch    *wire.Batch
	meta     meta
	// cancel ends the work on it. It is set while the request is open.
	cancel   context.CancelCauseFunc
	answered atomic.Bool
}

// meta is what the gateway reads of a request's _meta, and the rest.
type meta struct {
	// version is empty unless the request is modern.
	version, progressToken string
	capabilities           gjson.Result
	others                 string
}

func readMeta(object gjson.Result) (m meta) {
	var others []string
	object.ForEach(func(key, value gjson.Result) bool {
		switch name := strings.ToLower(key.Str); {
		case key.Str == mcp.MetaKeyProtocolVersion:
			m.version = value.String()
		case key.Str == mcp.MetaKeyClientCapabilities:
			m.capabilities = value
		case key.Str == "progressToken":
			m.progressToken = value.Raw
		case key.Raw != "" && name != "progresstoken" && !strings.HasPrefix(name, "io.modelcontextprotocol/"):
			others = append(others, key.Raw+":"+value.Raw)
		}
		return true
	})
	if len(others) > 0 {
		m.others = "{" + strings.Join(others, ",") + "}"
	}
	return m
}

func (c *conn) newRequest(m *wire.Message, exchange uint64, b *wire.Batch) *request {
	r := &request{Message: m, c: c, exchange: exchange, key: requestKey{id: m.ID}, batch: b, meta: readMeta(m.Params.Get("_meta"))}
	if r.modern() {
		r.key.exchange = exchange
	}
	b.Expect()
	return r
}

func (r *request) modern() bool { return r.meta.version != "" }

// answer sends the request's one answer. With nil, it gets none.
func (r *request) answer(data []byte) {
	if r.answered.Swap(true) {
		return
	}
	c := r.c
	c.mu.Lock()
	if c.open[r.key] == r {
		delete(c.open, r.key)
	}
	c.mu.Unlock()
	c.deliver(r.batch, r.exchange, data)
}

func (r *request) succeed(result string) {
	if r.modern() && strings.HasPrefix(result, "{") && !gjson.Get(result, "resultType").Exists() {
		result = wire.Merge(result, `{"resultType":"complete"}`)
	}
	r.answer(wire.NewResult(r.ID, result))
}

func (r *request) fail(code int, message string) {
	r.answer(wire.NewError(cmp.Or(r.ID, "null"), code, r.c.g.opts.Redactor.Text(message), ""))
}

// failTool answers with a failure that the model gets to read.
func (r *request) failTool(message string) {
	r.succeed(wire.Merge(textResult(r.c.g.opts.Redactor.Text(message)), `{"isError":true}`))
}

func textResult(text string) string {
	return `{"content":[` + wire.TextBlock(text) + "]}"
}

func (r *request) notify(method, params string) {
	if !r.answered.Load() {
		r.c.send(wire.NewRequest("", method, params), r.exchange)
	}
}

// The tools depend on the user's policy, and may change at any time.
const uncached = `{"ttlMs":0,"cacheScope":"private"}`

func (r *request) serve() {
	switch {
	case r.Type == wire.Invalid && !wire.Valid([]byte(r.Raw)):
		r.fail(mcp.PARSE_ERROR, "the message is not JSON")
	case r.Type == wire.Invalid:
		r.fail(mcp.INVALID_REQUEST, "the message is not a JSON-RPC request")
	case r.Ambiguous:
		r.refuse(mcp.INVALID_REQUEST, r.Target(), ambiguous)
	case r.modern() && r.meta.version != mcp.LATEST_PROTOCOL_VERSION:
		r.answer(wire.NewError(r.ID, mcp.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version",
			fmt.Sprintf(`{"supported":[%q],"requested":%s}`, mcp.LATEST_PROTOCOL_VERSION, wire.Quote(r.meta.version))))
	case r.Method == "tools/call":
		r.callTool()
	case r.Method == "tools/list":
		r.c.run(r, r.listTools)
	case r.Method == "initialize" && !r.modern():
		r.initialize()
	case r.Method == "ping" && !r.modern():
		r.succeed("{}")
	case r.Method == "server/discover" && r.modern():
		r.c.run(r, r.discover)
	case r.Method == "subscriptions/listen" && r.modern():
		r.c.run(r, r.listen)
	default:
		r.fail(mcp.METHOD_NOT_FOUND, "Method not found")
	}
}

func serverInfo() string { return `{"name":"mcpbench","version":` + wire.Quote(version.String()) + "}" }

// hello is what both eras say of the server.
func (g *Gateway) hello(ctx context.Context) string {
	hello := fmt.Sprintf(`{"capabilities":{"tools":{"listChanged":%t}}}`, !g.opts.Defer)
	if text := g.instructions(ctx); text != "" {
		return wire.Merge(hello, `{"instructions":`+wire.Quote(text)+"}")
	}
	return hello
}

// initialize answers before the next message is read, so that a client which
// sends on without waiting still gets this answer first.
func (r *request) initialize() {
	c, revision := r.c, r.Params.Get("protocolVersion").Str
	if !slices.Contains(mcp.ValidProtocolVersions, revision) || mcp.IsModernProtocol(revision) {
		revision = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	}
	c.mu.Lock()
	c.elicits = elicits(r.Params.Get("capabilities"))
	c.mu.Unlock()
	r.succeed(wire.Merge(`{"protocolVersion":"`+revision+`","serverInfo":`+serverInfo()+"}", c.g.hello(c.life)))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.initialized = true
}

func (r *request) discover(ctx context.Context) {
	own := fmt.Sprintf(`{"supportedVersions":[%q],"_meta":{%q:%s}}`, mcp.LATEST_PROTOCOL_VERSION, mcp.MetaKeyServerInfo, serverInfo())
	r.succeed(wire.Merge(wire.Merge(own, uncached), r.c.g.hello(ctx)))
}

func (r *request) listTools(ctx context.Context) {
	if r.Params.Get("cursor").Type != gjson.Null {
		r.fail(mcp.INVALID_PARAMS, "the list has only one page")
		return
	}
	definitions := []string{host.SearchTool, host.CallTool}
	if !r.c.g.opts.Defer {
		definitions = nil
		for _, t := range r.c.g.offered(ctx) {
			definitions = append(definitions, t.definition())
		}
	}
	list := `{"tools":[` + strings.Join(definitions, ",") + "]}"
	if r.modern() {
		list = wire.Merge(list, uncached)
	}
	r.succeed(list)
}

func (r *request) subscription() string {
	return fmt.Sprintf(`{"_meta":{%q:%s}}`, mcp.MetaKeySubscriptionID, r.ID)
}

func (r *request) listen(ctx context.Context) {
	c, granted := r.c, "{}"
	wanted := r.Params.Get("notifications.toolsListChanged").Bool() && !c.g.opts.Defer
	if wanted {
		granted = `{"toolsListChanged":true}`
	}
	// Under the lock, no change can overtake the acknowledgement or slip in after it.
	c.announcing.Lock()
	r.notify("notifications/subscriptions/acknowledged", wire.Merge(r.subscription(), `{"notifications":`+granted+"}"))
	if wanted {
		c.listening = append(c.listening, r)
	}
	c.announcing.Unlock()
	select {
	case <-ctx.Done():
	case <-c.left:
	}
	c.announcing.Lock()
	c.listening = slices.DeleteFunc(c.listening, func(other *request) bool { return other == r })
	c.announcing.Unlock()
	r.succeed(r.subscription())
}
