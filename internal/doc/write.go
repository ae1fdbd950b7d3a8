package doc

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Str returns a node that holds text.
func Str(text string) *Node { return &Node{Kind: String, Text: text} }

// With returns a copy of a mapping in which key has the value or, if that is
// nil, is left out. It may be called on nil.
func (n *Node) With(key string, value *Node) *Node {
	out := &Node{Kind: Object}
	if n != nil {
		out.Members = slices.Clone(n.Members)
	}
	switch i := slices.IndexFunc(out.Members, func(m Member) bool { return m.Key == key }); {
	case i >= 0 && value == nil:
		out.Members = slices.Delete(out.Members, i, i+1)
	case i >= 0:
		out.Members[i].Value = value
	case value != nil:
		out.Members = append(out.Members, Member{Key: key, Value: value})
	}
	return out
}

// YAML returns a mapping as a person would write it, with short values on one
// line. It reads back as the same keys, order and digits.
func (n *Node) YAML() string { return n.block("") }

const lineWidth = 110

func (n *Node) block(indent string) string {
	var b strings.Builder
	for _, m := range n.Members {
		head := indent + scalar(m.Key) + ":"
		// At the top, even short collections read best one item a line.
		if flow := m.Value.flow(); m.Value.fits(len(head)+len(flow)) && (indent != "" || !m.Value.nests()) {
			b.WriteString(head + " " + flow + "\n")
		} else {
			b.WriteString(head + "\n" + m.Value.block(indent+"  "))
		}
	}
	for _, item := range n.Items {
		if flow := item.flow(); item.fits(len(indent) + len(flow)) {
			b.WriteString(indent + "- " + flow + "\n")
		} else {
			b.WriteString(indent + "- " + item.block(indent + "  ")[len(indent)+2:])
		}
	}
	return b.String()
}

func (n *Node) fits(width int) bool { return width < lineWidth || len(n.Items)+len(n.Members) == 0 }

func (n *Node) nests() bool {
	return slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Kind >= List }) ||
		slices.ContainsFunc(n.Members, func(m Member) bool { return m.Value.Kind >= List })
}

func (n *Node) flow() string {
	var parts []string
	switch n.Kind {
	case String:
		return scalar(n.Text)
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.flow())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Object:
		for _, m := range n.Members {
			parts = append(parts, scalar(m.Key)+": "+m.Value.flow())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return string(n.JSON())
	}
}

// bare matches the words, paths and durations that need no quotes.
var bare = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(([A-Za-z_/]|\.\.?/)([\w./* -]*[\w/*])?|[\d.]+(ms|s|m|h))$`)
})

func scalar(text string) string {
	reserved := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	if bare().MatchString(text) && !strings.Contains(text, " -") && !slices.Contains(reserved, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
