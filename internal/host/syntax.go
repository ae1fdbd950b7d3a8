package host

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/policy"
)

// A Syntax writes a choice of tools as one of a host's files would say it.
type Syntax struct {
	// File names that file for people.
	File string
	// Comments says that the file takes lines that start with #.
	Comments bool
	// Write gives what is added to the file. For a block that replaces one in the
	// file, Extend is set instead, and gets the project's JSON, or nil.
	Write  func([]Choice) string
	Extend func([]Choice, *doc.Node) string
}

// A Choice is what a profile keeps of one server.
type Choice struct {
	Server string
	// Used marks a server that must run, even if no tool of it is kept.
	Used bool
	// Keep and Drop name its tools.
	Keep, Drop []string
}

// Patterns returns what the choice allows, in mcpbench's patterns.
func (c Choice) Patterns() []string {
	server := "mcp." + policy.Literal(c.Server)
	if c.Used && len(c.Keep) == 0 {
		return []string{server}
	}
	patterns := make([]string, len(c.Keep))
	for i, tool := range c.Keep {
		patterns[i] = server + "." + policy.Literal(tool)
	}
	return patterns
}

// AllowList returns YAML that has the choices' patterns, one a line, under a path of keys.
func AllowList(choices []Choice, keys ...string) string {
	var b strings.Builder
	indent := ""
	for _, key := range keys {
		b.WriteString(indent + key + ":\n")
		indent += "  "
	}
	for _, c := range choices {
		for _, pattern := range c.Patterns() {
			if strings.ContainsFunc(pattern, func(r rune) bool { return !IsNameRune(r) && r != '.' }) {
				pattern = doc.Quote(pattern)
			}
			b.WriteString(indent + "- " + pattern + "\n")
		}
	}
	return b.String()
}
