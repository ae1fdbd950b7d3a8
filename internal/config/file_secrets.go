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
	const mostSought, longestLine = 100, 400 // as this is asked for each value
	r := redact.Builtin()
	r.URL(f.Content)                                                                    // which teaches it the keys in URLs
	secrets := ordered.Distinct(r.Secrets(string(f.Root.JSON())), r.Secrets(f.Content)) // only the text has the comments
	return func(line string) bool {
		return len(secrets) <= mostSought && len(line) <= longestLine &&
			!slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(line, s) })
	}
}

// HideModelKey keeps messages from quoting a line with a model's key, since redaction
// takes few values under so plain a name for secrets. The model may be of any shape.
func HideModelKey(root *doc.Node) {
	hidden := map[string]bool{}
	var find func(n *doc.Node, isKey bool)
	find = func(n *doc.Node, isKey bool) {
		if isKey && !onlyReferences(n.Text) {
			hidden[n.Pos.Source] = true
		}
		for _, item := range n.Items {
			find(item, isKey)
		}
		for _, m := range n.Members {
			find(m.Value, isKey || m.Key == "key")
		}
	}
	if model := root.Get("model"); model != nil {
		find(model, false)
		dropSources(root, func(line string) bool { return !hidden[line] })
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
