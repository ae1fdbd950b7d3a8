package model

import (
	"fmt"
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
	// The host's own deferred tools may match too, and must not crowd any out.
	const room = 1000
	return []Call{{search: true, Arguments: fmt.Sprintf(`{"query":%s,"limit":%d}`, query, len(names)+room)}}
}

func callItem(c Call, arguments string) string {
	head := fmt.Sprintf(`{"id":%s,"call_id":%s,"status":"completed"}`, wire.Quote("fc_"+c.ID), wire.Quote(c.ID))
	if c.search {
		return wire.Merge(head, `{"type":"tool_search_call","execution":"client","arguments":`+c.Arguments+"}")
	}
	if c.Namespace != "" {
		head = wire.Merge(head, `{"namespace":`+wire.Quote(c.Namespace)+"}")
	}
	return wire.Merge(head, fmt.Sprintf(`{"type":"function_call","name":%s,"arguments":%s}`, wire.Quote(c.Name), wire.Quote(arguments)))
}

func outputText(text string) string {
	return `{"type":"output_text","annotations":[],"text":` + text + "}"
}

func textItem(id, content string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","role":"assistant","status":"completed","content":[%s]}`, id, content)
}

func response(id, status, output string) string {
	return fmt.Sprintf(`{"id":"resp_%s","object":"response","created_at":0,"model":%q,"status":%q,"output":%s,`+
		`"usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2,`+
		`"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}}`, id, Name, status, output)
}

func (responses) whole(id string, calls []Call) string {
	if len(calls) == 0 {
		return response(id, "completed", "["+textItem(id, outputText(farewell))+"]")
	}
	return response(id, "completed", list(calls, func(_ int, c Call) string { return callItem(c, c.Arguments) }))
}

func (a responses) stream(id string, calls []Call, send func(event, data string)) {
	sequence := -1
	event := func(name, format string, args ...any) {
		sequence++
		send("response."+name, typed("response."+name, fmt.Sprintf(`"sequence_number":%d,`, sequence)+fmt.Sprintf(format, args...)))
	}
	event("created", `"response":%s`, response(id, "in_progress", "[]"))
	for i, c := range calls {
		event("output_item.added", `"output_index":%d,"item":%s`, i, callItem(c, ""))
		if !c.search {
			event("function_call_arguments.delta", `"output_index":%d,"item_id":%s,"delta":%s`, i, wire.Quote("fc_"+c.ID), wire.Quote(c.Arguments))
		}
		event("output_item.done", `"output_index":%d,"item":%s`, i, callItem(c, c.Arguments))
	}
	if len(calls) == 0 {
		part := fmt.Sprintf(`"output_index":0,"content_index":0,"item_id":"msg_%s"`, id)
		event("output_item.added", `"output_index":0,"item":%s`, textItem(id, ""))
		event("content_part.added", `%s,"part":%s`, part, outputText(`""`))
		event("output_text.delta", `%s,"delta":%s`, part, farewell)
		event("output_item.done", `"output_index":0,"item":%s`, textItem(id, outputText(farewell)))
	}
	event("completed", `"response":%s`, a.whole(id, calls))
}
