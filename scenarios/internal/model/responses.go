package model

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) read(body gjson.Result, r *Request) {
	r.Tools = functions(body.Get("tools"), "", r)
	r.Defers = body.Get(`tools.#(type=="tool_search")`).Exists()
	r.addProse(body.Get("instructions"))
	if input := body.Get("input"); !input.IsArray() {
		r.addProse(input)
		return
	}
	for _, item := range body.Get("input").Array() {
		switch id := item.Get("call_id").Str; item.Get("type").Str {
		case "function_call_output":
			r.Outputs[id] = outputOf(item.Get("output"))
		case "tool_search_output":
			r.Outputs[id] = Output{Found: append([]Tool{}, functions(item.Get("tools"), "", r)...)}
		case "additional_tools":
			// A model that calls tools from code is given none of them up front.
			r.Tools, r.Defers = append(r.Tools, functions(item.Get("tools"), "", r)...), true
		default:
			r.addProse(item.Get("content"))
		}
	}
}

// functions flattens a list of tools. A namespace's description counts as prose.
func functions(tools gjson.Result, namespace string, r *Request) (found []Tool) {
	for _, t := range tools.Array() {
		switch name := t.Get("name").Str; t.Get("type").Str {
		case "namespace":
			r.addProse(t.Get("description"))
			found = append(found, functions(t.Get("tools"), name, r)...)
		case "function":
			found = append(found, Tool{namespace, name, t.Get("description").Str, t.Get("parameters").Raw})
		}
	}
	return found
}

func (responses) search(_ *Request, names, keywords []string) []Call {
	query := wire.Quote(strings.Join(names, " ") + " " + strings.Join(keywords, " "))
	// The host's own deferred tools may match too, and must not take the place of any.
	const spare = 1000
	return []Call{{search: true, Arguments: wire.Object("query", query, "limit", strconv.Itoa(len(names)+spare))}}
}

func callItem(c Call, arguments string) string {
	head := wire.Object("id", wire.Quote("fc_"+c.ID), "call_id", wire.Quote(c.ID), "status", `"completed"`)
	if c.search {
		return wire.Merge(head, typed("tool_search_call", "execution", `"client"`, "arguments", c.Arguments))
	}
	return wire.Merge(head, typed("function_call", "namespace", wire.Optional(c.Namespace), "name", wire.Quote(c.Name), "arguments", wire.Quote(arguments)))
}

func outputText(text string) string { return typed("output_text", "annotations", "[]", "text", text) }

func textItem(id string, content ...string) string {
	return wire.Object("id", wire.Quote("msg_"+id), "type", `"message"`, "role", `"assistant"`, "status", `"completed"`, "content", wire.Array(content...))
}

func response(id, status, output string) string {
	const usage = `{"input_tokens":1,"output_tokens":1,"total_tokens":2,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}`
	return wire.Object("id", wire.Quote("resp_"+id), "object", `"response"`, "created_at", "0", "model", modelName,
		"status", wire.Quote(status), "output", output, "usage", usage)
}

func (responses) whole(id string, calls []Call) string {
	if len(calls) == 0 {
		return response(id, "completed", wire.Array(textItem(id, outputText(finalText))))
	}
	return response(id, "completed", arrayOf(calls, func(_ int, c Call) string { return callItem(c, c.Arguments) }))
}

func (a responses) stream(id string, calls []Call, send func(event, data string)) {
	sequence := 0
	event := func(name string, pairs ...string) {
		send("response."+name, wire.Merge(typed("response."+name, "sequence_number", strconv.Itoa(sequence)), wire.Object(pairs...)))
		sequence++
	}
	event("created", "response", response(id, "in_progress", "[]"))
	for i, c := range calls {
		index := strconv.Itoa(i)
		event("output_item.added", "output_index", index, "item", callItem(c, ""))
		if !c.search {
			event("function_call_arguments.delta", "output_index", index, "item_id", wire.Quote("fc_"+c.ID), "delta", wire.Quote(c.Arguments))
		}
		event("output_item.done", "output_index", index, "item", callItem(c, c.Arguments))
	}
	if len(calls) == 0 {
		item := wire.Quote("msg_" + id)
		event("output_item.added", "output_index", "0", "item", textItem(id))
		event("content_part.added", "output_index", "0", "content_index", "0", "item_id", item, "part", outputText(`""`))
		event("output_text.delta", "output_index", "0", "content_index", "0", "item_id", item, "delta", finalText)
		event("output_item.done", "output_index", "0", "item", textItem(id, outputText(finalText)))
	}
	event("completed", "response", a.whole(id, calls))
}
