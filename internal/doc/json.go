package doc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// ParseJSON parses text, which came from file, as JSON with comments and
// trailing commas. nonStrict is the position of the first of those, for the
// callers whose format forbids them. Of a key given twice, the last value counts.
func ParseJSON(file, text string) (root *Node, nonStrict diag.Pos, err error) {
	r := jsonReader{offsets: newOffsets(file, text), nonStrict: -1}
	if strings.TrimSpace(text) == "" {
		return &Node{Pos: r.at(0)}, nonStrict, nil
	}
	if err := r.checkSize(text, "//", maxValues); err != nil {
		return nil, nonStrict, err
	}
	// The parser wants a last line comment to be ended.
	value, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
		cause := errors.Unwrap(err).Error()
		if strings.HasPrefix(cause, "invalid literal") {
			cause = "invalid literal" // the rest quotes it, and it may be a secret
		}
		return nil, nonStrict, r.pos(min(line, len(r.lines)), column).Errorf("invalid JSON: %s", cause)
	}
	root = r.node(&value)
	if r.nonStrict >= 0 {
		nonStrict = r.at(r.nonStrict)
	}
	return root, nonStrict, nil
}

type jsonReader struct {
	offsets
	nonStrict int
}

// extra notes a comment in the space that ends at an offset.
func (r *jsonReader) extra(space hujson.Extra, end int) {
	if i := slices.Index(space, '/'); i >= 0 && r.nonStrict < 0 {
		r.nonStrict = end - len(space) + i
	}
}

func (r *jsonReader) node(v *hujson.Value) *Node {
	r.extra(v.BeforeExtra, v.StartOffset)
	n := &Node{Pos: r.at(v.StartOffset)}
	switch in := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Object
		index := make(map[string]int, len(in.Members))
		var last *hujson.Value
		for i := range in.Members {
			key := r.node(&in.Members[i].Name)
			last = &in.Members[i].Value
			member := Member{Key: key.Text, Pos: key.Pos, Value: r.node(last)}
			if first, ok := index[key.Text]; ok {
				n.Members[first] = member
			} else {
				index[key.Text], n.Members = len(n.Members), append(n.Members, member)
			}
		}
		r.end(last, in.AfterExtra, v.EndOffset-1)
	case *hujson.Array:
		n.Kind = List
		var last *hujson.Value
		for i := range in.Elements {
			last = &in.Elements[i]
			n.Items = append(n.Items, r.node(last))
		}
		r.end(last, in.AfterExtra, v.EndOffset-1)
	case hujson.Literal:
		switch in.Kind() {
		case '"':
			n.Kind, n.Text = String, in.String()
		case '0':
			n.Kind, n.Text = Number, string(in)
		case 't', 'f':
			n.Kind, n.Text = Bool, string(in)
		}
	}
	r.extra(v.AfterExtra, v.EndOffset+len(v.AfterExtra))
	return n
}

// end notes what follows the last value of a list or object. The parser marks
// a trailing comma by giving that value a space after it.
func (r *jsonReader) end(last *hujson.Value, space hujson.Extra, end int) {
	if last != nil && last.AfterExtra != nil && r.nonStrict < 0 {
		r.nonStrict = last.EndOffset + len(last.AfterExtra)
	}
	r.extra(space, end)
}
