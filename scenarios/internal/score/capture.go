package score

import (
	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// A Path leads to a value that a step captures. It is written as its query, or with these keys.
type Path struct {
	Query   Query  `key:"path" help:"The JSONPath of the value. With matches, the default is the result's text."`
	Matches Regexp `key:"matches" help:"A regular expression, whose first group is the value."`
	As      string `key:"as" enum:"text,number" help:"The type of what matches. The default is text."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (c *Path) UnmarshalNode(n *doc.Node) error {
	if n.Kind != doc.Object {
		return c.Query.UnmarshalNode(n)
	}
	type plain Path
	err := doc.Decode(n, (*plain)(c))
	switch {
	case err != nil:
	case c.Matches.Regexp == nil && (c.Query.query == nil || c.As != ""):
		err = n.Pos.Errorf("the capture has no matches").Hintf(`write it like {matches: 'Created issue (\d+)', as: number}`)
	case c.Query.query == nil:
		c.Query, err = parsePath(n.Pos, "$.text")
	}
	return err
}

func (c Path) choose(document any) (string, truth) {
	value, found := c.Query.choose(document)
	if c.Matches.Regexp == nil || found != yes {
		return value, found
	}
	groups := c.Matches.FindStringSubmatch(wire.Text(gjson.Parse(value)))
	if groups == nil {
		return "", no
	}
	text := groups[min(1, len(groups)-1)]
	if c.As == "number" {
		return text, truthOf(gjson.Parse(text).Type == gjson.Number && wire.Valid([]byte(text)))
	}
	return wire.Quote(text), yes
}
