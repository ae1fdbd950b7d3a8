// Package model is an HTTP endpoint that an agent host takes for its language
// model. It shows each request to a script, which answers with tool calls. It
// speaks OpenAI Responses, OpenAI Chat Completions and Anthropic Messages.
package model

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Tool is a definition that the model was given.
type Tool struct {
	// Namespace is set where the API groups tools.
	Namespace, Name, Description string
	// Schema is JSON.
	Schema string
}

// FullName joins the namespace and the name.
func (t Tool) FullName() string {
	if t.Namespace == "" {
		return t.Name
	}
	return t.Namespace + "__" + t.Name
}

// A Call is the model's use of a tool.
type Call struct {
	ID, Namespace, Name string
	// Arguments is a JSON object.
	Arguments string
	// search marks the tool search that is part of the Responses API.
	search bool
}

// An Output is what the host told the model of a call.
type Output struct {
	Texts  []string
	Images int
	// Failed is the host's mark on an error, in an API that has one.
	Failed bool
	// Found holds what a search of the Responses API found. It is not nil for one.
	Found []Tool
}

// A Request is one turn of the conversation. It waits for Answer.
type Request struct {
	Body []byte
	// Tools are the definitions that the request itself holds.
	Tools []Tool
	// Outputs holds the results of earlier calls, by their ID.
	Outputs map[string]Output
	// Prose is the text of the prompts and the user's messages.
	Prose string
	// Defers says that the host may hold tools back until a Search finds them.
	Defers bool
	// Deferred holds the MCP tools that the prompt lists by name alone.
	Deferred []string

	api    api
	answer chan []Call
}

// Answer replies with calls or, given none, ends the conversation. It is called once.
func (r *Request) Answer(calls ...Call) { r.answer <- calls }

// Search returns the calls, without their IDs, that load the deferred tools of
// these full names. A host may search by words, so it also gets keywords.
func (r *Request) Search(names, keywords []string) []Call { return r.api.search(r, names, keywords) }

// An api is one vendor's way to write requests and responses.
type api interface {
	read(body gjson.Result, into *Request)
	search(r *Request, names, keywords []string) []Call
	// whole returns a response, and stream sends the same as events.
	whole(id string, calls []Call) string
	stream(id string, calls []Call, send func(event, data string))
}

// Name is the model that responses claim to come from.
const Name = "mcpbench-script"

// farewell is the text of the answer that has no calls.
const farewell = `"The scenario is over."`

// An Endpoint is an http.Handler for all three APIs, under any prefix.
type Endpoint struct {
	requests chan *Request
	count    atomic.Int64
}

// NewEndpoint returns an endpoint whose requests wait until they are taken.
func NewEndpoint() *Endpoint { return &Endpoint{requests: make(chan *Request)} }

// Requests delivers each request for a model's answer.
func (e *Endpoint) Requests() <-chan *Request { return e.requests }

func apiAt(path string) api {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return messages{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	}
	return nil
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r := &Request{api: apiAt(req.URL.Path), Outputs: map[string]Output{}, answer: make(chan []Call, 1)}
	if r.api == nil || req.Method != http.MethodPost {
		refuse(w, http.StatusNotFound, "the scripted model serves POST to /v1/responses, /v1/chat/completions and /v1/messages")
		return
	}
	var err error
	if r.Body, err = io.ReadAll(http.MaxBytesReader(w, req.Body, wire.MaxMessage)); err != nil || !wire.Valid(r.Body) {
		refuse(w, http.StatusBadRequest, "the body is not uncompressed JSON")
		return
	}
	body := wire.JSON(r.Body)
	r.api.read(body, r)
	select {
	case e.requests <- r:
	case <-req.Context().Done():
		return
	}
	select {
	case calls := <-r.answer:
		respond(w, r.api, fmt.Sprint("mcpbench_", e.count.Add(1)), calls, body.Get("stream").Bool())
	case <-req.Context().Done():
	}
}

func respond(w http.ResponseWriter, a api, id string, calls []Call, stream bool) {
	if !stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, a.whole(id, calls))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	a.stream(id, calls, func(event, data string) {
		if event != "" {
			fmt.Fprintf(w, "event: %s\n", event)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	})
}

func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, wire.Quote(why))
}

// outputOf reads content that is a string or a list of parts, as all three APIs write it.
func outputOf(content gjson.Result) (out Output) {
	if content.Type == gjson.String {
		return Output{Texts: []string{content.Str}}
	}
	for _, part := range content.Array() {
		if text := part.Get("text"); text.Exists() {
			out.Texts = append(out.Texts, text.Str)
		} else if strings.Contains(part.Get("type").Str, "image") {
			out.Images++
		}
	}
	return out
}

func (r *Request) addProse(content gjson.Result) {
	r.Prose += strings.Join(outputOf(content).Texts, "\n") + "\n"
}

// typed returns an event's data: its type, then the other members.
func typed(event, members string) string {
	return wire.Merge(`{"type":`+wire.Quote(event)+"}", "{"+members+"}")
}

func list[T any](items []T, each func(i int, item T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = each(i, item)
	}
	return "[" + strings.Join(texts, ",") + "]"
}
