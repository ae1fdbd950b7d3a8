package doc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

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
	root, err := parseYAML(file, text)
	return root, Unquoted(err)
}

// Unquoted gives a syntax error a column in place of its line, which redaction cannot be trusted with.
func Unquoted(err error) error {
	if d := diag.First(err); d != nil && d.Source != "" {
		d.Source, d.Message = "", fmt.Sprintf("%s (column %d)", d.Message, d.Column)
	}
	return err
}

func parseYAML(file, text string) (*Node, error) {
	if err := checkMarks(file, text); err != nil {
		return nil, err
	}
	r := yamlReader{source: newSource(file, text), anchors: map[*yaml.Node]anchor{}}
	if i := slices.IndexFunc(r.lines, notText); i >= 0 {
		return nil, diag.Pos{File: file, Line: i + 1}.Errorf("the text is not UTF-8").Hintf("save the file as UTF-8")
	}
	documents := yaml.NewDecoder(strings.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return &Node{Pos: r.pos(1, 1)}, nil
		case errors.Is(err, io.EOF):
			return r.node(root, 0)
		case err != nil:
			return nil, r.syntaxError(err)
		case isAbsent(document.Content[0]):
		case root != nil:
			return nil, r.at(document.Content[0]).Errorf("the file holds a second YAML document").
				Hintf("give each document a file of its own")
		default:
			root = document.Content[0]
		}
	}
}

func notText(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }

// isAbsent reports whether nothing at all was written for a value.
func isAbsent(in *yaml.Node) bool {
	return in.Kind == yaml.ScalarNode && in.Style == 0 && in.Value == ""
}

type yamlReader struct {
	source
	anchors map[*yaml.Node]anchor
	size    int // of the tree so far, with aliases expanded
	// runes holds the line whose number is runesOf.
	runes   []rune
	runesOf int
}

type anchor struct {
	node *Node
	size int
}

func (r *yamlReader) at(in *yaml.Node) diag.Pos { return r.pos(in.Line, in.Column) }

func (r *yamlReader) syntaxError(err error) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return r.pos(0, 0).Errorf("invalid YAML: %v", err)
	}
	mark, message := syntax.Mark, syntax.Message
	// What was left open is better shown where it opened.
	if syntax.ContextMark.Line > 0 && !strings.Contains(syntax.ContextMsg, "block") && !strings.Contains(syntax.ContextMsg, "plain") {
		mark = syntax.ContextMark
	}
	pos := r.pos(mark.Line, mark.Column)
	d := pos.Errorf("invalid YAML: %s", message)
	switch {
	case strings.Contains(message, "depth"):
		return tooDeep(pos)
	case strings.Contains(message, "anchor"), strings.Contains(syntax.ContextMsg, "alias"), strings.Contains(syntax.ContextMsg, "anchor"):
		// The parser's message quotes the text, which may be a password.
		return pos.Errorf("invalid YAML: a value starts with * or &, but is no alias or anchor").
			Hintf("put text that starts with * in quotes")
	case strings.Contains(message, "escape"), strings.Contains(message, "hexadecimal"):
		return d.Hintf("write the character itself, or put text with backslashes in single quotes")
	case strings.HasPrefix(strings.TrimLeft(pos.Source, " "), "\t"):
		return d.Hintf("indent with spaces, not tabs")
	}
	return r.noBreakSpaceHint(d)
}

// noBreakSpaceHint points out a no-break space, which the parser may report a line late.
func (r *yamlReader) noBreakSpaceHint(d *diag.Diagnostic) error {
	for _, line := range []int{d.Line, d.Line - 1} {
		if strings.Contains(r.pos(line, 0).Source, "\u00a0") {
			return d.Hintf("line %d holds a no-break space (U+00A0); type a plain space in its place", line)
		}
	}
	return d
}

