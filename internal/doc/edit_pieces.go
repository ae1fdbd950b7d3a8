package doc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A piece is a member of a mapping or an item of a list, with the bytes that it takes.
type piece struct {
	// key is an item's number, from 0.
	key string
	// keys are the places where the key is written. TOML repeats a table's.
	keys []span
	// start is where the piece begins: at its key with any dotted parts before it, or at an item's dash.
	start int
	// value is empty for a TOML table that has a header or dotted keys. Header is then the last key of any header.
	value, header span
	// commas says that commas part the children, and not line ends.
	commas   bool
	children []*piece
}

// child returns nil if there is none. Of a key given twice, the last counts.
func (p *piece) child(key string) *piece {
	for _, c := range slices.Backward(p.children) {
		if c.key == key {
			return c
		}
	}
	return nil
}

func (p *piece) addItem(item *piece) {
	item.key, p.children = strconv.Itoa(len(p.children)), append(p.children, item)
}

func jsonPieces(text string) *piece {
	root, _ := hujson.Parse([]byte(text + "\n")) // it has been parsed before
	return jsonPiece(&root)
}

func jsonPiece(v *hujson.Value) *piece {
	p := &piece{start: v.StartOffset, value: span{v.StartOffset, v.EndOffset}, commas: true}
	switch in := v.Value.(type) {
	case *hujson.Object:
		for i := range in.Members {
			name, member := in.Members[i].Name, jsonPiece(&in.Members[i].Value)
			member.key, member.start = name.Value.(hujson.Literal).String(), name.StartOffset
			member.keys, p.children = []span{{name.StartOffset, name.EndOffset}}, append(p.children, member)
		}
	case *hujson.Array:
		for i := range in.Elements {
			p.addItem(jsonPiece(&in.Elements[i]))
		}
	}
	return p
}

func tomlPieces(text string) *piece {
	root := new(piece)
	table := root
	var p unstable.Parser
	for p.Reset([]byte(text)); p.NextExpression(); {
		switch e := p.Expression(); e.Kind {
		case unstable.KeyValue:
			table.addTOMLPair(text, e)
		case unstable.Table:
			table = root.followTOMLKey(e)
			table.header = table.keys[len(table.keys)-1]
		default:
			table = new(piece) // no path leads into a list of tables
		}
	}
	return root
}

// followTOMLKey returns the piece that an expression's key names, and makes those on the way.
func (p *piece) followTOMLKey(n *unstable.Node) *piece {
	for keys := n.Key(); keys.Next(); {
		key := string(keys.Node().Data)
		next := p.child(key)
		if next == nil {
			next = &piece{key: key}
			p.children = append(p.children, next)
		}
		next.keys, p = append(next.keys, spanOf(keys.Node())), next
	}
	return p
}

func (p *piece) addTOMLPair(text string, pair *unstable.Node) {
	p = p.followTOMLKey(pair)
	whole, afterKey := spanOf(pair), text[p.keys[len(p.keys)-1].end:]
	p.start, p.value, p.commas = whole.start, span{len(text) - len(strings.TrimLeft(afterKey, " \t=")), whole.end}, true
	for items := pair.Value().Children(); items.Next(); {
		if item := items.Node(); item.Kind == unstable.KeyValue {
			p.addTOMLPair(text, item)
		} else {
			p.addItem(&piece{start: spanOf(item).start, value: spanOf(item)})
		}
	}
}

// yamlPieces goes by the positions in the tree, since the parser tells no ends.
// It leaves out what has an anchor or a tag, and text that is folded over lines.
type yamlPieces struct{ offsets }

// offset returns -1 for a position that has no character.
func (y yamlPieces) offset(pos diag.Pos) int {
	if pos.Line >= 1 && pos.Line <= len(y.lines) {
		column := 0
		for i := range y.lines[pos.Line-1] {
			column++
			if column == pos.Column {
				return y.starts[pos.Line-1] + i
			}
		}
	}
	return -1
}

func (y yamlPieces) piece(text string, n *Node) *piece {
	start := y.offset(n.Pos)
	if start < 0 {
		return new(piece)
	}
	if before := strings.TrimRight(text[:start], " \t\r\n"); len(n.Members) > 0 && strings.HasSuffix(before, "{") {
		start = len(before) - 1 // a mapping's position is that of its first key
	}
	p := &piece{start: start, commas: strings.ContainsRune("[{", rune(text[start]))}
	switch {
	case strings.ContainsRune("&*!|>", rune(text[start])):
		return p
	case n.Kind < List:
		p.value = scalarSpan(text, start, n)
		return p
	}
	for _, m := range n.Members {
		member := y.piece(text, m.Value)
		member.key, member.start = m.Key, max(0, y.offset(m.Pos))
		member.keys, p.children = []span{scalarSpan(text, member.start, Str(m.Key))}, append(p.children, member)
	}
	for _, n := range n.Items {
		item := y.piece(text, n)
		if !p.commas {
			item.start = max(0, strings.LastIndex(text[:item.start], "-"))
		}
		p.addItem(item)
	}
	end := start + 1
	if len(p.children) > 0 {
		end = max(end, p.children[len(p.children)-1].value.end)
	}
	if p.commas {
		end += strings.IndexAny(text[end:], "]}") + 1
	}
	p.value = span{start, end}
	return p
}

// scalarSpan returns no bytes for a plain scalar that is not written as it reads.
func scalarSpan(text string, start int, n *Node) span {
	quote := text[start]
	if quote != '"' && quote != '\'' {
		for _, written := range []string{n.Written, n.Text} {
			if written != "" && strings.HasPrefix(text[start:], written) {
				return span{start, start + len(written)}
			}
		}
		return span{}
	}
	for i := start + 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return span{start, i + 1}
		}
	}
	return span{}
}
