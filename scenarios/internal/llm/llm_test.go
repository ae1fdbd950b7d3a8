package llm

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/host"
)

const (
	testKey = "made-up-0f1e2d3c4b5a"
	schema  = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{"default":1.10}}}`
	hello   = `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}`
)

// ask puts a question to an endpoint that gives each request the next of its handlers.
func ask(t *testing.T, handlers ...http.HandlerFunc) (m Message, requests int, err error) {
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(count.Add(1)), len(handlers))-1](w, r)
	}))
	defer server.Close()
	c := New(server.URL, testKey)
	c.http.RetryWaitMin = 0
	m, err = c.Ask(t.Context(), &Offer{API: host.OpenAI}, []Message{{Role: User, Text: "hi"}})
	return m, int(count.Load()), err
}

func replying(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestWhatIsWorthARetryIsRetried(t *testing.T) {
	m, requests, err := ask(t, replying(429, ""), replying(529, ""), replying(408, ""),
		replying(200, hello[:30], "Content-Length", "999"), replying(200, hello[:30]), replying(200, hello))
	require.NoError(t, err)
	assert.Equal(t, []any{"hello", 7, 2, 6}, []any{m.Text, m.InputTokens, m.OutputTokens, requests})
}

func TestAFailureSaysWhyWithoutTheKey(t *testing.T) {
	for says, test := range map[string]struct {
		handler  http.HandlerFunc
		requests int
	}{
		"slow down":                  {replying(429, `{"error":{"message":"slow down"}}`), retries + 1},
		"no quota":                   {replying(429, `{"error":{"message":"no quota"}}`, "X-Should-Retry", "false"), 1},
		"wrong: [the key]":           {replying(401, `{"error":"wrong: `+testKey+`"}`), 1},
		"a redirect is not followed": {replying(307, "", "Location", "/elsewhere"), 1},
		"gave no reply":              {replying(200, "<html>"), 1},
		"broke off":                  {replying(200, hello[:30]), retries + 1},
	} {
		_, requests, err := ask(t, test.handler)
		require.ErrorContains(t, err, says)
		assert.Equal(t, test.requests, requests, says)
	}
}

//nolint:testifylint // JSONEq would miss the order and the digits
func TestRequestsKeepRawJSONAndPairResultsWithTheirCalls(t *testing.T) {
	offer := &Offer{Model: "m", MaxTokens: 9, System: "s", Instructions: "i", Tools: []Tool{{"t", "d", schema}}}
	conversation := []Message{
		{Role: User, Text: "go"},
		{Role: Assistant, Calls: []Call{{"1", "t", `{"z":9007199254740993,"a":1.10}`}, {"2", "t", `{"z":`}}},
		{Role: Result, Text: "fine"},
		{Role: Result, Text: "bad", Failed: true},
	}
	assert.Equal(t, `{"model":"m","messages":[{"role":"system","content":"s\n\ni"},{"role":"user","content":"go"},`+
		`{"role":"assistant","content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"t","arguments":"{\"z\":9007199254740993,\"a\":1.10}"}},`+
		`{"id":"2","type":"function","function":{"name":"t","arguments":"{}"}}]},`+
		`{"role":"tool","tool_call_id":"1","content":"fine"},{"role":"tool","tool_call_id":"2","content":"bad"}],`+
		`"tools":[{"type":"function","function":{"name":"t","description":"d","parameters":`+schema+`}}]}`, chatRequest(offer, conversation))
	assert.Equal(t, `{"model":"m","system":"s\n\ni","messages":[{"role":"user","content":"go"},`+
		`{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"t","input":{"z":9007199254740993,"a":1.10}},{"type":"tool_use","id":"2","name":"t","input":{}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"fine"},{"type":"tool_result","tool_use_id":"2","content":"bad","is_error":true}]}],`+
		`"tools":[{"name":"t","description":"d","input_schema":`+schema+`}]}`, messagesRequest(offer, conversation))
}

func TestReplies(t *testing.T) {
	const thinking = `[{"type":"thinking","thinking":"hm","signature":"abc"},{"type":"text","text":"so"}]`
	for reason, stop := range map[string]Stop{"end_turn": Whole, "max_tokens": CutOff, "model_context_window_exceeded": CutOff, "refusal": Refused, "pause_turn": Paused} {
		m, ok := messagesReply(gjson.Parse(fmt.Sprintf(`{"content":%s,"stop_reason":%q,"usage":{"input_tokens":1,"cache_read_input_tokens":20}}`, thinking, reason)))
		require.True(t, ok)
		assert.Equal(t, []any{"so", stop, 21}, []any{m.Text, m.Stop, m.InputTokens})
		assert.Contains(t, messagesRequest(&Offer{}, []Message{m}), thinking)
	}

	m, _ := chatReply(gjson.Parse(`{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}`))
	assert.Equal(t, []any{"No.", Refused}, []any{m.Text, m.Stop})
	m, _ = chatReply(gjson.Parse(`{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"t","arguments":{"a":1.10}}}]}}]}`))
	assert.Equal(t, []Call{{"1", "t", `{"a":1.10}`}}, m.Calls)
}

func TestAWaitIsAsLongAsTheServerAsks(t *testing.T) {
	for want, header := range map[time.Duration]http.Header{
		20 * time.Millisecond:  {"Retry-After-Ms": {"20"}, "Retry-After": {"1"}},
		500 * time.Millisecond: {"Retry-After": {"0.5"}},
		longestWait:            {"Retry-After": {"3600"}},
		time.Second:            {"Retry-After": {"-3"}},
	} {
		assert.Equal(t, want, backoff(time.Second, time.Hour, 0, &http.Response{StatusCode: 529, Header: header}))
	}
}

func TestEachCallGetsAnIdOfItsOwn(t *testing.T) {
	m, _, err := ask(t, replying(200, `{"choices":[{"message":{"tool_calls":[{"id":"a"},{"id":"a"},{}]}}]}`))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "call_1_1", "call_1_2"}, []string{m.Calls[0].ID, m.Calls[1].ID, m.Calls[2].ID})
}

func TestWhatAnAPIWouldRefuseIsNotHandedBack(t *testing.T) {
	m, _ := messagesReply(gjson.Parse(`{"content":[{"type":"text","text":""},{"type":"tool_use","id":"1","name":"a.b","input":{}},{"type":"redacted_thinking"}]}`))
	conversation := []Message{m, {Role: Result, Failed: true}}
	assert.JSONEq(t, `[[{"type":"tool_use","id":"1","name":"a_b","input":{}},{"type":"redacted_thinking"}],`+
		`[{"type":"tool_result","tool_use_id":"1","content":"Error","is_error":true}]]`, gjson.Get(messagesRequest(&Offer{}, conversation), "messages.#.content").Raw)
	assert.Equal(t, "a_b", gjson.Get(chatRequest(&Offer{}, conversation), "messages.0.tool_calls.0.function.name").Str)
}

func TestTheLimitOnAReplyHasTheNameThatTheServerKnows(t *testing.T) {
	var sent []string
	noting := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent = append(sent, gjson.GetBytes(body, "{max_tokens,max_completion_tokens}").Raw)
			next(w, r)
		}
	}
	const refusal = `{"error":{"message":"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."}}`
	_, _, err := ask(t, noting(replying(400, refusal)), noting(replying(200, hello)))
	require.NoError(t, err)
	assert.Equal(t, []string{`{"max_tokens":0}`, `{"max_completion_tokens":0}`}, sent)
	assert.NotContains(t, request(&Offer{API: host.OpenAI, Settings: `{"max_completion_tokens":5}`}, nil, limitName), `"max_tokens"`)
}

func TestImagesFollowAllTheResultsOfTheirReply(t *testing.T) {
	image, ok := NewImage("R0lGODlhAQABAAAAACw7")
	require.True(t, ok)
	conversation := []Message{{Role: Assistant, Calls: []Call{{"1", "t", "{}"}, {"2", "t", "{}"}}}, {Role: Result, Images: []Image{image}}, {Role: Result}}
	chat := gjson.Parse(chatRequest(&Offer{}, conversation))
	assert.JSONEq(t, `["assistant","tool","tool","user"]`, chat.Get("messages.#.role").Raw)
	assert.Equal(t, "data:image/gif;base64,"+image.Data, chat.Get("messages.3.content.1.image_url.url").Str)
	assert.JSONEq(t, `[{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"`+image.Data+`"}}]`,
		gjson.Get(messagesRequest(&Offer{}, conversation), "messages.1.content.0.content").Raw)
	_, ok = NewImage("PHN2Zy8+")
	assert.False(t, ok)
}
