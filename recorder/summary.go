package recorder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Capture says how much of each message is kept. It is a flag value.
type Capture uint8

// The levels of capture.
const (
	// Full keeps every byte but secrets.
	Full Capture = iota
	// Summary keeps ids, methods, names and outcomes, with a digest and a size
	// in place of each payload. Such a session cannot be replayed.
	Summary
)

func (c Capture) String() string {
	if c == Summary {
		return "summary"
	}
	return "full"
}

// Set parses "full" or "summary".
func (c *Capture) Set(name string) error {
	for _, level := range []Capture{Full, Summary} {
		if strings.EqualFold(name, level.String()) {
			*c = level
			return nil
		}
	}
	return errors.New("use full or summary")
}

// Type names the flag's value in help.
func (*Capture) Type() string { return "LEVEL" }

const notCaptured = "the message was not captured"

// summarize replaces the payloads of a redacted event. Digests are of the
// redacted text, or a weak secret could be guessed from them; sizes are of raw.
func summarize(e trace.Event, raw *trace.Event) trace.Event {
	switch f := &e.Frame; {
	case e.Call != nil:
		c := *e.Call
		c.Params = summarizeParams(gjson.Parse(c.Params), len(raw.Call.Params))
		c.Result = summarizeResult(gjson.Parse(c.Result), c.ResultSize)
		c.Error = summarizeError(gjson.Parse(c.Error), c.ResultSize)
		if c.Outcome == trace.ToolError || c.Outcome == trace.Error || c.Outcome == trace.Miss {
			c.Reason = notCaptured
		}
		e.Call = &c
	case e.Note != nil && len(e.Note.Data) > 0:
		n := *e.Note
		n.Data = []byte("{" + digest(string(n.Data), len(raw.Note.Data)) + "}")
		e.Note = &n
	case f.Kind == wire.Data && len(f.Data) > 0:
		f.Data = summarizeData(f.Data, raw.Frame.Data)
	case len(f.Data) > 0:
		f.Data = []byte("{" + digest(wire.View(f.Data), len(f.Data)) + "}\n")
	}
	if e.Frame.HTTP != nil {
		facts := *e.Frame.HTTP
		facts.Header = facts.Header.Clone()
		maps.DeleteFunc(facts.Header, func(name string, _ []string) bool {
			return strings.HasPrefix(http.CanonicalHeaderKey(name), "Mcp-Param-") // these mirror arguments
		})
		e.Frame.HTTP = &facts
	}
	return e
}

// summarizeData keeps enough of each message for it to pair as before.
func summarizeData(data, raw []byte) []byte {
	msgs, batch := wire.Parse(data)
	before := msgs
	if wire.View(raw) != wire.View(data) {
		if parsed, _ := wire.Parse(raw); len(parsed) == len(msgs) {
			before = parsed
		}
	}
	parts := make([]string, len(msgs))
	for i, m := range msgs {
		switch was := &before[i]; m.Type {
		case wire.Invalid:
			parts[i] = "{" + digest(m.Raw, len(was.Raw)) + "}"
		case wire.Response:
			parts[i] = `{"jsonrpc":"2.0"` + wire.Member("id", m.ID) +
				wire.Member("result", summarizeResult(m.Result, len(was.Result.Raw))) +
				wire.Member("error", summarizeError(m.Error, len(was.Error.Raw))) + "}"
		default:
			parts[i] = string(wire.NewRequest(m.ID, m.Method, summarizeParams(m.Params, len(was.Params.Raw))))
		}
	}
	if batch {
		return []byte("[" + strings.Join(parts, ",") + "]")
	}
	return []byte(parts[0])
}

func summarizeParams(v gjson.Result, size int) string {
	return outline(v, size, meta(v, "protocolVersion"), "name", "uri", "requestId", "protocolVersion")
}

func summarizeResult(v gjson.Result, size int) string {
	return outline(v, size, meta(v, "serverInfo"), "isError", "serverInfo", "protocolVersion")
}

func summarizeError(v gjson.Result, size int) string {
	return outline(v, size, wire.Member("message", wire.Quote(notCaptured)), "code")
}

// outline returns an object with v's digest, the members in extra, and those of v's that keep names.
func outline(v gjson.Result, size int, extra string, keep ...string) string {
	if !v.Exists() {
		return ""
	}
	for _, key := range keep {
		extra += wire.Member(key, v.Get(key).Raw)
	}
	return "{" + digest(v.Raw, size) + extra + "}"
}

func meta(v gjson.Result, name string) string {
	value := v.Get(`_meta.io\.modelcontextprotocol/` + name)
	if !value.Exists() {
		return ""
	}
	return wire.Member("_meta", `{"io.modelcontextprotocol/`+name+`":`+value.Raw+"}")
}

func digest(payload string, size int) string {
	return fmt.Sprintf(`"sha256":"%x","bytes":%d`, sha256.Sum256([]byte(payload)), size)
}
