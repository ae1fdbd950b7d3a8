package httpx

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/stream"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

const (
	initialize = "initialize"
	cancelled  = "notifications/cancelled"
	listen     = "subscriptions/listen"
)

// modernVersion returns the revision that a message names, as modern requests do.
func modernVersion(m *wire.Message) string { return m.Params.Get(wire.VersionPath).Str }

// requestIDs returns the ids that await an answer.
func requestIDs(msgs []wire.Message) []string {
	var ids []string
	for i := range msgs {
		if msgs[i].Type == wire.Request {
			ids = append(ids, msgs[i].ID)
		}
	}
	return ids
}

// copyHeader copies the headers that are about the message, not about one hop
// of its way. Bodies travel uncompressed, so that they can be recorded.
func copyHeader(to, from http.Header) {
	for name, values := range from {
		switch name = http.CanonicalHeaderKey(name); name {
		case "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
			"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Content-Length", "Accept-Encoding":
		default:
			to[name] = values
		}
	}
}

// readBody reads a body of the stated length, or of any if that is negative.
// With an error it returns what came before.
func readBody(r io.Reader, length int64) ([]byte, error) {
	if length > wire.MaxMessage {
		return nil, stream.ErrTooLarge
	}
	if length >= 0 {
		body := make([]byte, length)
		n, err := io.ReadFull(r, body)
		return body[:n], err
	}
	body, err := io.ReadAll(io.LimitReader(r, wire.MaxMessage+1))
	if len(body) > wire.MaxMessage {
		return nil, stream.ErrTooLarge
	}
	return body, err
}

// A mirror knows the headers in which a modern request repeats parts of its
// body. It is safe for concurrent use.
type mirror struct {
	// tools holds, by name, each *mcp.Tool that marks an argument for a header.
	tools sync.Map
}

// learn reads a tools/list result.
func (r *mirror) learn(result gjson.Result) {
	for _, tool := range result.Get("tools").Array() {
		name, schema := strings.Clone(tool.Get("name").Str), tool.Get("inputSchema").Raw
		if strings.Contains(schema, "x-mcp-header") {
			r.tools.Store(name, &mcp.Tool{Name: name, RawInputSchema: json.RawMessage(schema)})
		} else {
			r.tools.Delete(name)
		}
	}
}

func (r *mirror) tool(m *wire.Message) *mcp.Tool {
	if m.Method != string(mcp.MethodToolsCall) {
		return nil
	}
	found, _ := r.tools.Load(m.Target())
	tool, _ := found.(*mcp.Tool)
	return tool
}

func (r *mirror) set(h http.Header, m *wire.Message) {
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
func (r *mirror) check(h http.Header, m *wire.Message) []byte {
	version := modernVersion(m)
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

// modernStatus returns the HTTP status that goes with a modern reply.
func modernStatus(reply *wire.Message) int {
	switch reply.Error.Get("code").Int() {
	case mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	case mcp.PARSE_ERROR, mcp.INVALID_REQUEST, mcp.HEADER_MISMATCH,
		mcp.MISSING_REQUIRED_CLIENT_CAPABILITY, mcp.UNSUPPORTED_PROTOCOL_VERSION:
		return http.StatusBadRequest
	}
	return http.StatusOK
}
