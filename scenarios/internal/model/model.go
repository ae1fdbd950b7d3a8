// Package model is an HTTP endpoint that an agent host takes for its language
// model. It shows each request to a script, which answers with tool calls. It
// speaks OpenAI Responses, OpenAI Chat Completions, Anthropic Messages and Google's generateContent.
package model

import (
	"strings"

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

// modelName is the model, as JSON, that responses claim to come from.
const modelName = `"mcpbench-script"`

// finalText is the text, as JSON, of the answer that has no calls.
const finalText = `"The scenario is over."`

// outputOf reads content that is a string or a list of parts, as all the APIs write it.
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

// typed is wire.Object with a type for its first member.
func typed(kind string, pairs ...string) string {
	return wire.Object(append([]string{"type", wire.Quote(kind)}, pairs...)...)
}

// arrayOf returns a JSON array with a value for each item.
func arrayOf[T any](items []T, each func(i int, item T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = each(i, item)
	}
	return wire.Array(texts...)
}
