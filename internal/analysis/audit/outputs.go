package audit

import (
	"encoding/json"
	"strings"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
)

// Outputs holds the output schemas of a session's tools, by server and tool, for
// a reader that checks results as they come and needs no other finding.
type Outputs map[[2]string]trace.Tool

// List notes the tools of a listing, or of a page of one.
func (o Outputs) List(c *trace.Catalog) {
	for _, t := range c.Tools {
		key := [2]string{strings.Clone(c.Server), strings.Clone(t.Name)} // it must keep no frame in memory
		delete(o, key)
		if schema := t.Get("outputSchema"); schema.Exists() {
			o[key] = trace.Tool{Definition: json.RawMessage(wire.Object("outputSchema", schema.Raw))}
		}
	}
}

// Check is CheckResult with the call's tool.
func (o Outputs) Check(c *trace.Call) Flaw {
	const long = 1 << 10
	tool, hasSchema := o[[2]string{c.Server, c.Target}]
	if !hasSchema && len(c.Result) > long {
		short := *c
		short.Result = withoutTexts(c.Result)
		c = &short
	}
	return CheckResult(c, tool)
}

// withoutTexts empties the strings named text in valid JSON. The protocol allows
// any, and they are most of a large result, which the check reads several times.
func withoutTexts(json string) string {
	const key = `"text":`
	var out strings.Builder
	for {
		before, after, found := strings.Cut(json, key)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString(key)
		json = after
		if rest, ok := strings.CutPrefix(strings.TrimLeft(after, " "), `"`); ok {
			out.WriteByte('"')
			json = rest[closingQuote(rest):]
		}
	}
}

// closingQuote returns the place of the first quote that is not escaped, or len(s).
func closingQuote(s string) int {
	for i := 0; ; i++ {
		n := strings.IndexByte(s[i:], '"')
		if n < 0 {
			return len(s)
		}
		i += n
		if backslashes := i - len(strings.TrimRight(s[:i], `\`)); backslashes%2 == 0 {
			return i
		}
	}
}
