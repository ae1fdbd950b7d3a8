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
	stepNames := e.stepNames()
	requests, captures := e.follow()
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
			step = mapping("name", stepNames[i], "call", name, "args", argumentsNode(requests[i]))
			if tool, known := e.tool(c); known && tool.Definition == nil {
				step = step.With("unlisted", node(true))
			}
		case "prompts/get":
			step = mapping("name", stepNames[i], "prompt", name, "args", argumentsNode(requests[i]))
		default:
			step = mapping("name", stepNames[i], "read", gjson.Parse(requests[i]).Str, "server", names[c.Server])
		}
		step = step.With("answers", answers[c]).With("capture", captures[i])
		if answers[c].Get("roots") != nil {
			steps = append(steps, mapping("wait", "2s")) // a server takes up its roots some time after it is ready
		}
		steps = append(steps, step.With("expect", e.expectation(i, stepNames[i] != "")))
	}
	return node(steps)
}

func (e *Export) expectation(i int, snapshot bool) (expect *doc.Node) {
	switch c := e.Calls[i]; {
	case c.Outcome == trace.OK:
	case !e.MustBeFixed(i):
		expect = mapping("outcome", string(c.Outcome))
	case c.Outcome == trace.Timeout: // an answer that is as late as ever is no fix
		expect = mapping("outcome", string(trace.OK), "within", c.CallerTimeout())
	default:
		expect = mapping("outcome", string(trace.OK))
	}
	if snapshot {
		expect = expect.With("snapshot", cmp.Or(mapping("mask", e.resultPaths()), node(true)))
	}
	return expect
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
