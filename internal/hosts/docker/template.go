package docker

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// fillTemplates gives the values of text with {{server.key|filter}} in it. A
// template that is the whole text may give several values, or none.
func (d *record) fillTemplates(r *config.Reader, t config.Text) []string {
	var out strings.Builder
	for rest := t.V; rest != ""; {
		before, after, opened := strings.Cut(rest, "{{")
		template, after, closed := strings.Cut(after, "}}")
		if !opened || !closed {
			out.WriteString(rest)
			break
		}
		values := d.evaluate(template)
		if values == nil {
			r.Note(diag.Warning, t.Pos.Errorf("the profile has no config for {{%s}}, so it is empty", template))
		}
		if t.V == "{{"+template+"}}" {
			return values
		}
		out.WriteString(before + strings.Join(values, ","))
		rest = after
	}
	return slices.DeleteFunc([]string{out.String()}, func(text string) bool { return text == "" })
}

func (d *record) evaluate(template string) (values []string) {
	filters := strings.Split(template, "|")
	n := d.values
	for key := range strings.SplitSeq(strings.TrimPrefix(strings.TrimSpace(filters[0]), d.Name+"."), ".") {
		n = n.Get(key)
	}
	for _, item := range append([]*doc.Node{n}, cmp.Or(n, &doc.Node{}).Items...) {
		if item != nil && item.Text != "" {
			values = append(values, item.Text)
		}
	}
	for _, filter := range filters[1:] {
		switch name, argument, _ := strings.Cut(strings.TrimSpace(filter), ":"); {
		case name == "or" && values == nil && argument != "[]":
			values = []string{argument}
		case values == nil:
		case name == "first":
			values = values[:1]
		case name == "last":
			values = values[len(values)-1:]
		case name == "mount_as":
			values = []string{values[0] + ":" + strings.TrimSpace(argument)}
		case name == "volume":
			for i, v := range values {
				values[i] = v + ":" + v
			}
		}
	}
	return values
}

// braced rewrites $NAME as ${NAME}.
func braced(text string) string {
	return os.Expand(text, func(name string) string { return "${" + name + "}" })
}

// resolver knows only a server's own variables. Its secrets, which the
// gateway keeps in a store, come from our environment under the same names.
func resolver(plain map[string]string, secrets []string) config.Resolver {
	return func(x *config.Expander, name string) (string, bool) {
		if !slices.Contains(secrets, name) {
			return plain[name], true
		}
		value, ok := x.Getenv(name)
		if !ok {
			x.Warn(x.Pos.Errorf("the variable %s is not set, so that secret is <UNKNOWN>", name))
			return "<UNKNOWN>", true
		}
		x.Secret(value)
		return value, true
	}
}
