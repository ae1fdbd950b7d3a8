package config

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A dialect gives the value of what stands between ${ and }. If it is not ok,
// the reference stays as it was written.
type dialect func(x *expander, ref string) (value string, ok bool)

// An expander fills in the values of one server.
type expander struct {
	lookup func(name string) (string, bool)
	// used holds NAME=value for each variable that was read.
	used     []string
	findings []Finding
	pos      diag.Pos
}

// expand replaces references in one pass, so a value is never expanded again.
func (x *expander) expand(t text, d dialect) string {
	if d == nil {
		return t.V
	}
	x.pos = t.Pos
	var out strings.Builder
	for rest := t.V; ; {
		before, after, opened := strings.Cut(rest, "${")
		ref, after, closed := strings.Cut(after, "}")
		if !opened || !closed {
			return out.String() + rest
		}
		value, ok := d(x, ref)
		if !ok {
			value = "${" + ref + "}"
		}
		out.WriteString(before)
		out.WriteString(value)
		rest = after
	}
}

func (x *expander) getenv(name string) (string, bool) {
	value, ok := x.lookup(name)
	if value != "" {
		x.used = append(x.used, name+"="+value)
	}
	return value, ok
}

// secret marks a value as one to redact, whatever it is called.
func (x *expander) secret(value string) { x.used = append(x.used, "CREDENTIAL_SECRET="+value) }

// stop records a reason for which the server cannot start.
func (x *expander) stop(d *diag.Diagnostic) {
	x.findings = append(x.findings, Finding{Severity: diag.Error, Diagnostic: d})
}

func (x *expander) warn(d *diag.Diagnostic) {
	x.findings = append(x.findings, Finding{Severity: diag.Warning, Diagnostic: d})
}

// ourDialect is the shell's ${NAME} and ${NAME:-default}. ${$} is a dollar sign.
func ourDialect(x *expander, ref string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(ref, ":-")
	if other, foreign := strings.CutPrefix(ref, "env:"); foreign && isName(other) {
		x.stop(x.pos.Errorf("${%s} is an editor's way to name a variable", ref).Hintf("write ${%s}", other))
	}
	if !isName(name) {
		return "$", ref == "$"
	}
	value, set := x.getenv(name)
	if value == "" && hasFallback {
		return fallback, true
	}
	if !set {
		x.stop(x.pos.Errorf("the variable %s is not set", name).Hintf("set it, or give a default with ${%s:-default}", name))
	}
	return value, set
}

func isName(s string) bool {
	for i, c := range []byte(s) {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return s != ""
}
