package model

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// generate is Google's generateContent API.
type generate struct{}

func (generate) read(body gjson.Result, r *Request) {
	for _, f := range body.Get("tools.#.functionDeclarations|@flatten").Array() {
		schema := cmp.Or(f.Get("parametersJsonSchema").Raw, f.Get("parameters").Raw)
		r.Tools = append(r.Tools, Tool{Name: f.Get("name").Str, Description: f.Get("description").Str, Schema: schema})
	}
	r.addProse(body.Get("systemInstruction.parts"))
	for _, content := range body.Get("contents").Array() {
		r.addProse(content.Get("parts"))
		lastID := ""
		for _, part := range content.Get("parts").Array() {
			if answer := part.Get("functionResponse"); answer.Exists() {
				lastID = answer.Get("id").Str
				r.Outputs[lastID] = functionOutput(answer)
			} else if out, ok := r.Outputs[lastID]; ok && part.Get("inlineData").Exists() {
				out.Images++ // older models take an image beside its answer
				r.Outputs[lastID] = out
			}
		}
	}
}

func functionOutput(answer gjson.Result) Output {
	response := answer.Get("response")
	out := Output{Failed: response.Get("error").Exists(), Images: len(answer.Get("parts.#.inlineData").Array())}
	if text := cmp.Or(response.Get("error").String(), response.Get("output").String()); text != "" {
		out.Texts = []string{text}
	}
	return out
}

// search is never needed, as this API defers nothing.
func (generate) search(*Request, []string, []string) []Call { return nil }

func (generate) whole(id string, calls []Call) string {
	parts := arrayOf(calls, func(_ int, c Call) string {
		return wire.Object("functionCall", wire.Object("id", wire.Quote(c.ID), "name", wire.Quote(c.Name), "args", c.Arguments))
	})
	if len(calls) == 0 {
		parts = wire.Array(wire.Object("text", finalText))
	}
	candidate := wire.Object("index", "0", "content", wire.Object("role", `"model"`, "parts", parts), "finishReason", `"STOP"`)
	return wire.Object("responseId", wire.Quote(id), "modelVersion", modelName, "candidates", wire.Array(candidate),
		"usageMetadata", `{"promptTokenCount":1,"candidatesTokenCount":1,"totalTokenCount":2}`)
}

func (g generate) stream(id string, calls []Call, send func(event, data string)) {
	send("", g.whole(id, calls))
}