func (r *yamlReader) node(in *yaml.Node, depth int) (n *Node, err error) {
	n = &Node{Pos: r.at(in)}
	if depth > maxDepth {
		return nil, tooDeep(n.Pos)
	}
	before := r.size
	r.size += 8 + len(in.Value)
	switch in.Kind {
	case yaml.AliasNode:
		return r.alias(in)
	case yaml.MappingNode:
		err = r.mapping(n, in, depth)
	case yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(in.Content))
		for i := 0; i < len(n.Items) && err == nil; i++ {
			n.Items[i], err = r.node(in.Content[i], depth+1)
		}
	default:
		if in.Style == 0 && strings.Trim(in.Value, "\u00a0") != in.Value {
			return nil, r.noBreakSpaceHint(n.Pos.Errorf("a value starts or ends with an unseen character"))
		}
		n.setScalar(in)
	}
	if in.Anchor != "" {
		r.anchors[in] = anchor{n, r.size - before}
	}
	return n, err
}

func (n *Node) setScalar(in *yaml.Node) {
	n.Kind, n.Text = String, in.Value
	digits := strings.TrimLeft(in.Value, "+-")
	var value any
	switch {
	case in.Style != 0 && in.Tag == "!!str":
	case in.Tag == "!!null":
		n.Kind, n.Text = Null, ""
	case in.Tag == "!!bool":
		n.Kind, n.Text, n.Written = Bool, strings.ToLower(in.Value), in.Value
	case isJSONNumber(in.Value):
		n.Kind = Number
	case strings.Trim(digits, "0123456789") == "" && strings.HasPrefix(digits, "0"):
		// 007 is an id or a postcode, not octal.
	case (in.Tag == "!!int" || in.Tag == "!!float") && in.Decode(&value) == nil && isJSONNumber(fmt.Sprint(value)):
		n.Kind, n.Text, n.Written = Number, fmt.Sprint(value), in.Value
	}
}

func isJSONNumber(s string) bool {
	return s != "" && strings.ContainsRune("-0123456789", rune(s[0])) && wire.Valid([]byte(s))
}

func (r *yamlReader) alias(in *yaml.Node) (*Node, error) {
	a, ok := r.anchors[in.Alias]
	if !ok {
		return nil, r.at(in).Errorf("*%s stands inside its own anchor", in.Value)
	}
	r.size += a.size
	if r.size > maxExpanded {
		return nil, r.at(in).Errorf("aliases expand past the limit of %d MiB", maxExpanded>>20)
	}
	return a.node, nil
}

func (r *yamlReader) mapping(n *Node, in *yaml.Node, depth int) error {
	n.Kind, n.Members = Object, slices.Grow(n.Members, len(in.Content)/2)
	var merged []*Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(in.Content, 2) {
		key, err := r.key(pair[0], pair[1], in.Style&yaml.FlowStyle != 0, depth)
		if err != nil {
			return err
		}
		value, err := r.node(pair[1], depth+1)
		switch {
		case err != nil:
			return err
		case key == "<<" && pair[0].Style == 0:
			merged = append(append(merged, value), value.Items...)
			continue
		case seen[key]:
			return r.at(pair[0]).Errorf("the key %q is given twice", key)
		case len(n.Members) == 0:
			n.Pos = r.at(pair[0])
		}
		seen[key] = true
		n.Members = append(n.Members, Member{Key: key, Pos: r.at(pair[0]), Value: value})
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

// key returns a key as it was typed. It refuses what YAML allows and nobody
// means: {a:1} and {a: one, two} have a key with no value, and {{a}} one that is a mapping.
func (r *yamlReader) key(in, value *yaml.Node, inFlow bool, depth int) (string, error) {
	if len(in.Content) > 0 {
		return "", r.at(in).Errorf("a key is a list or a mapping").Hintf("put text that starts with { or [ in quotes")
	}
	key, err := r.node(in, depth+1)
	switch {
	case err != nil:
		return "", err
	case isAbsent(value) && inFlow && in.Style == 0 && !r.hasColon(in):
		return "", r.noBreakSpaceHint(r.at(in).Errorf("a key has no value").
			Hintf("put a space after each colon, and quotes round text that holds a comma"))
	}
	return cmp.Or(key.Written, key.Text, in.Value), nil
}

// hasColon reports whether a plain key is followed by a colon.
func (r *yamlReader) hasColon(key *yaml.Node) bool {
	if r.runesOf != key.Line { // a column counts characters
		r.runesOf, r.runes = key.Line, []rune(r.at(key).Source)
	}
	end := key.Column - 1 + utf8.RuneCountInString(key.Value)
	for end < len(r.runes) && r.runes[end] == ' ' {
		end++
	}
	return end < len(r.runes) && r.runes[end] == ':'
}
