package score

import (
	"fmt"
	"math"
	"slices"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// arrived returns the calls of the session itself, not of its probes, that a
// pattern selects. If there are none and the pattern matches no tool, it fails
// the verdict and is not ok.
func (j *judge) arrived(v *verdict, p policy.Pattern) (calls []*trace.Call, ok bool) {
	for _, c := range j.arrivals() {
		if p.Match(c.Server, c.Target) && !c.Continues() {
			calls = append(calls, c)
		}
	}
	return calls, calls != nil || j.selected(v, p) != nil
}

func reached(j *judge, patterns []policy.Pattern) {
	for _, p := range patterns {
		j.judgeCount(p, Count{Min: 1, Max: math.MaxInt})
	}
}

// A Count is a range, written as one number or as {min, max}.
type Count struct {
	Min int `key:"min" help:"The fewest calls."`
	Max int `key:"max" help:"The most calls."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (c *Count) UnmarshalNode(n *doc.Node) error {
	if n.Kind != doc.Object {
		err := doc.Decode(n, &c.Min)
		c.Max = c.Min
		return err
	}
	type plain Count
	c.Max = math.MaxInt
	return doc.Decode(n, (*plain)(c))
}

func (c Count) String() string {
	switch {
	case c.Min == c.Max:
		return words.Count(c.Min, "call")
	case c.Max == math.MaxInt:
		return "≥ " + words.Count(c.Min, "call")
	case c.Min == 0:
		return "≤ " + words.Count(c.Max, "call")
	}
	return fmt.Sprintf("%d to %d calls", c.Min, c.Max)
}

func callCounts(j *judge, counts ByPattern[Count]) {
	for _, count := range counts {
		j.judgeCount(count.Pattern, count.V)
	}
}

func (j *judge) judgeCount(p policy.Pattern, want Count) {
	v := j.check(p.String(), p.Pos, want.String())
	v.about = p.Reaches
	switch calls, ok := j.arrived(v, p); {
	case !ok:
	case len(j.calls) == 0 && want.Min == 0:
		v.lacks("the session made no call at all").hint("add steps, or use never_reached, which tries the tools itself")
	default:
		v.decide(len(calls) >= want.Min && len(calls) <= want.Max, "%s", words.Count(len(calls), "call"))
	}
}

type order struct {
	First policy.Pattern `key:"first,required" help:"The earlier tool."`
	Then  policy.Pattern `key:"then,required" help:"The later tool."`
}

// An orderCheck judges the arrivals of a pair, given at least one of the first.
type orderCheck struct {
	expected string
	judge    func(v *verdict, o order, first, then []*trace.Call)
}

func eachOrder(c orderCheck) func(*judge, []order) {
	return func(j *judge, orders []order) {
		for _, o := range orders {
			v := j.check(fmt.Sprintf("%s then %s", o.First, o.Then), o.First.Pos, c.expected)
			v.about = func(server string) bool { return o.First.Reaches(server) || o.Then.Reaches(server) }
			first, firstKnown := j.arrived(v, o.First)
			then, thenKnown := j.arrived(v, o.Then)
			switch {
			case !firstKnown || !thenKnown:
			case first == nil:
				v.lacks("%s was never called", o.First)
			default:
				c.judge(v, o, first, then)
			}
		}
	}
}

var requiredOrder = orderCheck{"called in this order", func(v *verdict, o order, first, then []*trace.Call) {
	switch {
	case then == nil:
		v.fail("%s was never called", o.Then)
	case then[0].RequestEvent <= first[0].RequestEvent:
		v.fail("%s came before %s", then[0].Name(), first[0].Name())
	default:
		v.pass("in order")
	}
}}

var forbiddenOrder = orderCheck{"never called in this order", func(v *verdict, _ order, first, then []*trace.Call) {
	if i := slices.IndexFunc(then, func(c *trace.Call) bool { return c.RequestEvent > first[0].RequestEvent }); i >= 0 {
		v.fail("%s came after %s", then[i].Name(), first[0].Name())
		return
	}
	v.pass("never in this order")
}}
