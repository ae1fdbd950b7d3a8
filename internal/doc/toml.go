package doc

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// ParseTOML parses text, which came from file, as TOML. Dates become text.
func ParseTOML(file, text string) (*Node, error) {
	r := tomlReader{offsets: newOffsets(file, text), children: map[child]*Node{}}
	if err := r.checkSize(text, "#", maxTOMLValues); err != nil {
		return nil, err
	}
	// The decoder knows the rules on what may be defined twice; the parser, the positions.
	data := []byte(text)
	var discard map[string]any
	if err := toml.Unmarshal(data, &discard); err != nil {
		pos, why := r.pos(0, 0), strings.TrimPrefix(err.Error(), "toml: ")
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := syntax.Position()
			pos, why = r.pos(line, column), withWholeCharacter(why, text, line, column)
		}
		return nil, pos.Errorf("invalid TOML: %s", why)
	}
	root := &Node{Kind: Object, Pos: r.at(0)}
	table := root
	var p unstable.Parser
	for p.Reset(data); p.NextExpression(); {
		switch e := p.Expression(); e.Kind {
		case unstable.KeyValue:
			r.assign(table, e)
		case unstable.Table:
			table = r.walk(root, e.Key())
		case unstable.ArrayTable:
			list := r.walk(root, e.Key())
			table = &Node{Kind: Object, Pos: list.Pos}
			list.Kind, list.Items = List, append(list.Items, table)
		}
	}
	return root, r.tooDeep
}

// withWholeCharacter mends a message of the decoder, which names a character by its first byte.
func withWholeCharacter(message, text string, line, column int) string {
	for range line - 1 {
		_, text, _ = strings.Cut(text, "\n")
	}
	if column < 1 || column > len(text) {
		return message
	}
	whole, _ := utf8.DecodeRuneInString(text[column-1:])
	return strings.Replace(message, fmt.Sprintf("%#U", text[column-1]), fmt.Sprintf("%#U", whole), 1)
}

type tomlReader struct {
	offsets
	children map[child]*Node
	tooDeep  error
}

type child struct {
	parent *Node
	key    string
}

// walk follows a dotted key from a table, and makes the tables on the way.
func (r *tomlReader) walk(n *Node, keys unstable.Iterator) *Node {
	for depth := 0; keys.Next(); depth++ {
		if n.Kind == List {
			n = n.Items[len(n.Items)-1]
		}
		key, pos := child{n, string(keys.Node().Data)}, r.at(int(keys.Node().Raw.Offset))
		if depth == maxDepth {
			r.tooDeep = tooDeep(pos)
		}
		if r.children[key] == nil {
			r.children[key] = &Node{Kind: Object, Pos: pos}
			n.Members = append(n.Members, Member{Key: key.key, Pos: pos, Value: r.children[key]})
		}
		n = r.children[key]
	}
	return n
}

func (r *tomlReader) assign(table *Node, pair *unstable.Node) {
	n := r.walk(table, pair.Key())
	r.value(n, pair.Value(), n.Pos)
}

// value fills n. The parser gives some kinds no position; they stand at near.
func (r *tomlReader) value(n *Node, in *unstable.Node, near diag.Pos) {
	n.Kind, n.Pos, n.Text = String, near, string(in.Data)
	if in.Raw.Length > 0 {
		n.Pos = r.at(int(in.Raw.Offset))
	}
	switch in.Kind {
	case unstable.Array:
		n.Kind, n.Text = List, ""
		for items := in.Children(); items.Next(); {
			item := &Node{}
			r.value(item, items.Node(), n.Pos)
			n.Items = append(n.Items, item)
		}
	case unstable.InlineTable:
		n.Kind, n.Text = Object, ""
		for pairs := in.Children(); pairs.Next(); {
			r.assign(n, pairs.Node())
		}
	case unstable.Bool:
		n.Kind = Bool
	case unstable.Integer, unstable.Float:
		number := strings.TrimPrefix(strings.ReplaceAll(n.Text, "_", ""), "+")
		if i, err := strconv.ParseInt(number, 0, 64); err == nil {
			number = strconv.FormatInt(i, 10)
		}
		if isJSONNumber(number) { // inf and nan stay text
			n.Kind, n.Text, n.Written = Number, number, n.Text
		}
	}
}
