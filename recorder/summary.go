package recorder

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

const notCaptured = "the message was not captured"

// summarize replaces the payloads of a redacted event. Digests are of the
// redacted text, or a weak secret could be guessed from them; sizes are of raw.
func summarize(e trace.Event, raw *trace.Event) trace.Event {
	f := &e.Frame
	switch {
	case e.Call != nil:
		c := *e.Call
		c.Params = summarizeParams(gjson.Parse(c.Params), len(raw.Call.Params))
		c.Result = summarizeResult(gjson.Parse(c.Result), c.ResultSize)
		c.Error = summarizeError(gjson.Parse(c.Error), c.ResultSize)
		if c.Outcome == trace.ToolError || c.Outcome == trace.Error || c.Outcome == trace.Miss {
			c.Reason = notCaptured
		}
		e.Call = &c
	case e.Note != nil && len(e.Note.Data) > 0 && e.Note.Kind != trace.Probed: // a probe has no payloads
		n := *e.Note
		n.Data = []byte(digest(string(n.Data), len(raw.Note.Data)))
		e.Note = &n
	case f.Kind == wire.Data && len(f.Data) > 0:
		f.Data = summarizeData(f.Data, raw.Frame.Data)
	case len(f.Data) > 0:
		f.Data = []byte(digest(wire.View(f.Data), len(f.Data)) + "\n")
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
		was := &before[i]
		switch m.Type {
		case wire.Invalid:
			parts[i] = digest(m.Raw, len(was.Raw))
		case wire.Response:
			parts[i] = wire.Object("jsonrpc", `"2.0"`, "id", m.ID,
				"result", summarizeResult(m.Result, len(was.Result.Raw)), "error", summarizeError(m.Error, len(was.Error.Raw)))
		default:
			parts[i] = string(wire.NewRequest(m.ID, m.Method, summarizeParams(m.Params, len(was.Params.Raw))))
		}
	}
	if batch {
		return []byte(wire.Array(parts...))
	}
	return []byte(parts[0])
}

func summarizeParams(v gjson.Result, size int) string {
	return summarizeObject(v, size, meta(v, "protocolVersion"), "name", "uri", "requestId", "protocolVersion")
}

func summarizeResult(v gjson.Result, size int) string {
	return summarizeObject(v, size, meta(v, "serverInfo"), "isError", "serverInfo", "protocolVersion")
}

func summarizeError(v gjson.Result, size int) string {
	return summarizeObject(v, size, wire.Object("message", wire.Quote(notCaptured)), "code")
}

// summarizeObject returns v's digest, with the members of extra and those of v's that keep names.
func summarizeObject(v gjson.Result, size int, extra string, keep ...string) string {
	if !v.Exists() {
		return ""
	}
	var kept []string
	for _, key := range keep {
		kept = append(kept, key, v.Get(key).Raw)
	}
	return wire.Merge(digest(v.Raw, size), wire.Merge(extra, wire.Object(kept...)))
}

// meta returns an object with one of the protocol's own members of v's _meta, or nothing if v lacks it.
func meta(v gjson.Result, name string) string {
	value := v.Get(`_meta.io\.modelcontextprotocol/` + name)
	if !value.Exists() {
		return ""
	}
	return wire.Object("_meta", wire.Object("io.modelcontextprotocol/"+name, value.Raw))
}

// digest returns the object that is stored in place of a payload.
func digest(payload string, size int) string {
	sum := sha256.Sum256([]byte(payload))
	return wire.Object("sha256", wire.Quote(hex.EncodeToString(sum[:])), "bytes", strconv.Itoa(size))
}
