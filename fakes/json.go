package fakes

import (
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

func nodeJSON(n *doc.Node) string {
	if n == nil {
		return ""
	}
	return string(n.JSON())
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
