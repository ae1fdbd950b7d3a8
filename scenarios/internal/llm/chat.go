package llm

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// chat is OpenAI's Chat Completions.
var chat = dialect{
	path: "/chat/completions",
	authorize: func(h http.Header, key string) {
		if key != "" {
			h.Set("Authorization", "Bearer "+key)
		}
	},
	request: chatRequest,
	reply:   chatReply,
}

func chatRequest(o *Offer, conversation []Message) string {
	var messages, tools []string
	if prompt := o.prompt(); prompt != "" {
		messages = append(messages, wire.Object("role", `"system"`, "content", wire.Quote(prompt)))
	}
	var open []Call
	var images []string
	for _, m := range conversation {
		switch m.Role {
		case User:
			messages = append(messages, wire.Object("role", `"user"`, "content", wire.Quote(m.Text)))
		case Assistant:
			messages, open = append(messages, chatAssistant(m)), m.Calls
		case Result:
			messages = append(messages, wire.Object("role", `"tool"`, "tool_call_id", wire.Quote(open[0].ID), "content", wire.Quote(m.Text)))
			for _, image := range m.Images {
				images = append(images, wire.TextBlock("An image in the result of "+open[0].ID+":"),
					wire.Object("type", `"image_url"`, "image_url", wire.Object("url", wire.Quote("data:"+image.Type+";base64,"+image.Data))))
			}
			open = open[1:]
			if len(open) == 0 && images != nil { // only a user's message may hold them, and none may part a reply's results
				messages, images = append(messages, wire.Object("role", `"user"`, "content", wire.Array(images...))), nil
			}
		}
	}
	for _, t := range o.Tools {
		function := wire.Object("name", wire.Quote(t.Name), "description", wire.Optional(t.Description), "parameters", t.Schema)
		tools = append(tools, wire.Object("type", `"function"`, "function", function))
	}
	return wire.Object("model", wire.Quote(o.Model), "messages", wire.Array(messages...), "tools", listOrNothing(tools))
}

// chatAssistant hands a reply back. Of the members that only some servers send,
// it keeps those that carry reasoning, since OpenAI's own refuses the others.
func chatAssistant(m Message) string {
	native := gjson.Parse(m.Native)
	calls := make([]string, len(m.Calls))
	for i, c := range m.Calls {
		calls[i] = wire.Object("id", wire.Quote(c.ID), "type", `"function"`,
			"function", wire.Object("name", c.quotedName(), "arguments", wire.Quote(objectOrEmpty(c.Arguments))),
			"extra_content", native.Get("tool_calls."+strconv.Itoa(i)+".extra_content").Raw)
	}
	content := wire.Quote(m.Text)
	if m.Text == "" && len(calls) > 0 {
		content = "null"
	}
	return wire.Object("role", `"assistant"`, "content", content, "tool_calls", listOrNothing(calls),
		"reasoning_content", wire.Optional(native.Get("reasoning_content").Str))
}

func chatReply(body gjson.Result) (m Message, ok bool) {
	message := body.Get("choices.0.message")
	m = Message{
		Role: Assistant, Text: message.Get("content").Str, Stop: stopFor(body.Get("choices.0.finish_reason").Str), Native: message.Raw,
		InputTokens: int(body.Get("usage.prompt_tokens").Int()), OutputTokens: int(body.Get("usage.completion_tokens").Int()),
	}
	for _, part := range message.Get("content.#.text").Array() {
		m.Text += part.Str
	}
	if refusal := message.Get("refusal").Str; refusal != "" {
		m.Text, m.Stop = cmp.Or(m.Text, refusal), Refused
	}
	for _, call := range message.Get("tool_calls").Array() {
		// Some servers send the arguments as an object, and not as its text.
		m.Calls = append(m.Calls, Call{call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").String()})
	}
	return m, message.IsObject()
}
