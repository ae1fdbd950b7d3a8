package scenario

import (
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/scenarios/internal/score"
)

// Filled returns the step's arguments as JSON or, for a read, its URI as a JSON
// string, with each {{name}} replaced. If a name has no value, missing is that name.
func (s *Step) Filled(values score.Values) (text, missing string) {
	switch {
	case s.Read.Set():
		return values.Fill(wire.Quote(s.Read.V))
	case s.Args != nil:
		return values.Fill(string(s.Args.JSON()))
	}
	return "", ""
}
