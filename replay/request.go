package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/server"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The methods that replay knows by name. All others match by their params alone.
const (
	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodPing       = "ping"
	methodSetLevel   = "logging/setLevel"
	methodListen     = "subscriptions/listen"
	methodCancelled  = "notifications/cancelled"
	methodProgress   = "notifications/progress"
	methodLog        = "notifications/message"
	methodAck        = "notifications/subscriptions/acknowledged"
)

// Paths for gjson and sjson: the first five within _meta, the rest within a message.
const (
	metaVersion      = `io\.modelcontextprotocol/protocolVersion`
	metaCapabilities = `io\.modelcontextprotocol/clientCapabilities`
	metaClientInfo   = `io\.modelcontextprotocol/clientInfo`
	metaLogLevel     = `io\.modelcontextprotocol/logLevel`
	metaRelatedTask  = `io\.modelcontextprotocol/related-task`
	pathSubscription = "params." + wire.SubscriptionPath
	pathProgress     = "params.progressToken"
)

// isHousekeeping reports whether it is up to a client how often it sends a request.
func isHousekeeping(method string) bool {
	switch method {
	case methodInitialize, methodDiscover, methodPing, methodSetLevel, methodListen,
		"resources/subscribe", "resources/unsubscribe", "tasks/get", "tasks/result", "tasks/list":
		return true
	}
	return wire.IsList(method)
}

// isChange reports whether a notification tells of a change on the server, as
// against the progress of one request.
func isChange(method string) bool {
	return strings.HasSuffix(method, "/list_changed") || method == "notifications/resources/updated"
}

// A request is a client's request or notification, live or recorded.
type request struct {
	*server.Request
	// params is JSON without the volatile members of _meta, or empty.
	params   string
	progress *progress
	// rounds counts the multi round-trip results played out for a legacy client.
	rounds int
}

func newRequest(received *server.Request) *request {
	r := &request{Request: received, params: received.Params.Raw}
	if r.Meta.Exists() {
		r.params = rebuild(r.Params, func(key string, value gjson.Result) string {
			if key != "_meta" {
				return value.Raw
			}
			if task := value.Get(metaRelatedTask); task.Exists() {
				return wire.Object("io.modelcontextprotocol/related-task", task.Raw)
			}
			return ""
		})
	}
	return r
}

// rebuild returns an object with the values that edit gives, less those it gives as "".
func rebuild(object gjson.Result, edit func(key string, value gjson.Result) string) string {
	var b strings.Builder
	b.Grow(len(object.Raw))
	b.WriteByte('{')
	object.ForEach(func(key, value gjson.Result) bool {
		if text := edit(key.Str, value); text != "" {
			if b.Len() > 1 {
				b.WriteByte(',')
			}
			b.WriteString(key.Raw)
			b.WriteByte(':')
			b.WriteString(text)
		}
		return true
	})
	b.WriteByte('}')
	return b.String()
}

// matchable returns the part of a request's params that decides its answer,
// and the tool or prompt that they name.
func matchable(method, params string) (text, name string) {
	object := gjson.Parse(params)
	switch {
	case method == methodInitialize:
		return wire.Object("protocolVersion", cmp.Or(object.Get("protocolVersion").Raw, "null")), ""
	case object.Type == gjson.Null:
		return "{}", ""
	case !object.IsObject():
		return params, ""
	}
	named := method == string(mcp.MethodToolsCall) || method == string(mcp.MethodPromptsGet)
	edits, lacksArguments := false, named
	object.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "name" && named:
			name = value.Str
		case key.Str == "arguments" && value.Type != gjson.Null:
			lacksArguments = false
		default:
			edits = edits || matchableMember(key.Str, value) != value.Raw
		}
		return true
	})
	if edits {
		params = rebuild(object, matchableMember)
	}
	if lacksArguments {
		params = wire.Merge(params, `{"arguments":{}}`)
	}
	return params, name
}

func matchableMember(key string, value gjson.Result) string {
	switch {
	case key == "_meta" && !value.Get(metaRelatedTask).Exists():
		return ""
	case value.Type == gjson.Null && (key == "arguments" || key == "cursor"):
		return ""
	case key == "task" && value.IsObject():
		return rebuild(value, func(key string, value gjson.Result) string {
			if key == "ttl" {
				return ""
			}
			return value.Raw
		})
	case key == "inputResponses" && value.IsObject():
		// What a model or a person says varies. Whether they agreed must not.
		return rebuild(value, func(_ string, response gjson.Result) string {
			return wire.Object("action", cmp.Or(response.Get("action").Raw, "null"))
		})
	}
	return value.Raw
}

// keyOf returns the text that is equal for requests with the same answer. It
// holds the tool's name apart, so that no ignore path can mix up two tools.
func keyOf(method, name, params string, ig canon.Ignore) string {
	key := make([]byte, 0, len(method)+len(name)+len(params)+2)
	key = append(append(append(append(key, method...), 0), name...), 0)
	return string(canon.Append(key, params, ig))
}

// paramsIgnore lets each path start at the message, at its params or at their arguments.
func paramsIgnore(ig canon.Ignore) canon.Ignore {
	return ig.Or(ig.At("params")).Or(ig.Under("arguments"))
}

// envelope returns what a server checks before it looks at a request's params.
func (r *request) envelope(withHeaders bool) string {
	headers := ""
	if withHeaders && r.Header != nil {
		headers = "{}"
		for _, name := range slices.Sorted(maps.Keys(r.Header)) {
			if lower := strings.ToLower(name); strings.HasPrefix(lower, "mcp-") && lower != "mcp-session-id" {
				headers = wire.Merge(headers, wire.Object(lower, wire.Quote(strings.Join(r.Header[name], ", "))))
			}
		}
	}
	return canon.JSON(wire.Object(
		"protocolVersion", r.Meta.Get(metaVersion).Raw, "clientCapabilities", r.Meta.Get(metaCapabilities).Raw, "headers", headers,
	), canon.Ignore{})
}
