package mcpjson

import (
	"regexp"
	"strings"

	"github.com/mcpbench/mcpbench/internal/config"
	"github.com/mcpbench/mcpbench/internal/diag"
	"github.com/mcpbench/mcpbench/internal/doc"
)

// A Respelling writes a host's own references, such as $NAME, as ${NAME}, which
// is the form that is shown, pinned and searched for secrets.
type Respelling struct {
	pattern *regexp.Regexp
	written map[reference]string
}

type reference struct {
	pos diag.Pos
	ref string
}

// NewRespelling takes a pattern for a reference, whose groups hold what goes between the braces.
func NewRespelling(pattern *regexp.Regexp) *Respelling {
	return &Respelling{pattern: pattern, written: map[reference]string{}}
}

// Apply returns a copy of a tree in which each text is respelt.
func (s *Respelling) Apply(n *doc.Node) *doc.Node {
	out := *n
	out.Items, out.Members = nil, nil
	for _, item := range n.Items {
		out.Items = append(out.Items, s.Apply(item))
	}
	for _, m := range n.Members {
		out.Members = append(out.Members, doc.Member{Key: m.Key, Pos: m.Pos, Value: s.Apply(m.Value)})
	}
	out.Text = s.pattern.ReplaceAllStringFunc(n.Text, func(written string) string {
		ref := strings.Join(s.pattern.FindStringSubmatch(written)[1:], "")
		s.written[reference{n.Pos, ref}] = written
		return "${" + ref + "}"
	})
	return &out
}

// Written returns a reference as the file has it, and whether it was respelt.
func (s *Respelling) Written(x *config.Expander, ref string) (string, bool) {
	if written, ok := s.written[reference{x.Pos, ref}]; ok {
		return written, true
	}
	return "${" + ref + "}", false
}

// BareVariable is the pattern for $NAME.
var BareVariable = regexp.MustCompile(`\$([A-Za-z_]\w*)`)

// ShellVariables resolves $NAME, ${NAME} and ${NAME:-default}, in a tree that s has
// respelt. One that is unset stays as it was written.
func (s *Respelling) ShellVariables(x *config.Expander, ref string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(ref, ":-")
	written, _ := s.Written(x, ref)
	if !config.IsVariableName(name) {
		x.Warn(x.Pos.Errorf("%s is not a variable of the environment, so it is passed on as it is", written))
		return written, true
	}
	value, set := x.Getenv(name)
	switch {
	case value == "" && hasFallback:
		return fallback, true
	case !set:
		x.Warn(x.Pos.Errorf("the variable %s is not set, so %s is passed on as it is", name, written))
		return written, true
	}
	return value, true
}
