package turns

import (
	"fmt"
	"slices"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
)

// Same reports whether two offers are alike to the letter.
func Same(a, b *llm.Offer) bool {
	return a == b || a.API == b.API && a.Model == b.Model && a.MaxTokens == b.MaxTokens && a.Settings == b.Settings &&
		a.System == b.System && a.Instructions == b.Instructions && slices.Equal(a.Tools, b.Tools)
}

// Fits reports whether a recorded text is the one that a model would be shown
// now, but for its secrets. It gives bind each recorded placeholder's digits, and
// what stands in its place: a secret, or a placeholder under another user's key.
func Fits(recorded, now string, bind func(digest, value string)) bool {
	digests := redact.Digests(recorded)
	if len(digests) == 0 {
		return recorded == now
	}
	values := redact.Placeholders(now)
	if redact.Anonymous(recorded) != redact.Anonymous(now) {
		none := func(string) bool { return false }
		fitted, ok := redact.Fit(wire.Array(wire.Quote(recorded)), wire.Array(wire.Quote(now)), redact.Evidence{Known: none, Whole: none})
		if !ok || len(fitted) != len(digests) {
			return false
		}
		values = nil
		for _, v := range fitted {
			values = append(values, v.Text)
		}
	}
	for i, digest := range digests {
		bind(digest, values[i])
	}
	return true
}

// Changes names each way in which an offer differs from the recorded one. The
// order of the tools, or of an object's keys, is not one, as many servers have no fixed order.
func Changes(recorded, now *llm.Offer) (changes []string) {
	if Same(recorded, now) {
		return nil
	}
	compare := func(before, after, what string) {
		if !Fits(before, after, func(string, string) {}) {
			changes = append(changes, what)
		}
	}
	compareJSON := func(before, after, what string) {
		if before != after {
			compare(canon.JSON(before, canon.Ignore{}), canon.JSON(after, canon.Ignore{}), what)
		}
	}
	compare(string(recorded.API), string(now.API), fmt.Sprintf("the model's api has changed from %s to %s", recorded.API, now.API))
	compare(recorded.Model, now.Model, fmt.Sprintf("the model has changed from %s to %s", recorded.Model, now.Model))
	compare(fmt.Sprint(recorded.MaxTokens), fmt.Sprint(now.MaxTokens), "the model's max_tokens has changed")
	compareJSON(recorded.Settings, now.Settings, "the model's settings have changed")
	compare(recorded.System, now.System, "the system prompt has changed")
	compare(recorded.Instructions, now.Instructions, "the servers' instructions have changed")
	left := map[string]llm.Tool{}
	for _, t := range recorded.Tools {
		left[t.Name] = t
	}
	for _, t := range now.Tools {
		was, known := left[t.Name]
		if !known {
			changes = append(changes, "the tool "+t.Name+" is new")
			continue
		}
		delete(left, t.Name)
		compare(was.Description, t.Description, "the description of "+t.Name+" has changed")
		compareJSON(was.Schema, t.Schema, "the input schema of "+t.Name+" has changed")
	}
	for _, t := range recorded.Tools {
		if _, gone := left[t.Name]; gone {
			changes = append(changes, "the tool "+t.Name+" is no longer offered")
		}
	}
	return changes
}

// Asks reports whether a trial starts with the person saying this.
func (t *Trial) Asks(task string) bool {
	return len(t.Turns) > 0 && Fits(t.Turns[0].Text, task, func(string, string) {})
}
