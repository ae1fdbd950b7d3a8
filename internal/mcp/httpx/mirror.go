package httpx

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A headerMirror knows the headers in which a modern request repeats parts of its
// body. It is safe for concurrent use.
type headerMirror struct {
	// tools holds, by name, each *mcp.Tool that marks an argument for a header.
	tools sync.Map
}

// learn reads a tools/list result.
func (r *headerMirror) learn(result gjson.Result) {
	for _, tool := range result.Get("tools").Array() {
		name, schema := strings.Clone(tool.Get("name").Str), tool.Get("inputSchema").Raw
		if strings.Contains(schema, "x-mcp-header") {
			r.tools.Store(name, &mcp.Tool{Name: name, RawInputSchema: json.RawMessage(schema)})
		} else {
			r.tools.Delete(name)
		}
	}
}

func (r *headerMirror) tool(m *wire.Message) *mcp.Tool {
	if m.Method != string(mcp.MethodToolsCall) {
		return nil
	}
	found, _ := r.tools.Load(m.Target())
	tool, _ := found.(*mcp.Tool)
	return tool
}

func (r *headerMirror) set(h http.Header, m *wire.Message) {
	h.Set(mcp.HeaderMethod, m.Method)
	if mcp.MethodRequiresNameHeader(mcp.MCPMethod(m.Method)) || strings.HasPrefix(m.Method, "tasks/") {
		if name, ok := mcp.EncodeHeaderValue(cmp.Or(m.Target(), m.Params.Get("taskId").Str)); ok {
			h.Set(mcp.HeaderName, name)
		}
	}
	if tool := r.tool(m); tool != nil {
		for name, value := range mcp.GenerateParamHeaders(tool, json.RawMessage(m.Params.Raw)) {
			h.Set(name, value)
		}
	}
}

// check returns the error with which to refuse a modern request, or nil.
func (r *headerMirror) check(h http.Header, m *wire.Message) []byte {
	if m.Type != wire.Request {
		return nil
	}
	version := m.Version()
	if version == "" || !m.Params.Get(wire.CapabilitiesPath).IsObject() {
		return wire.NewError(m.ID, mcp.INVALID_PARAMS,
			"params._meta needs "+mcp.MetaKeyProtocolVersion+" and "+mcp.MetaKeyClientCapabilities, "")
	}
	err := mcp.ValidateStandardHeadersFunc(h.Get, version, mcp.MCPMethod(m.Method), func() (string, bool) { return m.Target(), true })
	if h.Get(mcp.HeaderProtocolVersion) != version {
		err = mcp.HeaderMismatchError{Header: mcp.HeaderProtocolVersion, Reason: "it must equal the version in params._meta"}
	}
	if tool := r.tool(m); err == nil && tool != nil {
		err = mcp.ValidateParamHeadersLookup(func(name string) (string, bool) {
			return h.Get(name), h.Values(name) != nil
		}, tool, json.RawMessage(m.Params.Raw))
	}
	if err != nil {
		return wire.NewError(m.ID, mcp.HEADER_MISMATCH, err.Error(), "")
	}
	return nil
}
