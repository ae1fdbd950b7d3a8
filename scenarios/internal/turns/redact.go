package turns

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/scenarios/internal/llm"
)

// Redacted returns a trial of these turns, without their secrets.
func Redacted(key Key, turns []Turn, r *redact.Redactor) *Trial {
	trial, offers := &Trial{Key: key}, map[*llm.Offer]*llm.Offer{}
	for _, turn := range turns {
		if turn.Offer != nil && offers[turn.Offer] == nil {
			offers[turn.Offer] = redactedOffer(*turn.Offer, r)
		}
		turn.Message, turn.Offer = RedactedMessage(turn.Message, r), offers[turn.Offer]
		trial.Turns = append(trial.Turns, turn)
	}
	return trial
}

// RedactedMessage returns a message without its secrets.
func RedactedMessage(m llm.Message, r *redact.Redactor) llm.Message {
	m.Text, m.Stop = r.Text(m.Text), llm.Stop(r.Text(string(m.Stop)))
	calls := m.Calls
	m.Calls = nil
	for _, c := range calls {
		m.Calls = append(m.Calls, llm.Call{ID: c.ID, Tool: r.Text(c.Tool), Arguments: Compact(string(r.JSON([]byte(cmp.Or(c.Arguments, "{}")))))})
	}
	return m
}

func redactedOffer(o llm.Offer, r *redact.Redactor) *llm.Offer {
	o.Settings, o.System, o.Instructions = string(r.JSON([]byte(o.Settings))), r.Text(o.System), r.Text(o.Instructions)
	tools := o.Tools
	o.Tools = nil
	for _, t := range tools {
		definition := r.JSON([]byte(wire.Object("inputSchema", t.Schema))) // the key shows that its names hold no values
		o.Tools = append(o.Tools, llm.Tool{Name: t.Name, Description: r.Text(t.Description), Schema: gjson.GetBytes(definition, "inputSchema").Raw})
	}
	return &o
}
