package config

import (
	"strings"

	"github.com/mcpbench/mcpbench/internal/diag"
)

// A Resolver gives the value of what stands between ${ and }, by one host's
// rules. If it is not ok, the reference stays as it was written.
type Resolver func(x *Expander, ref string) (value string, ok bool)

// An Expander fills in the values of one server. It keeps all that went into
// them, for redaction, and all that was missing.
type Expander struct {
	// Lookup is the environment. A Resolver reads it through Getenv.
	Lookup func(name string) (string, bool)
	// Pos is the place of the text that is being expanded.
	Pos diag.Pos

	// used holds NAME=value for each variable that was read.
	used []string
	// fromFiles holds each value that was read from a file, with the file's path as its key.
	fromFiles []Value
	findings  []diag.Finding
	// missed says that the variable which was just read has no value, so a finding is about this machine.
	missed bool
}

// Expand replaces references in one pass, so a value is never expanded again.
// Without a resolver there are no references.
func (x *Expander) Expand(t Text, resolve Resolver) string {
	if resolve == nil {
		return t.V
	}
	x.Pos = t.Pos
	var out strings.Builder
	for rest := t.V; ; {
		before, after, opened := strings.Cut(rest, "${")
		ref, after, closed := strings.Cut(after, "}")
		if !opened || !closed {
			return out.String() + rest
		}
		value, ok := resolve(x, ref)
		x.missed = false
		if !ok {
			value = "${" + ref + "}"
		}
		out.WriteString(before)
		out.WriteString(value)
		rest = after
	}
}

// Getenv reads a variable, and marks it as Used.
func (x *Expander) Getenv(name string) (string, bool) {
	value, ok := x.Lookup(name)
	x.missed = value == ""
	if value != "" {
		x.Used(name, value)
	}
	return value, ok
}

// Used marks a value as one to redact if its name or its look is a secret's.
func (x *Expander) Used(name, value string) { x.used = append(x.used, name+"="+value) }

// FromFile marks a value as read from a file, which can then change what runs while the entry stays the same.
func (x *Expander) FromFile(path, value string) {
	x.fromFiles = append(x.fromFiles, Value{Key: path, Text: value, Pos: x.Pos})
}

// Secret marks a value as one to redact, whatever it is called.
func (x *Expander) Secret(value string) { x.Used("CREDENTIAL_SECRET", value) }

// Stop records a reason for which the server cannot start.
func (x *Expander) Stop(d *diag.Diagnostic) { x.add(d.Finding(diag.Error)) }

func (x *Expander) add(f diag.Finding) {
	if x.missed {
		f.Kind = OfMachine
	}
	x.findings, x.missed = append(x.findings, f), false
}

// awaitsAnswer is the kind of a finding from Await.
const awaitsAnswer = "awaits_answer"

// Await is Stop for a value that the real host would ask for, so check does not call it an error.
func (x *Expander) Await(d *diag.Diagnostic) {
	x.Stop(d)
	x.findings[len(x.findings)-1].Kind = awaitsAnswer
}

// Warn records something that check tells, and with which the server still starts.
func (x *Expander) Warn(d *diag.Diagnostic) { x.add(d.Finding(diag.Warning)) }

// resolveOwn is the shell's ${NAME} and ${NAME:-default}. ${$} is a dollar sign.
func resolveOwn(x *Expander, ref string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(ref, ":-")
	if other, foreign := strings.CutPrefix(ref, "env:"); foreign && IsVariableName(other) {
		x.Stop(x.Pos.Errorf("${%s} is an editor's way to name a variable", ref).Hintf("write ${%s}", other))
	}
	if !IsVariableName(name) {
		return "$", ref == "$"
	}
	if reference := "${" + name + "}"; WorkspaceReference.MatchString(reference) {
		return reference, true
	}
	value, set := x.Getenv(name)
	if value == "" && hasFallback {
		return fallback, true
	}
	if !set {
		x.Stop(x.Pos.Errorf("the variable %s is not set", name).Hintf("set it, or give a default with ${%s:-default}", name))
	}
	return value, set
}

// IsVariableName reports whether a shell would take s as the name of a variable.
func IsVariableName(s string) bool {
	for i, c := range []byte(s) {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return s != ""
}
