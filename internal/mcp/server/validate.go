package server

import (
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Problem is why the protocol has a server refuse a request.
type Problem struct {
	Code    int
	Message string
	// Data is JSON, and may be empty.
	Data string
}

// The methods that only one era has.
var (
	legacyOnly = []string{
		"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "tasks/list", "tasks/result",
	}
	modernOnly = []string{"server/discover", methodListen}
)

// UnknownMethod is the problem of a request for something that the server does not offer.
var UnknownMethod = &Problem{Code: mcp.METHOD_NOT_FOUND, Message: "Method not found"}

// Problem returns what the protocol finds wrong with a request, or nil. The
// server speaks the latest modern revision, and any others that are given.
func (r *Request) Problem(versions ...string) *Problem {
	switch {
	case gjson.Get(r.Raw, "jsonrpc").Str != mcp.JSONRPC_VERSION:
		return &Problem{Code: mcp.INVALID_REQUEST, Message: `jsonrpc must be "2.0"`}
	case !validID(r.ID):
		return &Problem{Code: mcp.INVALID_REQUEST, Message: "an id is a string or a number"}
	case !objectOrNull(r.Params):
		return &Problem{Code: mcp.INVALID_REQUEST, Message: "params must be an object"}
	case r.Method == "tools/call" && !objectOrNull(r.Params.Get("arguments")):
		return &Problem{Code: mcp.INVALID_PARAMS, Message: "arguments must be an object"}
	case r.Stateless:
		return r.modernProblem(versions)
	case slices.Contains(modernOnly, r.Method):
		return &Problem{Code: mcp.METHOD_NOT_FOUND, Message: fmt.Sprintf("%q needs revision %s or later", r.Method, mcp.ProtocolVersion20260728)}
	}
	return nil
}

func objectOrNull(v gjson.Result) bool { return v.Type == gjson.Null || v.IsObject() }

func (r *Request) modernProblem(versions []string) *Problem {
	switch version := r.Version(); {
	case version != "" && version != mcp.LATEST_PROTOCOL_VERSION && !slices.Contains(versions, version):
		return UnsupportedVersion(version, versions...)
	case version == "" || !r.Capabilities().IsObject():
		return &Problem{Code: mcp.INVALID_PARAMS, Message: "params._meta needs " + mcp.MetaKeyProtocolVersion + " and " + mcp.MetaKeyClientCapabilities}
	case slices.Contains(legacyOnly, r.Method):
		return &Problem{Code: mcp.METHOD_NOT_FOUND, Message: fmt.Sprintf("%q was removed in revision %s", r.Method, mcp.ProtocolVersion20260728)}
	}
	return nil
}

// UnsupportedVersion is the problem of a request for a revision that is neither
// the latest nor one of the others.
func UnsupportedVersion(requested string, others ...string) *Problem {
	if !slices.Contains(others, mcp.LATEST_PROTOCOL_VERSION) {
		others = append([]string{mcp.LATEST_PROTOCOL_VERSION}, others...)
	}
	return &Problem{
		Code: mcp.UNSUPPORTED_PROTOCOL_VERSION, Message: "Unsupported protocol version",
		Data: wire.Object("supported", wire.QuoteAll(others), "requested", wire.Quote(requested)),
	}
}
