package doc

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/mcpbench/mcpbench/internal/mcp/wire"
)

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

// unquoted matches the words, paths and durations that need no quotes.
var unquoted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(([A-Za-z_/]|\.\.?/)([\w./* -]*[\w/*])?|[\d.]+(ms|s|m|h))$`)
})

func scalar(text string) string {
	reserved := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	if unquoted().MatchString(text) && !strings.Contains(text, " -") && !slices.Contains(reserved, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// TOML returns a mapping with each of its keys on one line.
func (n *Node) TOML() string {
	var b strings.Builder
	for _, m := range n.Members {
		b.WriteString(quotedKeyTOML(m.Key) + m.Value.inline(quotedKeyTOML) + "\n")
	}
	return b.String()
}

func quotedKeyTOML(key string) string { return Quote(key) + " = " }

// inline writes TOML or JSON on one line. Key gives what stands before a value.
func (n *Node) inline(key func(string) string) string {
	var parts []string
	switch n.Kind {
	case List:
		for _, item := range n.Items {
			parts = append(parts, item.inline(key))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Object:
		for _, m := range n.Members {
			parts = append(parts, key(m.Key)+m.Value.inline(key))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case String:
		return Quote(n.Text)
	default:
		return string(n.JSON())
	}
}

// Quote returns text as a string that JSON, YAML and TOML all read, and that a
// terminal only shows.
func Quote(text string) string {
	var b strings.Builder
	for _, r := range wire.Quote(text) {
		if unicode.IsPrint(r) || r > 0xFFFF {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// QuoteList returns a list that JSON, YAML and TOML all read.
func QuoteList(texts []string) string { return StrList(texts).inline(nil) }
