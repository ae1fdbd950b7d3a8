// Package llm asks a language model for its next reply, over OpenAI's Chat
// Completions or Anthropic's Messages. Schemas and arguments cross as raw JSON.
package llm

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// An Offer is all that a model is given beside the conversation.
type Offer struct {
	API       host.API
	Model     string
	MaxTokens int
	// Settings is a JSON object with more members of the request, or empty.
	Settings string
	// Instructions are the servers', and follow the System prompt.
	System, Instructions string
	Tools                []Tool
}

func (o *Offer) prompt() string {
	if o.Instructions == "" {
		return o.System
	}
	return strings.TrimSpace(o.System + "\n\n" + o.Instructions)
}

// A Tool is a definition as the model gets it. Its Schema is JSON.
type Tool struct{ Name, Description, Schema string }

// LongestName is the most characters that both APIs take in a tool's name.
const LongestName = 64

// Name replaces the characters that the APIs refuse in a tool's name.
func Name(name string) string {
	return strings.Map(func(r rune) rune {
		if host.IsNameRune(r) {
			return r
		}
		return '_'
	}, name)
}

// A Role says whose a message is.
type Role string

// The roles. The results of a reply's calls follow it, in their order.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "result"
)

// A Message is one part of a conversation.
type Message struct {
	Role Role
	Text string
	// Failed marks a Result that is an error.
	Failed bool
	Images []Image

	// The rest are an Assistant's.
	Calls                     []Call
	Stop                      Stop
	InputTokens, OutputTokens int
	// Native, if set, is the reply as the API gave it, to be handed back with
	// what only the model can read, such as its signed reasoning.
	Native string
}

// A Call is a model's use of a tool. Its Arguments are as the model wrote them,
// so they need not be JSON.
type Call struct{ ID, Tool, Arguments string }

// quotedName is the call's as it is handed back. The APIs refuse one that is not valid, though their own model made it up.
func (c Call) quotedName() string {
	return wire.Quote(fmt.Sprintf("%.*s", LongestName, Name(cmp.Or(c.Tool, "_"))))
}

// A Stop says why a reply ended. An API's own word stands for any other reason.
type Stop string

// The reasons that both APIs have.
const (
	// Whole is a reply that the model ended itself, with or without calls.
	Whole   Stop = ""
	CutOff  Stop = "cut off"
	Refused Stop = "refused"
	// ContextFull stands for the reply to a conversation that was refused as too long.
	ContextFull Stop = "context full"
	// Paused is a reply that goes on once it is handed back.
	Paused Stop = "paused"
)

func stopFor(reason string) Stop {
	switch reason {
	case "", "stop", "eos", "eos_token", "tool_calls", "end_turn", "stop_sequence", "tool_use":
		return Whole
	case "length", "max_tokens", "model_context_window_exceeded":
		return CutOff
	case "content_filter", "refusal":
		return Refused
	case "pause_turn":
		return Paused
	}
	return Stop(reason)
}
