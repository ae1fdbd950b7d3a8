package trace

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// The methods that do work for the model.
const (
	CallTool     = "tools/call"
	ReadResource = "resources/read"
	GetPrompt    = "prompts/get"
)

// IsCall reports whether a method does work for the model, as against the
// protocol's own housekeeping.
func IsCall(method string) bool {
	return method == CallTool || method == ReadResource || method == GetPrompt
}

// Params builds the params of a call. The arguments are a JSON object, or
// empty, and a read has none.
func Params(method, target, arguments string) string {
	if method == ReadResource {
		return wire.Object("uri", wire.Quote(target))
	}
	return wire.Object("name", wire.Quote(target), "arguments", arguments)
}

// A Call is a client's request and its end. The store keeps its JSON form, so
// the keys never change.
type Call struct {
	// ID is the store's; it is zero for a call that was never stored.
	ID            int64  `json:"-"`
	Conn          int    `json:"conn,omitempty"`
	Server        string `json:"server,omitempty"`
	ServerVersion string `json:"server_version,omitempty"`
	Method        string `json:"method,omitempty"`
	// Target is the tool, prompt or resource, as the server names it.
	Target string `json:"target,omitempty"`
	// RequestID is the JSON token, or empty if no request was sent.
	RequestID string        `json:"request_id,omitempty"`
	Start     time.Duration `json:"start,omitempty"`
	End       time.Duration `json:"end,omitempty"`
	// Waited is how long before Start the call waited for its server to start.
	Waited time.Duration `json:"waited,omitempty"`
	// Params, Result and Error are JSON as on the wire, or empty.
	Params, Result, Error string `json:"-"`
	// ResultSize is the size in bytes of the result or error before redaction.
	ResultSize int     `json:"result_size,omitempty"`
	Outcome    Outcome `json:"outcome,omitempty"`
	// Reason says in a line why the outcome is not OK.
	Reason string `json:"reason,omitempty"`
	// Fault names the injected fault that made or altered the answer.
	Fault string `json:"fault,omitempty"`
	// Step numbers a scenario's calls from 1, counting on through its repeats.
	Step     int       `json:"step,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	// Expected marks a call that failed as its sender meant it to, as a scenario's step may.
	Expected bool `json:"expected,omitempty"`
	// Serial ties the call to its Began note. It is zero if there is none.
	Serial int `json:"serial,omitempty"`

	// RequestEvent and ReplyEvent count, from 0, the events of the session
	// before the two frames. They are set by a Pairer, ReplyEvent to -1 if no
	// reply came.
	RequestEvent int `json:"request_event,omitempty"`
	ReplyEvent   int `json:"reply_event,omitempty"`
	// Oddities are the breaches of protocol seen while pairing this call.
	Oddities []Oddity `json:"oddities,omitempty"`
}

// Latency is how long the call held its caller.
func (c *Call) Latency() time.Duration { return c.End - c.Start }

// CallerTimeout is how long the caller of a call that timed out had waited, to the
// millisecond. It is at least a second, as sooner than that it had other reasons.
func (c *Call) CallerTimeout() time.Duration {
	return max(c.Latency().Round(time.Millisecond), time.Second)
}

// Arguments returns the JSON of the call's arguments, or "".
func (c *Call) Arguments() string { return gjson.Get(c.Params, "arguments").Raw }

// Modern reports whether the request names its revision, as the stateless ones do.
func (c *Call) Modern() bool { return c.Method != "initialize" && wire.ModernParams(c.Params) }

// Continues reports whether the request repeats one that asked for more input,
// and so is no new call.
func (c *Call) Continues() bool { return wire.Continues(c.Params) }

// WithheldResult is the message of the error that stands, among an audit log's
// frames, for a result that was not kept.
const WithheldResult = "the call succeeded, and its result was not captured"

// Withheld reports whether the call has a result that an audit log did not keep.
func (c *Call) Withheld() bool { return c.Outcome == OK && c.Result == "" && c.ResultSize > 0 }

// Name returns mcp.<server>.<tool> for a tool call, and otherwise the server,
// method and target.
func (c *Call) Name() string {
	switch {
	case c.Method == CallTool:
		return ToolName(c.Server, c.Target)
	case c.Target == "":
		return c.Server + " " + c.Method
	}
	return c.Server + " " + c.Method + " " + c.Target
}

// ToolName returns the name of a tool in our files and output.
func ToolName(server, tool string) string { return "mcp." + server + "." + tool }

// A Decision is what the policy, and the person it asked, said of a call.
type Decision struct {
	// Action is "auto", "ask" or "deny".
	Action string `json:"action"`
	Class  string `json:"class,omitempty"`
	// Rule describes the deciding rule, which stands at Pos.
	Rule     string   `json:"rule,omitempty"`
	Pos      diag.Pos `json:"pos,omitzero"`
	Approved bool     `json:"approved,omitempty"`
	// Reviewer names who decides on the call in the real host, where no rule does.
	Reviewer string `json:"reviewer,omitempty"`
}

// Source returns the deciding rule, and where it stands if that is known.
func (d *Decision) Source() string {
	if d.Pos.File == "" {
		return d.Rule
	}
	return d.Rule + " (" + d.Pos.String() + ")"
}

// An Oddity is a way in which a request or its reply broke the protocol.
type Oddity string

// The oddities.
const (
	ReusedID      Oddity = "reused id"       // the client sent an id that was still in flight
	AmbiguousPair Oddity = "ambiguous pair"  // so the reply may belong to another request
	AmbiguousKeys Oddity = "ambiguous keys"  // the request gives a key twice
	RetypedID     Oddity = "id changed type" // the server answered 7 with "7", or the reverse
	Unanswered    Oddity = "never answered"  // the connection ended first
	Cancelled     Oddity = "cancelled"       // the client gave up
)
