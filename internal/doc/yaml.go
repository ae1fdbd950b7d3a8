package doc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/wire"
)

// maxExpanded bounds the bytes that a file's aliases stand for.
const maxExpanded = 64 << 20

// LoadYAML reads a YAML file and decodes it into v.
func LoadYAML(path string, v any) error {
	text, err := ReadFile(path)
	if err != nil {
		return err
	}
	root, err := ParseYAML(path, text)
	if err != nil {
		return err
	}
	return Decode(root, v)
}

// ParseYAML parses the one YAML document in text, which came from file.
func ParseYAML(file, text string) (*Node, error) {
	r := yamlReader{source: newSource(file, text), anchors: map[string]anchor{}}
	tokens := lexer.Tokenize(text)
	if err := r.checkDepth(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, r.at(syntax.GetToken()).Errorf("invalid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		return nil, r.pos(0, 0).Errorf("invalid YAML: %v", err)
	}
	docs := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	switch len(docs) {
	case 0:
		return &Node{Pos: r.pos(1, 1)}, nil
	case 1:
		return r.node(docs[0].Body)
	}
	return nil, r.at(docs[1].Body.GetToken()).Errorf("the file holds a second YAML document").
		Hintf("give each document a file of its own")
}

type yamlReader struct {
	source
	anchors map[string]anchor
	size    int // of the tree so far, with aliases expanded
}

type anchor struct {
	node *Node
	size int
}

func (r *yamlReader) at(t *token.Token) diag.Pos {
	if t == nil || t.Position == nil {
		return r.pos(0, 0)
	}
	return r.pos(t.Position.Line, t.Position.Column)
}

// checkDepth runs before the parser, whose cost grows with the square of the depth.
func (r *yamlReader) checkDepth(tokens token.Tokens) error {
	flow, dashes := 0, 0
	for _, t := range tokens {
		if dashes++; t.Type != token.SequenceEntryType {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow--
		}
		if flow > maxDepth || dashes > maxDepth {
			return r.at(t).Errorf("values are nested deeper than the limit of %d", maxDepth)
		}
	}
	return nil
}

func (r *yamlReader) node(in ast.Node) (*Node, error) {
	n := &Node{Pos: r.at(in.GetToken())}
	r.size += 8 + len(in.GetToken().Value)
	switch in := in.(type) {
	case *ast.NullNode:
	case *ast.BoolNode:
		n.Kind, n.Text, n.Written = Bool, fmt.Sprint(in.Value), in.Token.Value
	case *ast.IntegerNode, *ast.FloatNode:
		r.number(n, in.(ast.ScalarNode))
	case *ast.StringNode:
		n.Kind, n.Text = String, in.Value
		// The parser takes a number too long for 64 bits, or 1e3, for text.
		if in.Token.Type == token.StringType && isJSONNumber(in.Value) {
			n.Kind = Number
		}
	case *ast.LiteralNode:
		n.Kind, n.Text = String, in.Value.Value
		r.size += len(n.Text)
	case *ast.SequenceNode:
		n.Kind = List
		for _, value := range in.Values {
			item, err := r.node(value)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	case ast.MapNode:
		return n, r.mapping(n, in.MapRange())
	case *ast.AnchorNode:
		before := r.size
		value, err := r.node(in.Value)
		r.anchors[in.Name.GetToken().Value] = anchor{value, r.size - before}
		return value, err
	case *ast.AliasNode:
		return r.alias(n.Pos, in.Value.GetToken().Value)
	case *ast.TagNode:
		value, err := r.node(in.Value)
		if err == nil && in.Start.Value == "!!str" && value.Kind < String {
			value = &Node{Kind: String, Pos: value.Pos, Text: in.Value.GetToken().Value}
		}
		return value, err
	default:
		n.Kind, n.Text = String, in.GetToken().Value
	}
	return n, nil
}

func (r *yamlReader) number(n *Node, in ast.ScalarNode) {
	n.Kind, n.Text = Number, in.GetToken().Value
	switch digits := strings.TrimLeft(n.Text, "+-"); {
	case isJSONNumber(n.Text):
	case len(digits) > 1 && digits[0] == '0' && strings.Trim(digits, "0123456789") == "":
		n.Kind = String // 007 is an id or a postcode, not octal
	default:
		n.Text, n.Written = fmt.Sprint(in.GetValue()), n.Text
	}
}

func isJSONNumber(s string) bool {
	return s != "" && strings.ContainsRune("-0123456789", rune(s[0])) && wire.Valid([]byte(s))
}

func (r *yamlReader) alias(pos diag.Pos, name string) (*Node, error) {
	a, ok := r.anchors[name]
	if !ok {
		return nil, pos.Errorf("*%s refers to no anchor", name).Hintf("put text that starts with * in quotes")
	}
	if r.size += a.size; r.size > maxExpanded {
		return nil, pos.Errorf("aliases expand past the limit of %d MiB", maxExpanded>>20)
	}
	return a.node, nil
}

func (r *yamlReader) mapping(n *Node, members *ast.MapNodeIter) error {
	n.Kind = Object
	var merged []*Node
	seen := map[string]bool{}
	for members.Next() {
		value, err := r.node(members.Value())
		if err != nil {
			return err
		}
		if members.Key().IsMergeKey() {
			merged = append(append(merged, value), value.Items...)
			continue
		}
		key := members.Key().GetToken()
		if len(n.Members) == 0 {
			n.Pos = r.at(key)
		}
		if seen[key.Value] {
			return r.at(key).Errorf("the key %q is given twice", key.Value)
		}
		seen[key.Value] = true
		n.Members = append(n.Members, Member{Key: key.Value, Pos: r.at(key), Value: value})
	}
	for _, base := range merged {
		for _, m := range base.Members {
			if !seen[m.Key] {
				seen[m.Key] = true
				n.Members = append(n.Members, m)
			}
		}
	}
	return nil
}
