// Package modeltest serves a script as a language model, on loopback and over
// both APIs that a task can use. It reports no usage, so mcpbench counts the tokens.
package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Request is what the model was sent.
type Request struct {
	Header http.Header
	Body   string
	// Turn counts the replies that the conversation already has.
	Turn int
	// Results are the texts of its tool results, in order.
	Results []string
}

// A Reply is the model's next turn.
type Reply struct {
	Text string
	// Calls are tools' names and their arguments, in turn.
	Calls []string
	// Stop is the API's word for why the reply ended, if it is not the usual one.
	Stop string
	// Status, if set, is an HTTP error whose message is Text.
	Status int
}

// Say returns a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls tools, given with their arguments in turn.
func Call(calls ...string) Reply { return Reply{Calls: calls} }

// Script gives each conversation the same replies, and then the last one again.
func Script(replies ...Reply) func(Request) Reply {
	return func(r Request) Reply { return replies[min(r.Turn, len(replies)-1)] }
}

// A Model is a running endpoint, which must be closed. It answers one request at a time.
type Model struct {
	*httptest.Server
	mu       sync.Mutex
	answer   func(Request) Reply
	requests []Request
}

// Start serves answer.
func Start(answer func(Request) Reply) *Model {
	m := &Model{answer: answer}
	m.Server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// Answer replaces the script.
func (m *Model) Answer(answer func(Request) Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answer = answer
}

// Take returns the requests since the last Take.
func (m *Model) Take() (requests []Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests, m.requests = m.requests, nil
	return requests
}

func (m *Model) serve(w http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body) // a client that has gone needs no answer
	r := Request{Header: in.Header, Body: string(body)}
	for _, message := range gjson.Get(r.Body, "messages").Array() {
		switch message.Get("role").Str {
		case "assistant":
			r.Turn++
		case "tool":
			r.Results = append(r.Results, message.Get("content").Str)
		}
		for _, text := range message.Get(`content.#(type=="tool_result")#.content`).Array() {
			r.Results = append(r.Results, text.Str)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, r)
	switch reply := m.answer(r); {
	case reply.Status != 0:
		w.Header().Set("Retry-After", "0")
		http.Error(w, wire.Object("error", wire.Object("message", wire.Quote(reply.Text))), reply.Status)
	case strings.HasSuffix(in.URL.Path, "/messages"):
		fmt.Fprint(w, reply.asMessage(r.Turn))
	default:
		fmt.Fprint(w, reply.asCompletion(r.Turn))
	}
}

func (r Reply) eachCall(turn int, write func(id, tool, arguments string) string) (all []string) {
	for call := range slices.Chunk(r.Calls, 2) {
		all = append(all, write(wire.Quote(fmt.Sprintf("call_%d_%d", turn+1, len(all)+1)), wire.Quote(call[0]), call[1]))
	}
	return all
}

func (r Reply) asCompletion(turn int) string {
	calls := r.eachCall(turn, func(id, tool, arguments string) string {
		return wire.Object("id", id, "type", `"function"`, "function", wire.Object("name", tool, "arguments", wire.Quote(arguments)))
	})
	message := wire.Object("role", `"assistant"`, "content", wire.Quote(r.Text), "tool_calls", wire.Array(calls...))
	return wire.Object("choices", wire.Array(wire.Object("message", message, "finish_reason", wire.Quote(cmp.Or(r.Stop, "stop")))))
}

func (r Reply) asMessage(turn int) string {
	blocks := r.eachCall(turn, func(id, tool, arguments string) string {
		return wire.Object("type", `"tool_use"`, "id", id, "name", tool, "input", arguments)
	})
	if r.Text != "" {
		blocks = slices.Insert(blocks, 0, wire.TextBlock(r.Text))
	}
	return wire.Object("role", `"assistant"`, "content", wire.Array(blocks...), "stop_reason", wire.Quote(cmp.Or(r.Stop, "end_turn")))
}
