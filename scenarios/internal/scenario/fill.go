package scenario

import (
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// Filled returns the step's arguments as JSON or, for a read, its URI as a JSON
// string, with each {{name}} replaced. If a name has no value, missing is that name.
func (s *Step) Filled(values score.Values) (text, missing string) {
	switch {
	case s.Read.Set():
		return values.Fill(wire.Quote(s.Read.V))
	case s.Args != nil && s.Args.Kind == doc.String:
		return values.Fill(gjson.Get(s.Args.Text, "@ugly").Raw)
	case s.Args != nil:
		return values.Fill(string(s.Args.JSON()))
	}
	return "", ""
}

// isJSONObject reports whether text can stand for arguments that YAML cannot hold, such as half a character.
func isJSONObject(text string) bool { return wire.Valid([]byte(text)) && gjson.Parse(text).IsObject() }
