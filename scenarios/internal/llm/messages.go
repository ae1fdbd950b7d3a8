package llm

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// messages is Anthropic's Messages.
var messages = dialect{
	path: "/v1/messages",
	authorize: func(h http.Header, key string) {
		h.Set("Anthropic-Version", "2023-06-01")
		if key != "" {
			h.Set("X-Api-Key", key)
		}
	},
	request: messagesRequest,
	reply:   messagesReply,
}

func messagesRequest(o *Offer, conversation []Message) string {
	var all, results, tools []string
	var open []Call
	add := func(role, content string) {
		all = append(all, wire.Object("role", wire.Quote(role), "content", content))
	}
	for _, m := range conversation {
		switch {
		case m.Role == User:
			add("user", wire.Quote(m.Text))
		case m.Role == Result:
			failed := ""
			if m.Failed {
				failed, m.Text = "true", cmp.Or(m.Text, "Error") // an empty error is refused
			}
			results = append(results, wire.Object("type", `"tool_result"`, "tool_use_id", wire.Quote(open[len(results)].ID), "content", resultContent(m), "is_error", failed))
			if len(results) == len(open) { // those of one reply go in one message
				add("user", wire.Array(results...))
			}
		case strings.TrimSpace(m.Text) != "" || len(m.Calls) > 0 || m.Stop == Paused && m.Native != "": // an empty one is refused
			open, results = m.Calls, nil
			add("assistant", contentBlocks(m))
		}
	}
	for _, t := range o.Tools {
		tools = append(tools, wire.Object("name", wire.Quote(t.Name), "description", wire.Optional(t.Description), "input_schema", t.Schema))
	}
	return wire.Object("model", wire.Quote(o.Model), "system", wire.Optional(o.prompt()),
		"messages", wire.Array(all...), "tools", listOrNothing(tools))
}

func resultContent(m Message) string {
	if len(m.Images) == 0 {
		return wire.Optional(m.Text)
	}
	var blocks []string
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, wire.TextBlock(m.Text))
	}
	for _, image := range m.Images {
		blocks = append(blocks, wire.Object("type", `"image"`, "source",
			wire.Object("type", `"base64"`, "media_type", wire.Quote(image.Type), "data", wire.Quote(image.Data))))
	}
	return wire.Array(blocks...)
}

// contentBlocks hands a reply back in its own order, with its reasoning as it came.
// An empty text is left out, and a call is written as the API takes it.
func contentBlocks(m Message) string {
	var blocks []string
	calls := m.Calls
	addCall := func() {
		c := calls[0]
		blocks, calls = append(blocks, wire.Object("type", `"tool_use"`, "id", wire.Quote(c.ID), "name", c.quotedName(), "input", objectOrEmpty(c.Arguments))), calls[1:]
	}
	for _, block := range gjson.Parse(cmp.Or(m.Native, wire.Array(wire.TextBlock(m.Text)))).Array() {
		switch kind := block.Get("type").Str; {
		case kind == "tool_use":
			addCall()
		case kind != "text" || strings.TrimSpace(block.Get("text").Str) != "":
			blocks = append(blocks, block.Raw)
		}
	}
	for len(calls) > 0 {
		addCall()
	}
	return wire.Array(blocks...)
}

func messagesReply(body gjson.Result) (m Message, ok bool) {
	content, usage := body.Get("content"), body.Get("usage")
	m = Message{Role: Assistant, Stop: stopFor(body.Get("stop_reason").Str), Native: content.Raw, OutputTokens: int(usage.Get("output_tokens").Int())}
	for _, part := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"} {
		m.InputTokens += int(usage.Get(part).Int())
	}
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "text":
			m.Text += block.Get("text").Str
		case "tool_use":
			m.Calls = append(m.Calls, Call{block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
		}
	}
	return m, content.IsArray()
}
