package score

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
	"github.com/mcpbench/mcpbench/internal/trace"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Heard notes what a server sent during a step that expects something of that.
// Its Data is a list of messages, each with its method and params.
const Heard trace.NoteKind = "heard"

// Asked is what a step expects its server to ask of the client.
type Asked struct {
	Elicitation *Messages `key:"elicitation" help:"The questions for the person."`
	Sampling    *Messages `key:"sampling" help:"The prompts for the model."`
	Roots       *Messages `key:"roots" help:"The requests for the roots."`
}

// Messages is what a step expects of one kind of message during its call. A number alone is how many.
type Messages struct {
	Pos      diag.Pos
	Min      doc.At[int]      `key:"min" help:"The fewest. The default is 1, or 0 beside max."`
	Max      doc.At[int]      `key:"max" help:"The most."`
	Contains []doc.At[string] `key:"contains" help:"Text that one of them holds."`
	JSON     PathValues       `key:"json" help:"JSONPaths into the list of their params, each with the value that it selects."`
}

// UnmarshalNode implements doc.Unmarshaler.
func (m *Messages) UnmarshalNode(n *doc.Node) error {
	type plain Messages
	if n.Kind != doc.Object {
		err := doc.Decode(n, &m.Min)
		m.Pos, m.Max = n.Pos, m.Min
		return err
	}
	for _, member := range n.Members {
		if err := refuseEmpty(member.Pos, member.Key, member.Value); err != nil {
			return err
		}
	}
	return doc.Decode(n, (*plain)(m))
}

// A heardKind is a kind of message, and what a step wants of it, if anything.
type heardKind struct {
	noun, method string
	want         **Messages
}

func (w *Want) heardKinds() (kinds []heardKind) {
	for _, kind := range []heardKind{
		{"progress notification", "notifications/progress", &w.Progress},
		{"elicitation request", "elicitation/create", &w.Asked.Elicitation},
		{"sampling request", "sampling/createMessage", &w.Asked.Sampling},
		{"roots request", "roots/list", &w.Asked.Roots},
	} {
		if *kind.want != nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Hears returns the methods of the server's messages about which the step expects something.
func (w *Want) Hears() (methods []string) {
	for _, kind := range w.heardKinds() {
		methods = append(methods, kind.method)
	}
	return methods
}

func (w *Want) having(heard string) *Want {
	if heard == "" {
		return w
	}
	judged := *w
	judged.heard = heard
	return &judged
}

func (m *Messages) count() Count {
	c := Count{Min: m.Min.V, Max: math.MaxInt}
	if m.Max.Set() {
		c.Max = m.Max.V
	} else if !m.Min.Set() {
		c.Min = 1
	}
	return c
}

func (k heardKind) String() string {
	m := *k.want
	parts := []string{strings.Replace(m.count().String(), "call", k.noun, 1)}
	for _, want := range m.Contains {
		parts = append(parts, fmt.Sprintf("with %q", want.V))
	}
	for _, pv := range m.JSON {
		parts = append(parts, fmt.Sprintf("where %s is %s", pv.path, pv.value))
	}
	return strings.Join(parts, " ")
}

// assert makes the assertions on one kind, given the JSON of all that was heard.
func (k heardKind) assert(heard string, assert asserter, excerpt func(string) string) {
	m := *k.want
	var params, texts []string
	for _, message := range gjson.Parse(heard).Array() {
		if message.Get("method").Str == k.method {
			params = append(params, cmp.Or(message.Get("params").Raw, "{}"))
			texts = appendTexts(texts, message.Get("params"))
		}
	}
	list, count := wire.Array(params...), m.count()
	assert(m.Pos, truthOf(len(params) >= count.Min && len(params) <= count.Max), k.noun+"s", func() string {
		return "the server sent " + words.Count(len(params), k.noun)
	})
	token := func(params string) string { return gjson.Get(params, "progressToken").Raw } // each round trip has its own
	for i := 1; i < len(params) && k.method == "notifications/progress"; i++ {
		before, after := gjson.Get(params[i-1], "progress"), gjson.Get(params[i], "progress")
		assert(m.Pos, truthOf(after.Num > before.Num || token(params[i-1]) != token(params[i])), "progress", func() string {
			return fmt.Sprintf("the progress went from %g to %g, and must rise each time", before.Num, after.Num)
		})
	}
	for _, want := range m.Contains {
		assert(want.Pos, textContains(strings.Join(texts, "\n"), want.V), "contains", func() string {
			return fmt.Sprintf("%q is in no %s: %s", want.V, k.noun, jsonExcerpt(list, excerpt))
		})
	}
	m.JSON.assert(func() any { return decode(list) }, list, assert, excerpt)
}

// appendTexts adds every string value in some JSON.
func appendTexts(texts []string, value gjson.Result) []string {
	if value.Type == gjson.String {
		return append(texts, value.Str)
	}
	if value.Type == gjson.JSON {
		for _, inner := range value.ForEach {
			texts = appendTexts(texts, inner)
		}
	}
	return texts
}
