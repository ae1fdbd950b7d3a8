package doc

import (
	"fmt"
	"slices"
	"strconv"
)

// Str returns a node that holds text.
func Str(text string) *Node { return &Node{Kind: String, Text: text} }

// StrList returns a node that holds a list of text.
func StrList(texts []string) *Node {
	list := &Node{Kind: List}
	for _, text := range texts {
		list.Items = append(list.Items, Str(text))
	}
	return list
}

// StrMap returns a node that holds a mapping of text, or nil for an empty one.
func StrMap(m Map[string]) (n *Node) {
	for _, e := range m {
		n = n.With(e.Key, Str(e.V))
	}
	return n
}

// Num returns a node that holds a number.
func Num[T int | int64 | float64](number T) *Node {
	return &Node{Kind: Number, Text: fmt.Sprint(number)}
}

// Boolean returns a node that holds true or false.
func Boolean(value bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(value)} }

// With returns a copy of a mapping in which key has the value or, if that is
// nil, is left out. It may be called on nil.
func (n *Node) With(key string, value *Node) *Node {
	out := &Node{Kind: Object}
	if n != nil {
		out.Members = slices.Clone(n.Members)
	}
	switch i := slices.IndexFunc(out.Members, func(m Member) bool { return m.Key == key }); {
	case i >= 0 && value == nil:
		out.Members = slices.Delete(out.Members, i, i+1)
	case i >= 0:
		out.Members[i].Value = value
	case value != nil:
		out.Members = append(out.Members, Member{Key: key, Value: value})
	}
	return out
}

// Only returns a copy of a mapping with just these keys. It may be called on nil.
func (n *Node) Only(keys ...string) *Node {
	out := &Node{Kind: Object}
	if n != nil {
		out.Members = slices.DeleteFunc(slices.Clone(n.Members), func(m Member) bool { return !slices.Contains(keys, m.Key) })
	}
	return out
}

// WithoutNulls returns a copy of a tree without the keys that have no value.
func (n *Node) WithoutNulls() *Node {
	out := *n
	out.Items, out.Members = nil, nil
	for _, item := range n.Items {
		out.Items = append(out.Items, item.WithoutNulls())
	}
	for _, m := range n.Members {
		if m.Value.Kind != Null {
			out.Members = append(out.Members, Member{Key: m.Key, Pos: m.Pos, Value: m.Value.WithoutNulls()})
		}
	}
	return &out
}
