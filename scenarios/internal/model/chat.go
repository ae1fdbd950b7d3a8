package model

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// chat is OpenAI's Chat Completions API.
type chat struct{}

func (chat) read(body gjson.Result, r *Request) {
	for _, f := range body.Get("tools.#.function").Array() {
		r.Tools = append(r.Tools, Tool{Name: f.Get("name").Str, Description: f.Get("description").Str, Schema: f.Get("parameters").Raw})
	}
	for _, message := range body.Get("messages").Array() {
		if content := message.Get("content"); message.Get("role").Str == "tool" {
			r.Outputs[message.Get("tool_call_id").Str] = outputOf(content)
		} else {
			r.addProse(content)
		}
	}
}

// search is never needed, as this API defers nothing.
func (chat) search(*Request, []string, []string) []Call { return nil }

func chatMessage(calls []Call) (message, finishReason string) {
	if len(calls) == 0 {
		return wire.Object("role", `"assistant"`, "content", finalText), `"stop"`
	}
	toolCalls := arrayOf(calls, func(i int, c Call) string {
		function := wire.Object("name", wire.Quote(c.Name), "arguments", wire.Quote(c.Arguments))
		return wire.Object("index", strconv.Itoa(i), "id", wire.Quote(c.ID), "type", `"function"`, "function", function)
	})
	return wire.Object("role", `"assistant"`, "content", "null", "tool_calls", toolCalls), `"tool_calls"`
}

func completion(id, object, key, message, finishReason string) string {
	choice := wire.Object("index", "0", key, message, "finish_reason", finishReason)
	return wire.Object("id", wire.Quote("chatcmpl-"+id), "object", wire.Quote(object), "created", "0", "model", modelName, "choices", wire.Array(choice))
}

const chatUsage = `{"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`

func (chat) whole(id string, calls []Call) string {
	message, finishReason := chatMessage(calls)
	return wire.Merge(completion(id, "chat.completion", "message", message, finishReason), chatUsage)
}

func (chat) stream(id string, calls []Call, send func(event, data string)) {
	message, finishReason := chatMessage(calls)
	send("", completion(id, "chat.completion.chunk", "delta", message, "null"))
	send("", wire.Merge(completion(id, "chat.completion.chunk", "delta", "{}", finishReason), chatUsage))
	send("", "[DONE]")
}
