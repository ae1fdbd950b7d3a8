package scaffold

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/trace"
)

func (e *Export) steps(names map[string]string, configured bool) *doc.Node {
	var steps []*doc.Node
	crashes, down, answers := map[string]int{}, map[string]bool{}, e.answers()
	for i, c := range e.Calls {
		if down[c.Server] { // the backoff doubles with each crash in a row
			backoff := host.Builtin.RestartBackoff
			if configured {
				backoff = e.Config.Server(names[c.Server]).RestartBackoff
			}
			steps = append(steps, mapping("wait", (backoff<<min(crashes[c.Server]-1, 5)).String()))
		}
		down[c.Server] = c.Outcome == trace.Unavailable
		if down[c.Server] {
			crashes[c.Server]++
		}
		var step *doc.Node
		switch name := trace.ToolName(names[c.Server], c.Target); c.Method {
		case trace.CallTool:
			step = mapping("call", name, "args", json.RawMessage(c.Arguments()))
		case "prompts/get":
			step = mapping("prompt", name, "args", json.RawMessage(c.Arguments()))
		default:
			step = mapping("read", c.Target, "server", names[c.Server])
		}
		step = step.With("answers", answers[c])
		if answers[c].Get("roots") != nil {
			steps = append(steps, mapping("wait", "2s")) // a server takes up its roots some time after it is ready
		}
		switch {
		case c.Outcome == trace.OK:
		case i < e.Context:
			step = step.With("expect", mapping("outcome", string(c.Outcome)))
		case c.Outcome == trace.Timeout: // an answer that is as late as ever is no fix
			step = step.With("expect", mapping("outcome", string(trace.OK), "within", c.CallerTimeout()))
		default:
			step = step.With("expect", mapping("outcome", string(trace.OK)))
		}
		steps = append(steps, step)
	}
	return node(steps)
}

// answers returns what the client told the servers during each call. Roots,
// which a server may ask for at any time, go with its first call.
func (e *Export) answers() map[*trace.Call]*doc.Node {
	answers := map[*trace.Call]*doc.Node{}
	for _, a := range e.Trace.Answers() {
		result := gjson.Parse(a.Result)
		i := slices.IndexFunc(e.Calls, func(c *trace.Call) bool {
			return c.Conn == a.Conn && (a.Method == string(mcp.MethodListRoots) || c.Start <= a.At && a.At <= c.End)
		})
		if i < 0 {
			continue
		}
		given := answers[e.Calls[i]]
		add := func(key string, item *doc.Node) *doc.Node {
			return given.With(key, node(append(cmp.Or(given.Get(key), &doc.Node{}).Items, item)))
		}
		switch mcp.MCPMethod(a.Method) {
		case mcp.MethodElicitationCreate:
			given = add("elicitation", mapping("action", cmp.Or(result.Get("action").Str, "accept"), "content", json.RawMessage(result.Get("content").Raw)))
		case mcp.MethodSamplingCreateMessage:
			given = add("sampling", doc.Str(result.Get("content.text").Str))
		case mcp.MethodListRoots:
			var roots []string
			for _, uri := range result.Get("roots.#.uri").Array() {
				roots = append(roots, uri.Str)
			}
			given = given.With("roots", doc.StrList(roots))
		}
		answers[e.Calls[i]] = given
	}
	return answers
}
