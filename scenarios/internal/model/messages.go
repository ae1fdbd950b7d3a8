package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// messages is Anthropic's Messages API.
type messages struct{}

// ToolSearch is the tool with which an agent on this API loads deferred definitions.
const ToolSearch = "ToolSearch"

func (messages) read(body gjson.Result, r *Request) {
	for _, t := range body.Get("tools").Array() {
		r.Tools = append(r.Tools, Tool{Name: t.Get("name").Str, Description: t.Get("description").Str, Schema: t.Get("input_schema").Raw})
		r.Defers = r.Defers || t.Get("name").Str == ToolSearch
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
		calls = append(calls, Call{Name: ToolSearch, Arguments: wire.Object("query", query, "max_results", strconv.Itoa(most))})
	}
	return calls
}

func toolUse(c Call, input string) string {
	return typed("tool_use", "id", wire.Quote(c.ID), "name", wire.Quote(c.Name), "input", input)
}

func message(id, content, stopReason string) string {
	return wire.Object("id", wire.Quote("msg_"+id), "type", `"message"`, "role", `"assistant"`, "model", modelName, "content", content,
		"stop_reason", stopReason, "stop_sequence", "null", "usage", `{"input_tokens":1,"output_tokens":1}`)
}

func stopReason(calls []Call) string {
	if len(calls) == 0 {
		return `"end_turn"`
	}
	return `"tool_use"`
}

func (messages) whole(id string, calls []Call) string {
	content := arrayOf(calls, func(_ int, c Call) string { return toolUse(c, c.Arguments) })
	if len(calls) == 0 {
		content = wire.Array(typed("text", "text", finalText))
	}
	return message(id, content, stopReason(calls))
}

func (messages) stream(id string, calls []Call, send func(event, data string)) {
	event := func(name string, pairs ...string) { send(name, typed(name, pairs...)) }
	block := func(i int, start, delta string) {
		index := strconv.Itoa(i)
		event("content_block_start", "index", index, "content_block", start)
		event("content_block_delta", "index", index, "delta", delta)
		event("content_block_stop", "index", index)
	}
	event("message_start", "message", message(id, "[]", "null"))
	for i, c := range calls {
		block(i, toolUse(c, "{}"), typed("input_json_delta", "partial_json", wire.Quote(c.Arguments)))
	}
	if len(calls) == 0 {
		block(0, typed("text", "text", `""`), typed("text_delta", "text", finalText))
	}
	event("message_delta", "delta", wire.Object("stop_reason", stopReason(calls), "stop_sequence", "null"), "usage", `{"output_tokens":1}`)
	event("message_stop")
}
