package wire

import (
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// Modern reports whether a message is of the stateless era, whose requests
// each name their revision. One that names a revision which is unknown, or of
// the legacy era, is still modern in form, and a server refuses it as such.
func (m *Message) Modern() bool { return ModernParams(m.Params.Raw) }

// ModernWith is Modern for a message that came with HTTP headers. They speak for
// one that names no revision, save for the one that negotiates it.
func (m *Message) ModernWith(header http.Header) bool {
	return m.Modern() || m.Method != "initialize" && mcp.IsModernProtocol(header.Get(mcp.HeaderProtocolVersion))
}

// ModernParams is Message.Modern, for a request of which only the params are kept.
func ModernParams(params string) bool { return gjson.Get(params, VersionPath).Exists() }

// Version returns the revision that a modern request names.
func (m *Message) Version() string { return m.Params.Get(VersionPath).Str }

// Continues reports whether a request repeats one that asked for more input,
// and so is no new call.
func Continues(params string) bool {
	return gjson.Get(params, "inputResponses").Exists() || gjson.Get(params, "requestState").Exists()
}

// Cancels returns the id of the request that a message cancels, or nothing.
func (m *Message) Cancels() string {
	if m.Method != "notifications/cancelled" {
		return ""
	}
	return m.Params.Get("requestId").Raw
}

// ListensForTools reports whether a request subscribes to changes of the tool list.
func (m *Message) ListensForTools() bool {
	return m.Method == "subscriptions/listen" && m.Params.Get("notifications.toolsListChanged").Bool()
}

// ModernResult adds the members that a modern result of the method must have,
// unless it has a resultType already or is no object.
func ModernResult(method, result string) string {
	if !strings.HasPrefix(result, "{") || gjson.Get(result, "resultType").Exists() {
		return result
	}
	added := `{"resultType":"complete"}`
	cacheable := IsList(method) || method == "server/discover" || method == "resources/read"
	if cacheable && !gjson.Get(result, "ttlMs").Exists() {
		added = `{"resultType":"complete","ttlMs":0,"cacheScope":"private"}`
	}
	return Merge(result, added)
}

// ToolsChanged builds the notice that the tool list changed. A modern one
// names the subscription that asked for it.
func ToolsChanged(subscription string) []byte {
	params := ""
	if subscription != "" {
		params = Object("_meta", Object("io.modelcontextprotocol/subscriptionId", subscription))
	}
	return NewRequest("", "notifications/tools/list_changed", params)
}

// A Cancellation is a cause for a context's end, which a server is given as the reason.
type Cancellation string

func (c Cancellation) Error() string { return string(c) }
