package fakes

import (
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/wire"
)

// object builds a JSON object from keys and JSON values in turn, leaving out
// the empty values.
func object(pairs ...string) string {
	size := len("{}")
	for _, s := range pairs {
		size += len(s) + len(`"",`)
	}
	var b strings.Builder
	b.Grow(size)
	b.WriteByte('{')
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			continue
		}
		if b.Len() > 1 {
			b.WriteByte(',')
		}
		for _, s := range [...]string{`"`, pairs[i], `":`, pairs[i+1]} {
			b.WriteString(s)
		}
	}
	b.WriteByte('}')
	return b.String()
}

// optional returns text as JSON, or nothing if it is empty.
func optional(text string) string {
	if text == "" {
		return ""
	}
	return wire.Quote(text)
}

func nodeJSON(n *doc.Node) string {
	if n == nil {
		return ""
	}
	return string(n.JSON())
}

func toolFailure(text string) string {
	return `{"content":[` + wire.TextBlock(text) + `],"isError":true}`
}

// requestMeta is what matters here of a request's _meta.
type requestMeta struct {
	version, progressToken string
	capabilities           gjson.Result
}

func metaOf(m *wire.Message) (found requestMeta) {
	m.Params.Get("_meta").ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case mcp.MetaKeyProtocolVersion:
			found.version = value.Str
		case mcp.MetaKeyClientCapabilities:
			found.capabilities = value
		case "progressToken":
			found.progressToken = value.Raw
		}
		return true
	})
	return found
}

func isModern(m *wire.Message) bool { return mcp.IsModernProtocol(metaOf(m).version) }

// modernResult adds the members that a modern result of the method must have.
func modernResult(method, result, meta string) string {
	if strings.HasSuffix(method, "/list") || method == "resources/read" {
		result = wire.Merge(result, `{"ttlMs":0,"cacheScope":"private"}`)
	}
	return wire.Merge(result, object("resultType", `"complete"`, "_meta", meta))
}

// toolsChanged builds the notice that the tool list changed. A modern one
// names the subscription that asked for it.
func toolsChanged(subscription string) []byte {
	params := ""
	if subscription != "" {
		params = object("_meta", object(mcp.MetaKeySubscriptionID, subscription))
	}
	return wire.NewRequest("", "notifications/tools/list_changed", params)
}

func listensForTools(m *wire.Message) bool {
	return m.Method == "subscriptions/listen" && m.Params.Get("notifications.toolsListChanged").Bool()
}
