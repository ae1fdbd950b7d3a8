// Package doc reads the files that people write into one tree with positions,
// and decodes that tree strictly into Go values.
package doc

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

// Kind is the JSON type of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// A Node is a value in a file.
type Node struct {
	Kind Kind
	Pos  diag.Pos
	// Text is a string's value, or the JSON of a number or boolean.
	Text string
	// Written is a number or boolean as it was typed, if Text differs.
	Written string
	Items   []*Node
	// Members are in the file's order.
	Members []Member
}

// A Member is a key, which stands at Pos, and its value.
type Member struct {
	Key   string
	Pos   diag.Pos
	Value *Node
}

// Get returns the value of a key, or nil. It may be called on nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, m := range n.Members {
			if m.Key == key {
				return m.Value
			}
		}
	}
	return nil
}

// At returns the value at a path of keys and of numbers of items, or nil. It may be called on nil.
func (n *Node) At(path ...string) *Node {
	for _, key := range path {
		if i, err := strconv.Atoi(key); err == nil && n != nil && 0 <= i && i < len(n.Items) {
			n = n.Items[i]
		} else {
			n = n.Get(key)
		}
	}
	return n
}

// GetFolder is Get in a mapping whose keys are folders, however dir is spelt there.
func (n *Node) GetFolder(dir string) *Node {
	target, _ := filepath.EvalSymlinks(dir) // a folder that is not there has no other name
	for _, spelling := range []string{dir, target, filepath.ToSlash(dir), dir + "/"} {
		if value := n.Get(spelling); value != nil {
			return value
		}
	}
	return nil
}

// Has reports whether a mapping has any of the keys. It may be called on nil.
func (n *Node) Has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.Get(key) != nil })
}

// IsTrue reports whether the node is the boolean true. It may be called on nil.
func (n *Node) IsTrue() bool { return n != nil && n.Kind == Bool && n.Text == "true" }

// JSON returns the node as compact JSON, with keys in order and every digit kept.
func (n *Node) JSON() []byte { return n.appendJSON(make([]byte, 0, 64)) }

func (n *Node) appendJSON(b []byte) []byte {
	switch n.Kind {
	case Null:
		return append(b, "null"...)
	case String:
		return wire.AppendQuote(b, n.Text)
	case List:
		b = append(b, '[')
		for i, item := range n.Items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendJSON(b)
		}
		return append(b, ']')
	case Object:
		b = append(b, '{')
		for i, m := range n.Members {
			if i > 0 {
				b = append(b, ',')
			}
			b = m.Value.appendJSON(append(wire.AppendQuote(b, m.Key), ':'))
		}
		return append(b, '}')
	default:
		return append(b, n.Text...)
	}
}
