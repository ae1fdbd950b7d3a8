package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/words"
)

// Definition lists, as written, all that decides what a live server runs and
// is given. It is what a user must read before pinning it.
func (s *Server) Definition(r *redact.Redactor) []Value {
	return s.definition(r, func(v variable) string {
		return strings.TrimPrefix(r.Argv([]string{v.name + "=" + v.value.V})[0], v.name+"=")
	})
}

// definition leaves it to show how a variable with a literal value appears.
func (s *Server) definition(r *redact.Redactor, show func(variable) string) (values []Value) {
	add := func(key, shown string, at text) {
		if at.Set() {
			values = append(values, Value{Key: key, Text: shown, Pos: at.Pos})
		}
	}
	argv := []string{s.command.V}
	for _, arg := range s.args {
		argv = append(argv, arg.V)
	}
	argv = r.Argv(argv)
	add("image", r.Text(s.image.V), s.image)
	add("command", words.Command(argv[:1]), s.command)
	if len(s.args) > 0 {
		add("args", words.Command(argv[1:]), s.args[0])
	}
	add("workdir", r.Text(s.workdir.V), s.workdir)
	add("env file", r.Text(s.envFile.V), s.envFile)
	add("url", r.URL(s.url.V), s.url)
	for i, list := range [][]variable{s.env, s.headers} {
		for _, v := range list {
			key := [...]string{"env ", "header "}[i] + v.name
			switch {
			case v.supplied:
				add(key, "(a credential)", v.value)
			case v.from != "":
				add(key, v.value.V+"${"+v.from+"}", v.value)
			case onlyReferences(v.value.V):
				add(key, v.value.V, v.value)
			default:
				add(key, show(v), v.value)
			}
		}
	}
	return append(values, s.sandboxValues()...)
}

func (s *Server) sandboxValues() (values []Value) {
	if s.Confine != nil {
		values = append(values, Value{"confine", describe(*s.Confine), s.Confine.Pos})
	}
	if s.Container != nil {
		limits := *s.Container
		limits.Mounts = nil
		values = append(values, Value{"container", describe(limits), limits.Pos})
		for _, m := range s.Container.Mounts {
			values = append(values, Value{"mount", describe(m), m.Pos})
		}
	}
	return values
}

// describe lists the keys of a struct that are set. It goes by the struct's
// own fields, so that a pin covers any that is added later.
func describe(settings any) string {
	var parts []string
	v := reflect.ValueOf(settings)
	for _, f := range doc.Fields(v.Type()) {
		if field := v.FieldByIndex(f.Index); !field.IsZero() {
			encoded, _ := json.Marshal(field.Interface()) // text, numbers and lists of them cannot fail
			parts = append(parts, f.Key+": "+string(encoded))
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// values lists every setting. Any literal value of a variable could be a
// secret, so none is shown.
func (s *Server) values(r *redact.Redactor) []Value {
	values := slices.Concat(s.definition(r, func(variable) string { return "(not shown)" }), s.settings)
	for _, v := range []Value{{Key: "start_timeout", Text: s.StartTimeout.String()}, {Key: "call_timeout", Text: s.CallTimeout.String()}} {
		if !slices.ContainsFunc(values, func(given Value) bool { return given.Key == v.Key }) {
			values = append(values, v)
		}
	}
	return values
}

// literal returns what is written in text beside its references. A default is written too.
func literal(s string) string {
	return (&expander{}).expand(text{V: s}, func(_ *expander, ref string) (string, bool) {
		_, fallback, _ := strings.Cut(ref, ":-")
		return fallback, true
	})
}

// onlyReferences reports whether a value, such as "Bearer ${TOKEN}", holds nothing of its own.
func onlyReferences(s string) bool {
	return slices.Contains([]string{"", "bearer", "basic", "token"}, strings.ToLower(strings.TrimSpace(literal(s))))
}
