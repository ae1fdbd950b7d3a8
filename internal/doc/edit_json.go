package doc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// findJSON follows a path as far as it goes, and returns the keys that are left.
func (s editSource) findJSON(path []string) (v *hujson.Value, rest []string) {
	root, _ := hujson.Parse([]byte(s.text + "\n")) // it has been parsed before
	v = &root
	for ; len(path) > 0; path = path[1:] {
		var found *hujson.Value
		if object, ok := v.Value.(*hujson.Object); ok {
			for i, m := range object.Members {
				if m.Name.Value.(hujson.Literal).String() == path[0] {
					found = &object.Members[i].Value // of a key given twice, the last counts
				}
			}
		}
		if found == nil {
			break
		}
		v = found
	}
	return v, path
}

func (s editSource) setJSON(path []string, value *Node) string {
	if strings.TrimSpace(s.text) == "" {
		s.text = "{}" + s.newline
	}
	v, rest := s.findJSON(path)
	for _, key := range slices.Backward(rest) {
		value = new(Node).With(key, value)
	}
	object, ok := v.Value.(*hujson.Object)
	if !ok || len(rest) == 0 {
		old := span{v.StartOffset, v.EndOffset}
		oneLine := len(path) > len(rest) && !strings.Contains(s.text[old.start:old.end], "\n")
		return s.replace(old, s.writeJSON(value, s.indentAt(old.start), oneLine))
	}
	member := func(indent string, oneLine bool) string {
		return Quote(rest[0]) + ": " + s.writeJSON(value.Members[0].Value, indent, oneLine)
	}
	if len(object.Members) == 0 {
		return s.addFirstJSON(v, member)
	}
	last := &object.Members[len(object.Members)-1]
	return s.addItem(span{v.StartOffset, v.EndOffset}, span{last.Name.StartOffset, last.Value.EndOffset}, last.Value.AfterExtra != nil, member)
}

func (s editSource) appendJSON(path []string, text string) string {
	v, _ := s.findJSON(path)
	item := func(string, bool) string { return Quote(text) }
	items := v.Value.(*hujson.Array).Elements
	if len(items) == 0 {
		return s.addFirstJSON(v, item)
	}
	last := items[len(items)-1]
	return s.addItem(span{v.StartOffset, v.EndOffset}, span{last.StartOffset, last.EndOffset}, last.AfterExtra != nil, item)
}

// addFirstJSON puts an item, on a line of its own, between brackets that hold at most comments.
func (s editSource) addFirstJSON(v *hujson.Value, item func(indent string, oneLine bool) string) string {
	outer := s.indentAt(v.StartOffset)
	inner := outer + s.indentUnit()
	end := len(strings.TrimRight(s.text[:v.EndOffset-1], " \t\r\n"))
	return s.replace(span{end, v.EndOffset - 1}, "\n"+inner+item(inner, false)+"\n"+outer)
}

// indentUnit returns the indent of the first line that starts with a string.
func (s editSource) indentUnit() (unit string) {
	for line := range strings.Lines(s.text) {
		if rest := strings.TrimLeft(line, " \t"); strings.HasPrefix(rest, `"`) {
			unit = line[:len(line)-len(rest)]
			break
		}
	}
	return cmp.Or(unit, "  ")
}

func (s editSource) writeJSON(n *Node, indent string, oneLine bool) string {
	if oneLine {
		return n.inline(func(key string) string { return Quote(key) + ": " })
	}
	var text bytes.Buffer
	_ = json.Indent(&text, n.JSON(), indent, s.indentUnit()) // it fails only on what is not JSON
	return text.String()
}
