package host

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// A Rewrite says how a host changes a tool for its model. Any field may be left out.
type Rewrite struct {
	// Name returns the name of a server's tool, however long that is.
	Name func(server, tool string) string
	// MaxName is the length of the longest name that the host sends. A tool
	// with a longer one gets its DistinctName or, without that, is dropped.
	MaxName int
	// DistinctName returns a name that is short enough, and that no other tool has.
	DistinctName func(server, tool string) string
	// DropsDuplicates marks a host that keeps only the first of a server's tools that get one name.
	// If it also KeepsLast, it keeps the last instead, even among the tools of several servers.
	DropsDuplicates, KeepsLast bool
	// IgnoresCase marks a host to which names that differ only in case are one.
	IgnoresCase bool
	// UnsafeSeparator marks names whose parts are joined by a character that
	// model APIs refuse. No server can mend that, so it is not reported.
	UnsafeSeparator bool

	// Description returns a tool's description as the model gets it, before any cut.
	Description func(trace.Tool) string
	// Schema returns a tool's input schema as the model gets it, and ModernSchema
	// does so for a server of the stateless era, if that differs.
	Schema, ModernSchema func(schema string) string
	// DropsSchema reports whether the host leaves a tool out for its input schema.
	DropsSchema func(schema gjson.Result) bool
	// Enforced returns the JSON Schema that the host holds a call's arguments to before it sends the call, or nothing.
	Enforced func(inputSchema gjson.Result) string
	// Alters reports whether the host may change a call's name or arguments before it sends it.
	Alters func(t trace.Tool, arguments gjson.Result) bool

	// Result returns a tool call's result or error as the model gets it, before any cut, in the form of a result.
	// A block that is not known exactly is a Guess.
	Result func(*trace.Call) string
	// Unanswered returns a text that is as long as any in which the host tells its model
	// of a call that got no reply. Offered names the tools that the model has from servers.
	Unanswered func(c *trace.Call, offered []string) string
	// Read is Result for a resource that was read, if the model does not get just its contents.
	Read func(*trace.Call) string
	// SavedIn returns the folder in which the host, launched in dir, saves binary content. Result names SavedInGuess in its place.
	SavedIn func(dir string) string
	// Hook names a program of the user's that may answer the question before a call of the named tool, or returns nil.
	Hook func(name string, d *trace.Decision) *diag.Diagnostic
	// Tune returns the model with the settings of one tool.
	Tune func(m Model, server string, t trace.Tool) Model
}

// UnknownCause stands, in what Unanswered returns, for the words of a transport or a library.
var UnknownCause = strings.Repeat(" cause", 50)

// PlainName returns mcp__<server>__<tool>.
func PlainName(server, tool string) string { return "mcp__" + server + "__" + tool }

// IsNameRune reports whether model APIs take r in a tool's name.
func IsNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

var noRewrite Rewrite

// Rewrites returns the model's Rewrite, which is empty where it has none.
func (m Model) Rewrites() Rewrite { return *cmp.Or(m.Rewrite, &noRewrite) }

// FullName returns the name of a server's tool before any limit on its length applies.
func (m Model) FullName(server, tool string) string {
	if name := m.Rewrites().Name; name != nil {
		return name(server, tool)
	}
	return PlainName(server, tool)
}

// ToolName returns the name under which the model sees a server's tool. It
// reports false if the host drops the tool for its name.
func (m Model) ToolName(server, tool string) (name string, ok bool) {
	name = m.FullName(server, tool)
	if limit := m.Rewrites().MaxName; limit > 0 && len(name) > limit {
		return m.DistinctName(server, tool)
	}
	return name, true
}

// DistinctName returns the name of a tool whose ToolName another tool shares.
// It reports false if the host has no way to tell the two apart.
func (m Model) DistinctName(server, tool string) (name string, ok bool) {
	if distinct := m.Rewrites().DistinctName; distinct != nil {
		return distinct(server, tool), true
	}
	return m.FullName(server, tool), false
}

// Description returns a tool's description as the model gets it, before any cut.
func (m Model) Description(t trace.Tool) string {
	if rewrite := m.Rewrites().Description; rewrite != nil {
		return rewrite(t)
	}
	return t.Get("description").Str
}

// Schema returns a tool's input schema as the model gets it.
func (m Model) Schema(schema string) string {
	if rewrite := m.Rewrites().Schema; rewrite != nil {
		return rewrite(schema)
	}
	return schema
}

// DropsForSchema reports whether the host leaves a tool out for its input schema.
func (m Model) DropsForSchema(t trace.Tool) bool {
	drops := m.Rewrites().DropsSchema
	return drops != nil && drops(t.Get("inputSchema"))
}
