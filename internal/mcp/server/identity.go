package server

import (
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An Identity is what a server says of itself in a handshake. Its members are
// JSON, and Instructions may be empty.
type Identity struct {
	Info, Capabilities, Instructions string
}

// IsLegacy reports whether version is a known revision that opens with initialize.
func IsLegacy(version string) bool {
	return slices.Contains(mcp.ValidProtocolVersions, version) && !mcp.IsModernProtocol(version)
}

// Initialize returns the result for a client that asks for a revision. It
// grants that one if it is a legacy revision, and otherwise the latest of those.
func (id Identity) Initialize(asked string) string {
	if !IsLegacy(asked) {
		asked = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	}
	return wire.Object("protocolVersion", wire.Quote(asked), "capabilities", id.Capabilities, "serverInfo", id.Info, "instructions", id.Instructions)
}

// Discover returns the result of server/discover, for a server of these revisions.
func (id Identity) Discover(versions ...string) string {
	return wire.ModernResult("server/discover", wire.Object(
		"supportedVersions", wire.QuoteAll(versions), "capabilities", id.Capabilities, "instructions", id.Instructions, "_meta", id.Meta()))
}

// Meta returns the _meta with which a modern result names its server.
func (id Identity) Meta() string { return wire.Object(mcp.MetaKeyServerInfo, id.Info) }
