package codex

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// requirements returns what the organisation demands, or nil.
func requirements(r *config.Reader) *doc.Node {
	if f := r.Open(systemFile("requirements.toml"), config.Organisation); f != nil {
		return f.Root
	}
	return nil
}

// forbidUnlisted forbids the servers that a table, if there is one, does not identify.
func forbidUnlisted(r *config.Reader, listed *doc.Node) {
	for _, e := range r.Entries {
		if listed == nil {
			return
		}
		e.ListedAt = listed.Pos
		if !identifies(listed.Get(e.Name).Get("identity"), e) {
			e.Forbid(listed.Pos, "the organisation's requirements do not list it")
		}
	}
}

func identifies(identity *doc.Node, e *config.ServerEntry) bool {
	if e.URL.Set() {
		return matches(identity.Get("url"), e.URL)
	}
	command := identity.Get("command")
	if args := command.Get("args"); args != nil {
		return textOf(command.Get("executable")) == e.Command.V && slices.EqualFunc(args.Items, e.Args, matches)
	}
	return command != nil && command.Text == e.Command.V
}

// matches takes the exact text, or a table that says how to match.
func matches(matcher *doc.Node, own config.Text) bool {
	value := matcher.Get("value")
	switch textOf(matcher.Get("match")) {
	case "exact":
		return value != nil && own.V == value.Text
	case "prefix":
		return value != nil && strings.HasPrefix(own.V, value.Text)
	case "regex":
		whole, err := regexp.Compile(`\A(?:` + textOf(matcher.Get("expression")) + `)\z`)
		return err == nil && whole.MatchString(own.V)
	}
	return matcher != nil && matcher.Kind == doc.String && own.V == matcher.Text
}

// permits reports whether a list of allowed values, if there is one, has the value.
func permits(allowed *doc.Node, value string) bool {
	return allowed == nil || slices.ContainsFunc(allowed.Items, func(n *doc.Node) bool { return n.Text == value })
}

func textOf(n *doc.Node) string { return cmp.Or(n, &doc.Node{}).Text }
