package doc

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A tomlEntry is a table's header, or a key with its value.
type tomlEntry struct {
	// path is the whole key, of which the first inTable parts come from the table around it.
	path    []string
	inTable int
	// kind is Table for a header, and otherwise that of the value.
	kind unstable.Kind
	// nested marks a key in an inline table.
	nested bool
	// whole and value are the entry's bytes, and last those of the last item in its value.
	whole, value, last span
}

func (s editSource) tomlEntries() (entries []tomlEntry) {
	var table []string
	var p unstable.Parser
	for p.Reset([]byte(s.text)); p.NextExpression(); {
		if e := p.Expression(); e.Kind == unstable.KeyValue {
			entries = s.addPair(entries, table, e, false)
		} else {
			var key span
			table, key = tomlKey(nil, e)
			entries = append(entries, tomlEntry{path: table, inTable: len(table), kind: unstable.Table, whole: key})
		}
	}
	return entries
}

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

// tomlKey returns the whole path of an expression's key, and the bytes of its last part.
func tomlKey(table []string, n *unstable.Node) (path []string, last span) {
	path = slices.Clone(table)
	for keys := n.Key(); keys.Next(); {
		path, last = append(path, string(keys.Node().Data)), spanOf(keys.Node())
	}
	return path, last
}

func (s editSource) addPair(entries []tomlEntry, table []string, pair *unstable.Node, nested bool) []tomlEntry {
	path, key := tomlKey(table, pair)
	e := tomlEntry{path: path, inTable: len(table), kind: pair.Value().Kind, nested: nested, whole: spanOf(pair)}
	e.value = span{len(s.text) - len(strings.TrimLeft(s.text[key.end:], " \t=")), e.whole.end}
	for items := pair.Value().Children(); items.Next(); {
		e.last = spanOf(items.Node())
		if e.kind == unstable.InlineTable {
			entries = s.addPair(entries, path, items.Node(), true)
		}
	}
	return append(entries, e)
}

func (s editSource) setTOML(path []string, value *Node) string {
	entries, parent := s.tomlEntries(), path[:len(path)-1]
	pair := func(from int) string { return dottedKey(path[from:]) + " = " + value.inline(bareKeyTOML) }
	// An inner entry comes before the one around it.
	for _, e := range entries {
		switch shared := sharedKeys(e.path, path); {
		case shared == len(path) && shared == len(e.path) && e.kind != unstable.Table:
			return s.replace(e.value, value.inline(bareKeyTOML))
		case shared == len(e.path) && e.kind == unstable.InlineTable:
			return s.addTOMLItem(e, pair(shared))
		}
	}
	// The key joins a table that has a header or is made of dotted keys. Any other gets a header, below its nearest kin.
	var sibling, kin *tomlEntry
	nearest := 1
	for i, e := range entries {
		shared := sharedKeys(e.path, parent)
		if e.nested {
			continue
		}
		joins := shared >= e.inTable && (e.inTable == len(parent) || shared > e.inTable)
		if joins && (sibling == nil || shared >= sharedKeys(sibling.path, parent)) {
			sibling = &entries[i]
		}
		if ofTable := min(shared, e.inTable); ofTable >= nearest {
			kin, nearest = &entries[i], ofTable
		}
	}
	header := "[" + dottedKey(parent) + "]\n"
	switch {
	case sibling != nil:
		return s.addLines(sibling.whole.end, s.indentAt(sibling.whole.start)+pair(sibling.inTable))
	case len(parent) == 0:
		return s.replace(span{}, pair(0)+"\n")
	case kin != nil:
		return s.addLines(kin.whole.end, "\n"+header+pair(len(parent)))
	case strings.TrimSpace(s.text) == "":
		return s.replace(span{len(s.text), len(s.text)}, header+pair(len(parent))+"\n")
	}
	return s.addLines(len(strings.TrimRight(s.text, " \t\r\n")), "\n"+header+pair(len(parent)))
}

// addLines adds text below the line that holds an offset.
func (s editSource) addLines(offset int, text string) string {
	end := len(s.text)
	if i := strings.IndexAny(s.text[offset:], "\r\n"); i >= 0 {
		end = offset + i
	}
	return s.replace(span{end, end}, "\n"+text)
}

func (s editSource) appendTOML(path []string, text string) string {
	entries := s.tomlEntries()
	i := slices.IndexFunc(entries, func(e tomlEntry) bool { return e.kind == unstable.Array && slices.Equal(e.path, path) })
	if i < 0 {
		return s.setTOML(path, StrList([]string{text})) // a list of tables, which then fails to parse
	}
	return s.addTOMLItem(entries[i], Quote(text))
}

func (s editSource) addTOMLItem(e tomlEntry, item string) string {
	if e.last == (span{}) {
		return s.replace(span{e.value.start + 1, e.value.start + 1}, item)
	}
	trailingComma := false
	for line := range strings.Lines(s.text[e.last.end:e.value.end]) {
		code, _, _ := strings.Cut(line, "#")
		trailingComma = trailingComma || strings.Contains(code, ",")
	}
	return s.addItem(e.value, e.last, trailingComma, func(string, bool) string { return item })
}

func sharedKeys(a, b []string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func dottedKey(path []string) string {
	parts := slices.Clone(path)
	for i, key := range parts {
		if key == "" || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			parts[i] = Quote(key)
		}
	}
	return strings.Join(parts, ".")
}

func bareKeyTOML(key string) string { return dottedKey([]string{key}) + " = " }
