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
	line, _, _ := strings.Cut(cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "error").Str, body), "\n")
	if line == "" || len(line) > longest {
		return fmt.Sprintf("a body of %d bytes", len(body))
	}
	return line
}

// The APIs have no common code for these, so they are known by their words.
var (
	// contextFull has those of OpenAI, vLLM, Anthropic and llama.cpp.
	contextFull = []string{"context_length_exceeded", "maximum context length", "prompt is too long", "exceed context limit", "exceed_context_size"}
	// reasoningLost has those of Anthropic, DeepSeek and Gemini.
	reasoningLost = []string{"redacted_thinking", "reasoning_content", "thought_signature"}
)

func rejectedFor(err error, phrases []string) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == http.StatusBadRequest && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.body, phrase) })
}

// WantsReasoning reports whether a request was refused because its earlier replies lack their hidden reasoning.
func WantsReasoning(err error) bool { return rejectedFor(err, reasoningLost) }
