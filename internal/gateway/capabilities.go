package gateway

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/version"
)

const tasksExtension = `extensions.io\.modelcontextprotocol/tasks`

// relayed holds the paths of the client's capabilities that servers may be told
// of, since the gateway can pass on what they allow.
var relayed = []string{
	"elicitation", "elicitation.url", "sampling", "sampling.tools", "sampling.context", "roots",
	"tasks.requests.sampling.createMessage", "tasks.requests.elicitation.create", tasksExtension,
}

// Capabilities returns the most that a gateway may tell a server of. A listing
// with these has every tool that any client could be offered.
func Capabilities() (c mcp.ClientCapabilities) {
	all := `{"elicitation":{"form":{}}}`
	for _, path := range relayed[1:] {
		all, _ = sjson.SetRaw(all, path, "{}") // the paths are valid
	}
	_ = json.Unmarshal([]byte(all), &c) // and so is the JSON
	return c
}

// relayedOf returns what servers are told of a client's capabilities, in one
// spelling for all clients that can do the same.
func (r *request) relayedOf(declared gjson.Result) string {
	told := "{}"
	for _, path := range relayed {
		switch {
		case !declared.Get(path).IsObject():
		case path == "roots" && r.c.g.opts.Shared: // one client's would hold for all
		case strings.HasPrefix(path, "tasks.") && r.Stateless, path == tasksExtension && !r.Stateless:
		default:
			told, _ = sjson.SetRaw(told, path, "{}") // the paths are valid
		}
	}
	if declared.Get("elicitation.url").IsObject() && declared.Get("elicitation.form").IsObject() {
		told, _ = sjson.SetRaw(told, "elicitation.form", "{}")
	}
	if gjson.Get(told, "roots").Exists() && declared.Get("roots.listChanged").Bool() {
		told, _ = sjson.Set(told, "roots.listChanged", true)
	}
	return told
}

// canAnswer reports whether the client can be put a server's request.
func (r *request) canAnswer(method, params string) bool {
	declared := r.Capabilities()
	switch {
	case !r.Stateless && r.Batched():
		return false
	case method == elicit && gjson.Get(params, "mode").Str == "url":
		return declared.Get("elicitation.url").IsObject()
	case method == elicit:
		modes := declared.Get("elicitation")
		return modes.IsObject() && (modes.Get("form").Exists() || !modes.Get("url").Exists())
	case method == "sampling/createMessage":
		return declared.Get("sampling").IsObject()
	case method == "roots/list":
		return declared.Get("roots").IsObject() && !r.c.g.opts.Shared
	case method == getTask, method == taskResult, method == cancelTask:
		return declared.Get("tasks.requests").IsObject() && !r.Stateless
	}
	return false
}

// identity offers what any server has, or may have once it has started.
func (r *request) identity(ctx context.Context) server.Identity {
	set := r.set
	instructions := instructionsOf(set.indexes(ctx, helloWait))
	offered := wire.Object("tools", wire.Object("listChanged", strconv.FormatBool(!set.g.opts.Defer)))
	offer := func(has bool, path, value string) {
		if has {
			offered, _ = sjson.SetRaw(offered, path, value) // the paths are valid
		}
	}
	for _, u := range set.servers {
		_, settled := set.h.Catalog(expired, u.name)
		var has mcp.ServerCapabilities
		if session := set.h.Session(expired, u.name); session != nil {
			has, settled = session.Info.Capabilities, true
		}
		offer(!settled || has.Prompts != nil, "prompts", `{"listChanged":true}`)
		offer(!settled || has.Resources != nil, "resources", `{"subscribe":true,"listChanged":true}`)
		offer(!settled || has.Completions != nil, "completions", "{}")
		if r.Stateless {
			offer(!settled || has.Extensions["io.modelcontextprotocol/tasks"] != nil, tasksExtension, "{}")
		} else {
			offer(!settled || has.Logging != nil, "logging", "{}")
			offer(!settled || has.Tasks != nil, "tasks", `{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`)
		}
	}
	return server.Identity{
		Info:         wire.Object("name", `"mcpbench"`, "version", wire.Quote(version.String())),
		Capabilities: offered, Instructions: wire.Optional(instructions),
	}
}
