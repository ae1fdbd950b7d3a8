package config

import (
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/ordered"
	"github.com/mcpbench/mcpbench/internal/redact"
)

// withoutSecrets tells the lines that hold none of a file's secrets. One line
// is too little to recognise a secret by, as when its flag stands on the line before.
func withoutSecrets(f *File) func(line string) bool {
	const mostSought, longestLine = 100, 400                                            // as this is asked for each value
	r, _ := redact.New(redact.Rules{}, nil)                                             // only a user's rule can be malformed
	r.URL(f.Content)                                                                    // which teaches it the keys in URLs
	secrets := ordered.Distinct(r.Secrets(string(f.Root.JSON())), r.Secrets(f.Content)) // only the text has the comments
	return func(line string) bool {
		return len(secrets) <= mostSought && len(line) <= longestLine &&
			!slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(line, s) })
	}
}

// dropSources takes from a tree the text of each line that no message may quote.
func dropSources(n *doc.Node, quotable func(line string) bool) {
	if !quotable(n.Pos.Source) {
		n.Pos.Source = ""
	}
	for _, item := range n.Items {
		dropSources(item, quotable)
	}
	for i, m := range n.Members {
		if !quotable(m.Pos.Source) {
			n.Members[i].Pos.Source = ""
		}
		dropSources(m.Value, quotable)
	}
}
