package doc

import (
	"errors"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// At is a value with its position. The zero At is a value that was not given.
type At[T any] struct {
	V   T
	Pos diag.Pos
}

// Set reports whether the value was given.
func (a At[T]) Set() bool { return a.Pos != diag.Pos{} }

// UnmarshalNode implements Unmarshaler.
func (a *At[T]) UnmarshalNode(n *Node) error {
	a.Pos = n.Pos
	return Decode(n, &a.V)
}

// A Map is a mapping in the file's order.
type Map[T any] []Entry[T]

// An Entry is a key, which stands at Pos, and its value.
type Entry[T any] struct {
	Key string
	Pos diag.Pos
	V   T
}

// Keys returns the keys, in order.
func (m Map[T]) Keys() []string {
	keys := make([]string, len(m))
	for i, e := range m {
		keys[i] = e.Key
	}
	return keys
}

// UnmarshalNode implements Unmarshaler.
func (m *Map[T]) UnmarshalNode(n *Node) error {
	if n.Kind != Object && n.Kind != Null {
		return mismatch(n, Object.String())
	}
	*m = make(Map[T], len(n.Members))
	var errs []error
	for i, member := range n.Members {
		(*m)[i] = Entry[T]{Key: member.Key, Pos: member.Pos}
		errs = append(errs, Decode(member.Value, &(*m)[i].V))
	}
	return errors.Join(errs...)
}
