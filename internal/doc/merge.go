package doc

import "slices"

// Merge merges mappings by key, at any depth. Any other value is replaced. Either may be nil.
func Merge(base, over *Node) *Node {
	if over == nil {
		return base
	}
	if base == nil || base.Kind != Object || over.Kind != Object {
		return over
	}
	out := &Node{Kind: Object, Pos: over.Pos, Members: slices.Clone(base.Members)}
	index := make(map[string]int, len(base.Members))
	for i, m := range base.Members {
		index[m.Key] = i
	}
	for _, m := range over.Members {
		if i, ok := index[m.Key]; ok {
			out.Members[i] = Member{Key: m.Key, Pos: m.Pos, Value: Merge(out.Members[i].Value, m.Value)}
		} else {
			out.Members = append(out.Members, m)
		}
	}
	return out
}
