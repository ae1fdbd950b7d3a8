package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
	"github.com/mcpbench/mcpbench/internal/host"
	"github.com/mcpbench/mcpbench/internal/redact"
	"github.com/mcpbench/mcpbench/internal/words"
)

const credentialText = "(a credential)"

// A Value is one setting of a server, and where it came from. A default has no Pos.
type Value struct {
	Key  string `json:"key"`
	Text string `json:"value"`
	diag.Pos
}

// Definition lists, as written, all that decides what a live server runs and
// is given. It is what a user must read before pinning it.
func (s *Server) Definition(r *redact.Redactor) []Value {
	return s.definition(r, func(v Variable) string {
		return strings.TrimPrefix(r.Argv([]string{v.Name + "=" + v.Value.V})[0], v.Name+"=")
	})
}

// definition leaves it to show how a variable with a literal value appears.
func (s *Server) definition(r *redact.Redactor, show func(Variable) string) (values []Value) {
	add := func(key, shown string, at Text) {
		if at.Set() {
			values = append(values, Value{Key: key, Text: shown, Pos: at.Pos})
		}
	}
	argv := []string{s.Command.V}
	for _, arg := range s.Args {
		argv = append(argv, arg.V)
	}
	argv = r.Argv(argv)
	add("image", r.Text(s.Image.V), s.Image)
	add("command", words.Command(argv[:1]), s.Command)
	if len(s.Args) > 0 {
		add("args", words.Command(argv[1:]), s.Args[0])
	}
	add("workdir", r.Text(s.Workdir.V), s.Workdir)
	add("env file", r.Text(s.EnvFile.V), s.EnvFile)
	add("url", r.URL(s.URL.V), s.URL)
	for i, list := range [][]Variable{s.Env, s.Headers} {
		for _, v := range list {
			key := [...]string{"env ", "header "}[i] + v.Name
			switch {
			case v.supplied:
				add(key, credentialText, v.Value)
			case v.From != "":
				add(key, v.Value.V+"${"+r.Text(v.From)+"}", v.Value) // a token may stand where its variable's name should
			case onlyReferences(v.Value.V):
				add(key, v.Value.V, v.Value)
			default:
				add(key, show(v), v.Value)
			}
		}
	}
	for _, v := range s.Auth {
		add("auth "+v.Name, r.Text(shownAuth(v)), v.Value)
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
// own fields, so that a pin covers any that is added later. Stored pins hold a
// digest of this text, so its form must not change.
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
func (s *Server) values(r *redact.Redactor, h *host.Host) []Value {
	values := slices.Concat(s.definition(r, func(Variable) string { return "(not shown)" }), s.settings)
	for _, v := range []Value{{Key: "start_timeout", Text: s.StartTimeout.String()}, {Key: "call_timeout", Text: s.CallTimeout.String()}} {
		if !slices.ContainsFunc(values, func(given Value) bool { return given.Key == v.Key }) {
			values = append(values, v)
		}
	}
	if idle := s.IdleTimeout(h); idle > 0 {
		values = append(values, Value{Key: "idle_timeout", Text: idle.String(), Pos: s.idleTimeout.Pos})
	}
	return values
}

// withoutReferences returns what is written in text, defaults included.
func withoutReferences(s string) string {
	return (&Expander{}).Expand(Text{V: s}, func(_ *Expander, ref string) (string, bool) {
		_, fallback, _ := strings.Cut(ref, ":-")
		return fallback, true
	})
}

// onlyReferences reports whether a value, such as "Bearer ${TOKEN}", holds nothing of its own.
func onlyReferences(s string) bool {
	return slices.Contains([]string{"", "bearer", "basic", "token"}, strings.ToLower(strings.TrimSpace(withoutReferences(s))))
}
