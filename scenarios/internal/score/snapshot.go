package score

import (
	"errors"

	"github.com/mcpbench/mcpbench/internal/canon"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/generated"
)

// A Snapshot says that a step's answer is held to the one in the scenario's
// .snap file. It is written as true, or as its paths.
type Snapshot struct {
	Mask   []doc.At[string] `key:"mask" help:"Paths of values of which only the type counts, besides ids and times."`
	Unmask []doc.At[string] `key:"unmask" help:"Paths at which even ids and times count as they are."`

	On    bool
	Rules generated.Rules
}

// UnmarshalNode implements doc.Unmarshaler.
func (s *Snapshot) UnmarshalNode(n *doc.Node) error {
	if n.Kind != doc.Object {
		return doc.Decode(n, &s.On)
	}
	type plain Snapshot
	errs := []error{doc.Decode(n, (*plain)(s))}
	parse := func(paths []doc.At[string]) (all canon.Ignore) {
		for _, path := range paths {
			one, err := canon.ParseIgnore([]string{path.V})
			if err != nil {
				errs = append(errs, path.Pos.Errorf("%q is not a path", path.V).Hintf("write it like $.structuredContent.load or $..load; filters are not supported"))
			}
			all = all.Or(one)
		}
		return all
	}
	s.On, s.Rules = true, generated.Rules{Mask: parse(s.Mask), Unmask: parse(s.Unmask)}
	return errors.Join(errs...)
}
