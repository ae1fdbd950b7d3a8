package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// messages is Anthropic's Messages API.
type messages struct{}

// toolSearch is the tool with which Claude Code loads deferred definitions.
const toolSearch = "ToolSearch"

func (messages) read(body gjson.Result, r *Request) {
	for _, t := range body.Get("tools").Array() {
		r.Tools = append(r.Tools, Tool{Name: t.Get("name").Str, Description: t.Get("description").Str, Schema: t.Get("input_schema").Raw})
		r.Defers = r.Defers || t.Get("name").Str == toolSearch
	}
	r.addProse(body.Get("system"))
	for _, message := range body.Get("messages").Array() {
		content := message.Get("content")
		r.addProse(content)
		for _, block := range content.Array() {
			if block.Get("type").Str == "tool_result" {
				out := outputOf(block.Get("content"))
				out.Failed = block.Get("is_error").Bool()
				r.Outputs[block.Get("tool_use_id").Str] = out
			}
		}
	}
	for line := range strings.Lines(r.Prose) {
		if name := strings.TrimSpace(line); strings.HasPrefix(name, "mcp__") && !strings.ContainsAny(name, " ,") {
			r.Deferred = append(r.Deferred, name)
		}
	}
}

// search also selects every tool that the prompt lists as deferred.
func (messages) search(r *Request, names, _ []string) (calls []Call) {
	// One search loads only so many.
	const most = 25
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, r.Deferred)))), most) {
		query := wire.Quote("select:" + strings.Join(some, ","))
		calls = append(calls, Call{Name: toolSearch, Arguments: fmt.Sprintf(`{"query":%s,"max_results":%d}`, query, most)})
	}
	return calls
}

func toolUse(c Call, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, wire.Quote(c.ID), wire.Quote(c.Name), input)
}

func message(id, content, stopReason string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","model":%q,"content":%s,"stop_reason":%s,`+
		`"stop_sequence":null,"usage":{"input_tokens":1,"output_tokens":1}}`, id, Name, content, stopReason)
}

func (messages) whole(id string, calls []Call) string {
	if len(calls) == 0 {
		return message(id, `[{"type":"text","text":`+farewell+"}]", `"end_turn"`)
	}
	return message(id, list(calls, func(_ int, c Call) string { return toolUse(c, c.Arguments) }), `"tool_use"`)
}

func (messages) stream(id string, calls []Call, send func(event, data string)) {
	event := func(name, format string, args ...any) { send(name, typed(name, fmt.Sprintf(format, args...))) }
	block := func(index int, start, delta string) {
		event("content_block_start", `"index":%d,"content_block":%s`, index, start)
		event("content_block_delta", `"index":%d,"delta":%s`, index, delta)
		event("content_block_stop", `"index":%d`, index)
	}
	event("message_start", `"message":%s`, message(id, "[]", "null"))
	stopReason := "tool_use"
	for i, c := range calls {
		block(i, toolUse(c, "{}"), `{"type":"input_json_delta","partial_json":`+wire.Quote(c.Arguments)+"}")
	}
	if len(calls) == 0 {
		stopReason = "end_turn"
		block(0, `{"type":"text","text":""}`, `{"type":"text_delta","text":`+farewell+"}")
	}
	event("message_delta", `"delta":{"stop_reason":%q,"stop_sequence":null},"usage":{"output_tokens":1}`, stopReason)
	event("message_stop", "")
}
