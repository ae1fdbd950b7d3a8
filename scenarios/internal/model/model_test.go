package model

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// exchange posts a body, answers it with calls, and returns what each side got.
func exchange(t *testing.T, path, body string, calls ...Call) (*Request, string) {
	e, w, done := NewEndpoint(), httptest.NewRecorder(), make(chan struct{})
	go func() {
		defer close(done)
		e.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/secret/v1"+path, strings.NewReader(body)))
	}()
	r := <-e.Requests()
	r.Answer(calls...)
	<-done
	return r, w.Body.String()
}

// events returns the data of a stream as one JSON array.
func events(t *testing.T, stream string) gjson.Result {
	var all []string
	for line := range strings.Lines(stream) {
		if data, ok := strings.CutPrefix(strings.TrimSpace(line), "data: "); ok && data != "[DONE]" {
			require.True(t, gjson.Valid(data), data)
			all = append(all, data)
		}
	}
	return gjson.Parse("[" + strings.Join(all, ",") + "]")
}

func TestEachAPICarriesToolsCallsAndOutputs(t *testing.T) {
	const schema, arguments = `{"z":1.0,"a":{}}`, `{"n":9007199254740993}`
	for path, c := range map[string]struct{ request, whole, streamed, final string }{
		"/messages": {
			`"system":"Be brief.","tools":[{"name":"find","description":"d","input_schema":` + schema + `}],"messages":[` +
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c0","content":[{"type":"text","text":"found"},{"type":"image"}]}]}]`,
			"content.0.input", `#(type=="content_block_delta").delta.partial_json`, "content.0.text",
		},
		"/responses": {
			`"instructions":"Be brief.","tools":[{"type":"function","name":"find","description":"d","parameters":` + schema + `}],"input":[` +
				`{"type":"function_call_output","call_id":"c0","output":[{"type":"input_text","text":"found"},{"type":"input_image"}]}]`,
			"output.0.arguments", `#(type=="response.output_item.done").item.arguments`, "output.0.content.0.text",
		},
		"/chat/completions": {
			`"tools":[{"type":"function","function":{"name":"find","description":"d","parameters":` + schema + `}}],"messages":[` +
				`{"role":"system","content":"Be brief."},{"role":"tool","tool_call_id":"c0","content":[{"type":"text","text":"found"},{"type":"image_url"}]}]`,
			"choices.0.message.tool_calls.0.function.arguments", "0.choices.0.delta.tool_calls.0.function.arguments", "choices.0.message.content",
		},
	} {
		call := Call{ID: "c1", Name: "find", Arguments: arguments}
		r, whole := exchange(t, path, "{"+c.request+"}", call)
		assert.Equal(t, []Tool{{Name: "find", Description: "d", Schema: schema}}, r.Tools, path)
		assert.Equal(t, map[string]Output{"c0": {Texts: []string{"found"}, Images: 1}}, r.Outputs, path)
		assert.Contains(t, r.Prose, "Be brief.", path)
		assert.False(t, r.Defers, path)
		assert.Equal(t, arguments, gjson.Get(whole, c.whole).String(), path)

		_, stream := exchange(t, path, `{"stream":true}`, call)
		assert.Equal(t, arguments, events(t, stream).Get(c.streamed).Str, path)
		_, whole = exchange(t, path, `{}`)
		assert.Equal(t, finalText, gjson.Get(whole, c.final).Raw, path)
		_, stream = exchange(t, path, `{"stream":true}`)
		assert.Contains(t, events(t, stream).Raw, finalText, path)
	}
}

func TestGenerateContentCarriesToolsCallsAndOutputs(t *testing.T) {
	call := Call{ID: "c2", Name: "find", Arguments: `{"n":9007199254740993}`}
	r, stream := exchange(t, "/models/m:streamGenerateContent?alt=sse", `{"systemInstruction":{"parts":[{"text":"Be brief."}]},`+
		`"tools":[{"functionDeclarations":[{"name":"find","description":"d","parametersJsonSchema":{"z":1.0}}]}],"contents":[{"parts":[`+
		`{"functionResponse":{"id":"c0","response":{"output":"found"}}},{"inlineData":{}},{"functionResponse":{"id":"c1","response":{"error":"no"}}}]}]}`, call)
	assert.Equal(t, []Tool{{Name: "find", Description: "d", Schema: `{"z":1.0}`}}, r.Tools)
	assert.Equal(t, map[string]Output{"c0": {Texts: []string{"found"}, Images: 1}, "c1": {Texts: []string{"no"}, Failed: true}}, r.Outputs)
	assert.Contains(t, r.Prose, "Be brief.")
	assert.Equal(t, call.Arguments, events(t, stream).Get("0.candidates.0.content.parts.0.functionCall.args").Raw)
	_, whole := exchange(t, "/models/m:generateContent", `{}`)
	assert.Equal(t, finalText, gjson.Get(whole, "candidates.0.content.parts.0.text").Raw)
}

func TestDeferredToolsAreFoundAsEachHostExpects(t *testing.T) {
	r, _ := exchange(t, "/messages", `{"tools":[{"name":"ToolSearch"}],"messages":[{"role":"system","content":"Deferred:\nWebFetch\nmcp__a__b\n"}]}`)
	require.True(t, r.Defers)
	assert.Equal(t, "select:mcp__a__b,mcp__a__c", gjson.Get(r.Search([]string{"mcp__a__c"}, nil)[0].Arguments, "query").Str)

	r, _ = exchange(t, "/responses", `{"tools":[{"type":"tool_search"}],"input":[{"type":"tool_search_output","call_id":"c0",`+
		`"tools":[{"type":"namespace","name":"mcp__a","description":"Use b.","tools":[{"type":"function","name":"b"}]}]}]}`)
	require.True(t, r.Defers)
	assert.Equal(t, "mcp__a__b", r.Outputs["c0"].Found[0].FullName())
	assert.Contains(t, r.Prose, "Use b.")
	_, whole := exchange(t, "/responses", `{}`, r.Search([]string{"mcp__a__b"}, []string{"b"})...)
	assert.Equal(t, "tool_search_call", gjson.Get(whole, "output.0.type").Str)
}

func TestOtherRequestsAreRefused(t *testing.T) {
	for path, status := range map[string]int{"/v1/models": http.StatusNotFound, "/v1/messages": http.StatusBadRequest} {
		w := httptest.NewRecorder()
		NewEndpoint().ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader("{")))
		assert.Equal(t, status, w.Code, path)
	}
}
