package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A statusError is an HTTP error from the model's endpoint.
type statusError struct {
	status     int
	host, body string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP %d from %s: %s", e.status, e.host, complaint(e.body))
}

// complaint returns what a body says is wrong. It cuts only at a line end, as redaction would miss half a secret.
func complaint(body string) string {
	const longest = 1000
	line, _, _ := strings.Cut(cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "0.error.message").Str, gjson.Get(body, "error").Str, body), "\n")
	if line == "" || len(line) > longest {
		return fmt.Sprintf("a body of %d bytes", len(body))
	}
	return line
}

// The APIs have no common code for these, so they are known by their words.
var (
	contextFull = []string{
		"context_length_exceeded", "maximum context length", "exceeds the context window", // OpenAI, and vLLM, DeepSeek, Mistral and OpenRouter
		"prompt is too long", "exceed context limit", // Anthropic
		"exceed_context_size", "exceeds the available context size", // llama.cpp
		"than the model's context length", "greater than the context length", // SGLang and Together, and LM Studio
		"exceeds the maximum number of tokens allowed",               // Gemini
		"maximum prompt length", "reduce the length of the messages", // xAI, and Groq
	}
	// reasoningLost has those of Anthropic, DeepSeek and Gemini.
	reasoningLost = []string{"redacted_thinking", "reasoning_content", "thought_signature"}
)

func rejectedFor(err error, phrases []string) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == http.StatusBadRequest && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(e.body), phrase) })
}

// WantsReasoning reports whether a request was refused because its earlier replies lack their hidden reasoning.
func WantsReasoning(err error) bool { return rejectedFor(err, reasoningLost) }
