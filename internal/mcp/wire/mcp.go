package wire

import "github.com/tidwall/gjson"

// Paths, for gjson and sjson, of the keys that the modern era keeps in the
// _meta of params or of a result.
const (
	VersionPath      = `_meta.io\.modelcontextprotocol/protocolVersion`
	CapabilitiesPath = `_meta.io\.modelcontextprotocol/clientCapabilities`
	SubscriptionPath = `_meta.io\.modelcontextprotocol/subscriptionId`
	ServerInfoPath   = `_meta.io\.modelcontextprotocol/serverInfo`
)

// IsHandshake reports whether a method opens a session, in either era.
func IsHandshake(method string) bool { return method == "initialize" || method == "server/discover" }

// IsList reports whether a method lists, in pages, what a server offers.
func IsList(method string) bool {
	return method == "tools/list" || method == "prompts/list" || method == "resources/list" || method == "resources/templates/list"
}

// TextBlock builds a content block that holds text.
func TextBlock(text string) string { return Object("type", `"text"`, "text", Quote(text)) }

// TextResult builds the result of a tool call that gives one text.
func TextResult(text string) string { return Object("content", Array(TextBlock(text))) }

// ToolFailure builds the result of a tool call that failed.
func ToolFailure(text string) string {
	return Object("content", Array(TextBlock(text)), "isError", "true")
}

// Text returns a string's text, and the JSON of any other value with every digit kept.
func Text(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}
