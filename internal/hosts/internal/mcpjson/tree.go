package mcpjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/mcpbench/mcpbench/internal/doc"
)

// AnyEntryHas reports whether some entry of a table, which may be nil, has one of the keys.
func AnyEntryHas(table *doc.Node, keys ...string) bool {
	return slices.ContainsFunc(cmp.Or(table, &doc.Node{}).Members, func(m doc.Member) bool { return m.Value.Has(keys...) })
}

// Indented returns a tree as a file would have it.
func Indented(n *doc.Node) string {
	var text bytes.Buffer
	_ = json.Indent(&text, n.JSON(), "", "  ") // it fails only on what is not JSON
	return text.String() + "\n"
}
