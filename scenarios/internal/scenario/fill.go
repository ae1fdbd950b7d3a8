package scenario

import (
	"cmp"
	"regexp"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// reference matches {{name}} in JSON text, with the quotes around it if it is
// a whole string. A quote after a backslash is inside a string.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|"\{\{ ?([\w-]+) ?\}\}"|\{\{ ?([\w-]+) ?\}\}`)
})

// Filled returns the step's arguments as JSON or, for a read, its URI as a JSON
// string. With values, which maps names to JSON, each {{name}} is replaced: a
// whole string by the value itself, and a part of one by its text. If a name
// has no value, missing is that name.
func (s *Step) Filled(values map[string]string) (text, missing string) {
	if values == nil {
		return s.template(), ""
	}
	return s.fill(func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	})
}

func (s *Step) template() string {
	switch {
	case s.Read.Set():
		return wire.Quote(s.Read.V)
	case s.Args != nil:
		return string(s.Args.JSON())
	}
	return ""
}

func (s *Step) fill(lookup func(name string) (string, bool)) (text, missing string) {
	text = reference().ReplaceAllStringFunc(s.template(), func(match string) string {
		groups := reference().FindStringSubmatch(match)
		whole, name := groups[1] != "", groups[1]+groups[2]
		if name == "" {
			return match
		}
		value, ok := lookup(name)
		if !ok {
			missing = cmp.Or(missing, name)
		}
		if whole {
			return value
		}
		quoted := wire.Quote(wire.Text(gjson.Parse(value)))
		return quoted[1 : len(quoted)-1]
	})
	return text, missing
}
