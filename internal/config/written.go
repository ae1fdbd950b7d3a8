package config

import (
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mcpbench/mcpbench/internal/redact"
)

var referenceName = regexp.MustCompile(`\$\{(?:\w+:)?\w+`)

// Written lists how the server is reached, in a form that is the same for every
// user and fit to commit. It leaves out a recorder in front of the command,
// credentials and secrets, and gives a variable's literal value as a digest.
func (s *Server) Written() []Value {
	return s.written(redact.Builtin())
}

func (s *Server) written(r *redact.Redactor) []Value {
	bare := *s
	bare.Command, bare.Args = s.withoutRecorder()
	values := bare.definition(r, func(v Variable) string {
		if own := withoutReferences(v.Value.V); own != "" && isSecret(r, v.Name, own) {
			return "(a secret)"
		}
		return Digest(v.Value.V)
	})
	values = slices.DeleteFunc(values, func(v Value) bool { return v.Text == credentialText })
	for _, v := range s.settings {
		if v.Key == "replay" || v.Key == "fake" {
			values = append(values, v)
		}
	}
	// Redaction may have taken references with it, as in --token ${USER}:${KEY}.
	if slices.ContainsFunc(values, func(v Value) bool { return redact.HasPlaceholder(v.Text) }) {
		if names := referenceName.FindAllString(strings.Join(append(texts(bare.Args), s.URL.V), " "), -1); names != nil {
			values = append(values, Value{Key: "references", Text: strings.ReplaceAll(strings.Join(names, " "), "${", ""), Pos: s.Pos})
		}
	}
	if s.Transport == SSE {
		values = append(values, Value{Key: "transport", Text: SSE, Pos: s.Pos})
	}
	for i := range values {
		values[i].Text = redact.Anonymous(values[i].Text)
	}
	// Where a name stands twice, the later value is the one that counts.
	slices.Reverse(values)
	slices.SortStableFunc(values, func(a, b Value) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(values, func(a, b Value) bool { return a.Key == b.Key })
}

// ReachDigest stands for all of Written.
func (s *Server) ReachDigest() string {
	var text strings.Builder
	for _, v := range s.Written() {
		fmt.Fprintf(&text, "%q %q\n", v.Key, v.Text)
	}
	return Digest(text.String())
}

// Digest stands for a text in a file that is committed.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("sha256:%x", sum[:12])
}

// withoutRecorder returns the command that mcpbench record stands in front of,
// if it changes nothing, and otherwise the server's own.
func (r *Reach) withoutRecorder() (command Text, args []Text) {
	if _, inner := r.recorder(); inner != nil {
		return inner[0], inner[1:]
	}
	return r.Command, r.Args
}

// recorder returns the flags of such a recorder, and its command. Both are nil if there is none.
func (r *Reach) recorder() (given map[string]string, inner []Text) {
	if len(r.Args) == 0 || r.Args[0].V != "record" {
		return nil, nil
	}
	flags := pflag.NewFlagSet("record", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	for _, name := range []string{"name", "capture", "db", "project"} {
		flags.String(name, "", "")
	}
	ours := r.Command.V == "mcpbench" || slices.Contains(ownPaths(), r.Command.V)
	if !ours || flags.Parse(texts(r.Args[1:])) != nil || flags.NArg() == 0 {
		return nil, nil
	}
	if slices.ContainsFunc(r.Env, func(v Variable) bool { return strings.EqualFold(v.Name, "PATH") }) {
		return nil, nil // it may be another program of that name
	}
	given = map[string]string{}
	flags.Visit(func(f *pflag.Flag) { given[f.Name] = f.Value.String() })
	if level, ok := given["capture"]; ok && !slices.Contains([]string{"full", "summary"}, strings.ToLower(level)) {
		return nil, nil // it would not start
	}
	return given, r.Args[len(r.Args)-flags.NArg():]
}

func texts(list []Text) []string {
	all := make([]string, len(list))
	for i, t := range list {
		all[i] = t.V
	}
	return all
}
