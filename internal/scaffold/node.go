package scaffold

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// mapping builds a mapping from keys and values in turn. A value is text, a
// whole number, true, a duration, raw JSON, a list of text or a node; an empty
// one is left out.
func mapping(pairs ...any) *doc.Node {
	var n *doc.Node
	for pair := range slices.Chunk(pairs, 2) {
		if value := node(pair[1]); value != nil {
			n = n.With(pair[0].(string), value)
		}
	}
	return n
}

func node(value any) *doc.Node {
	switch v := value.(type) {
	case *doc.Node:
		return v
	case []*doc.Node:
		if len(v) > 0 {
			return &doc.Node{Kind: doc.List, Items: v}
		}
	case []string:
		if len(v) > 0 {
			return doc.StrList(v)
		}
	case string:
		if v != "" {
			return doc.Str(v)
		}
	case time.Duration:
		if v != 0 {
			return doc.Str(v.String())
		}
	case int:
		if v != 0 {
			return doc.Num(v)
		}
	case bool:
		return doc.Boolean(v)
	case json.RawMessage:
		if n, _, err := doc.ParseJSON("", string(v)); err == nil && len(n.Members) > 0 {
			return n
		}
	}
	return nil
}
